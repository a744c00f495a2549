package read

import "github.com/tracecvt/tracecvt/model"

// event is one element of traceEvents. Its strings are the scanner's views, and "" if left out.
type event struct {
	fields
	args []arg
}

type fields struct {
	phase, name, category string
	pid, tid              string
	time, duration        string
	// An id holds within its scope, and a local one within its process too.
	id, scope    string
	isLocal      bool
	extent       string // of an instant: t, p or g
	bindID       string
	flowsIn      bool
	flowsOut     bool
	isEmpty      bool
	ownExtension // only in our own files
}

// arg is a member of args: a number, or else a text.
type arg struct {
	key, text string
	number    model.Value
}

// looksReal tells an event from other objects that happen to have a "ph".
func (e *event) looksReal() bool {
	isPhase := len(e.phase) == 1 && (e.phase[0] > '9' || e.phase[0] == '(' || e.phase[0] == ')')
	return isPhase && (e.time != "" || e.pid != "")
}

func (e *event) parse(s *scanner, first string) error {
	e.fields, e.args = fields{}, e.args[:0]
	if first != "{" {
		return unexpected(first, "an event")
	}
	for isFirst := true; ; isFirst = false {
		key, value, err := s.member(isFirst)
		switch {
		case key == "":
			e.isEmpty = isFirst
			return err
		case key == `"args"` && value == "{":
			err = e.parseArgs(s)
		case key == `"id2"` && value == "{":
			err = e.parseScopedID(s)
		default:
			value, err = s.value(value)
			if value != "null" {
				e.set(key, s.text(value))
			}
		}
		if err != nil {
			return err
		}
	}
}

func (e *event) set(key, value string) {
	switch key {
	case `"ph"`:
		e.phase = value
	case `"name"`:
		e.name = value
	case `"cat"`:
		e.category = value
	case `"pid"`:
		e.pid = value
	case `"tid"`:
		e.tid = value
	case `"ts"`:
		e.time = value
	case `"dur"`:
		e.duration = value
	case `"id"`:
		e.id = value
	case `"scope"`:
		e.scope = value
	case `"s"`:
		e.extent = value
	case `"bind_id"`:
		e.bindID = value
	case `"flow_in"`:
		e.flowsIn = value == "true"
	case `"flow_out"`:
		e.flowsOut = value == "true"
	case `"args"`:
		e.args = append(e.args, arg{key: "args", text: value})
	default:
		e.ownExtension.set(key, value)
	}
}

func (e *event) parseScopedID(s *scanner) error {
	for isFirst := true; ; isFirst = false {
		key, value, err := s.member(isFirst)
		if key != "" {
			value, err = s.value(value)
		}
		if key == "" || err != nil {
			return err
		}
		e.id, e.isLocal = s.text(value), key == `"local"`
	}
}

func (e *event) parseArgs(s *scanner) error {
	for isFirst := true; ; isFirst = false {
		key, value, err := s.member(isFirst)
		if key != "" {
			value, err = s.value(value)
		}
		if key == "" || err != nil {
			return err
		}
		if value == "null" {
			continue
		}
		e.args = append(e.args, arg{key: s.text(key)})
		a := &e.args[len(e.args)-1]
		a.text = s.text(value)
		if value[0] == '"' {
			a.number = quotedNumber(a.text)
		} else if !isPunctuation[value[0]] && value != "true" && value != "false" {
			a.number = number(value)
		}
	}
}

// arg returns the argument with a key, or the zero value.
func (e *event) arg(key string) arg {
	for i := range e.args {
		if e.args[i].key == key {
			return e.args[i]
		}
	}
	return arg{}
}

// count returns the argument as a number that is whole and not negative, quoted or not.
func (a arg) count() (n uint64, ok bool) {
	v := number(a.text)
	return v.Bits, v.Type == model.TypeUint64 || v.Type == model.TypeInt64 && int64(v.Bits) >= 0
}

// countOr0 is count for an argument that may be left out.
func (a arg) countOr0() uint64 {
	n, ok := a.count()
	if !ok {
		return 0
	}
	return n
}
