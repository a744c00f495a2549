package vtf3

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/internal/fileio"
)

// maxTextName leaves a name's line within what a decoder accepts.
const maxTextName = fileio.MaxLine / 2

// textSpeller spells records as lines.
type textSpeller struct {
	lose func(reason string)
	// isCopy says that the names come from VTF3, whose writers let quotes stand inside names.
	isCopy     bool
	activities map[int32][]byte // quoted
	times      decimal.Series
}

func newTextSpeller(lose func(string), isCopy bool) speller {
	return &textSpeller{lose: lose, isCopy: isCopy, activities: map[int32][]byte{0: []byte(`"` + noActivity + `"`)}}
}

func (*textSpeller) start(out []byte) []byte { return out }

func (s *textSpeller) record(out []byte, r *record) []byte {
	if r.code == codeActivity {
		s.nameActivity(r.to.activity, r.text)
		return out
	}
	if (r.code == codeSend || r.code == codeRecv) && !r.source.isSet {
		return s.message(out, r)
	}
	start := len(out)
	if r.isEvent {
		out = s.times.Append(out, r.time.whole)
	}
	if r.isUnread {
		out = append(append(out, ' '), r.text...)
	} else {
		out = s.fields(out, layouts.of(r.code).text, r)
	}
	// Every field has a blank in front. A comment that would pass for a header keeps its own.
	if line := out[start+1:]; !r.isEvent && string(line) != standardHeader && string(line) != fastHeader {
		out = slices.Delete(out, start, start+1)
	}
	return append(out, '\n')
}

func (s *textSpeller) nameActivity(token int32, name []byte) {
	if string(name) == noActivity {
		s.lose("the activity " + noActivity + " is renamed, since VTF3 reserves that name")
		name = []byte(noActivity + "_")
	}
	s.activities[token] = s.quoted(nil, name, false)
}

// cpuFields is the number of fields in an exchange's line up to its CPU.
const cpuFields = 4

func (s *textSpeller) cpuPart(r *record) []byte {
	return s.fields(nil, layouts.of(codeExchange).text[:cpuFields], r)
}

func (s *textSpeller) statePart(r *record) []byte {
	return append(s.fields(nil, layouts.of(codeExchange).text[cpuFields:], r), '\n')
}

func (s *textSpeller) call(out []byte, time uint64, cpuPart, statePart *snippet) []byte {
	return statePart.appendTo(cpuPart.appendTo(s.times.Append(out, time)))
}

// message is a faster way to the same line as fields gives.
func (s *textSpeller) message(out []byte, r *record) []byte {
	if out = s.times.Append(out, r.time.whole); r.code == codeSend {
		out = append(out, " SENDMSG"...)
	} else {
		out = append(out, " RECVMSG"...)
	}
	if r.comm != noComm {
		out = appendNumber(out, ' ', r.comm)
	}
	if out = appendNumber(out, ' ', r.tag); r.code == codeSend {
		out = append(appendNumber(append(out, " FROM"...), ' ', int64(r.cpu)+1), " TO"...)
	} else {
		out = append(appendNumber(append(out, " BY"...), ' ', int64(r.cpu)+1), " FROM"...)
	}
	out = appendNumber(out, ' ', int64(r.peer)+1)
	return append(appendNumber(append(out, " LEN"...), ' ', r.size), '\n')
}

func (s *textSpeller) fields(out []byte, fields []field, r *record) []byte {
	for len(fields) > 0 {
		if n := absentAt(fields, r); n > 0 {
			fields = fields[n:]
			continue
		}
		if f := &fields[0]; f.form == formKeyword {
			out = append(append(out, ' '), f.word...)
		} else {
			out = s.field(out, f, r)
		}
		fields = fields[1:]
	}
	return out
}

func appendNumber[N int32 | int64](out []byte, separator byte, n N) []byte {
	return decimal.AppendInt(append(out, separator), int64(n))
}

func (s *textSpeller) field(out []byte, f *field, r *record) []byte {
	switch f.form {
	case formNumber:
		out = appendNumber(out, ' ', *f.number(r))
	case formCPU:
		out = appendNumber(out, ' ', int64(*f.number(r))+1)
	case formSize:
		out = appendNumber(out, ' ', *f.size(r))
	case formZero:
		out = append(out, " 0"...)
	case formDuration:
		out = decimal.AppendUint(append(out, ' '), r.duration.whole)
	case formPeriod:
		out = strconv.AppendFloat(append(out, ' '), r.period, 'e', -1, 64)
	case formKind:
		out = append(append(out, ' '), exchangeWords[r.kind]...)
	case formDirection:
		out = append(append(out, ' '), directionWords[r.direction]...)
	case formSource:
		out = appendNumber(appendNumber(out, ' ', r.source.file), ':', r.source.line)
	case formActivity:
		out = append(append(out, ' '), s.activities[r.to.activity]...)
	case formState:
		st := f.state(r)
		if out = append(append(out, ' '), s.activities[st.activity]...); st.number != noNumber {
			out = appendNumber(out, ' ', st.number)
		}
	case formName:
		out = s.quoted(append(out, ' '), r.text, true)
	case formComment:
		if len(r.text) > 0 {
			out = s.oneLine(append(out, ' '), r.text)
		}
	default:
		out = s.list(out, f, r)
	}
	return out
}

func (s *textSpeller) list(out []byte, f *field, r *record) []byte {
	for _, name := range r.names {
		out = s.quoted(append(out, ' '), name, false)
	}
	for i, n := range r.list {
		if f.form == formTriplets && i%3 != 0 {
			out = appendNumber(out, ':', n)
		} else {
			out = appendNumber(out, ' ', n)
		}
	}
	return out
}

// oneLine appends text with blanks for what would end the line, or a string in C.
func (s *textSpeller) oneLine(out, text []byte) []byte {
	start, changed := len(out), false
	out = append(out, shorten(text, maxTextName, s.lose)...)
	for i := start; i < len(out); i++ {
		if c := out[i]; c == '\n' || (c == '\r' || c == 0) && (!s.isCopy || i == len(out)-1) {
			out[i], changed = ' ', true
		}
	}
	if changed {
		s.lose("a line break or NUL in a text becomes a blank")
	}
	return out
}

// quoted appends a name. The format has no escapes, and only the last name of a line can be
// read back with any quotes inside it.
func (s *textSpeller) quoted(out, name []byte, isLast bool) []byte {
	out = append(out, '"')
	start := len(out)
	out = s.oneLine(out, name)
	name = out[start:]
	canStand := s.isCopy && (isLast || closingQuote(name) < 0)
	if !canStand && bytes.IndexByte(name, '"') >= 0 {
		copy(name, bytes.ReplaceAll(name, []byte(`"`), []byte(`'`)))
		s.lose("a double quote in a name becomes a single quote")
	}
	return append(out, '"')
}

// closingQuote returns the index of the first quote that ends a word, or -1.
func closingQuote(text []byte) int {
	for i, c := range text {
		if c == '"' && (i+1 == len(text) || isBlank(text[i+1])) {
			return i
		}
	}
	return -1
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
