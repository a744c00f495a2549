package wire

import "strings"

// form is the way that a field is spelled, in both encodings.
type form uint8

const (
	formKeyword form = iota // only in text
	formTime                // only in binary: a line starts with its time
	formDuration
	formPeriod
	formNumber   // 32 bits
	formCPU      // counts from 1 in text
	formSize     // 32 bits in binary
	formValue    // only in text: 64 bits without a sign
	formActivity // a name in text, a token in binary
	formState    // an activity and a number, which text may leave out
	formKind
	formDirection
	formSource // a file token and a line
	formName
	formComment  // the rest of the line
	formNumbers  // binary has the count first
	formTriplets // likewise
	formNames    // likewise
	formZero     // means nothing: a number in text, two bytes in binary
)

// field is one element of a record's spelling.
type field struct {
	form   form
	word   string
	number func(*Record) *int32
	size   func(*Record) *int64
	state  func(*Record) *State
	none   int32 // the value of an optional number that is absent
	// optional is set on the first field of a group that may be absent, to the group's length.
	optional int
}

var fieldsByName = map[string]field{
	"time":        {form: formTime},
	"duration":    {form: formDuration},
	"period":      {form: formPeriod},
	"cpu":         {form: formCPU, number: func(r *Record) *int32 { return &r.CPU }},
	"peer":        {form: formCPU, number: func(r *Record) *int32 { return &r.Peer }},
	"token":       {form: formNumber, number: func(r *Record) *int32 { return &r.Token }},
	"tag":         {form: formNumber, number: func(r *Record) *int32 { return &r.Tag }},
	"count":       {form: formNumber, number: func(r *Record) *int32 { return &r.Count }},
	"comm":        {form: formNumber, number: func(r *Record) *int32 { return &r.Comm }, none: NoComm},
	"job":         {form: formNumber, number: func(r *Record) *int32 { return &r.Job }, none: NoJob},
	"number":      {form: formNumber, number: func(r *Record) *int32 { return &r.To.Number }},
	"file":        {form: formNumber, number: func(r *Record) *int32 { return &r.Source.File }},
	"line":        {form: formNumber, number: func(r *Record) *int32 { return &r.Source.Line }},
	"sourceToken": {form: formNumber, number: func(r *Record) *int32 { return &r.SourceToken }},
	"size":        {form: formSize, size: func(r *Record) *int64 { return &r.Size }},
	"received":    {form: formSize, size: func(r *Record) *int64 { return &r.Received }},
	"from":        {form: formState, state: func(r *Record) *State { return &r.From }},
	"to":          {form: formState, state: func(r *Record) *State { return &r.To }},
	"value":       {form: formValue},
	"activity":    {form: formActivity},
	"kind":        {form: formKind},
	"direction":   {form: formDirection},
	"source":      {form: formSource},
	"name":        {form: formName},
	"comment":     {form: formComment},
	"numbers":     {form: formNumbers},
	"triplets":    {form: formTriplets},
	"names":       {form: formNames},
	"zero":        {form: formZero},
}

// isPresent reports whether r has a value for an optional field.
func (f *field) isPresent(r *Record) bool {
	switch f.form {
	case formState:
		return *f.state(r) != NoState
	case formKind:
		return r.Kind != FlatTo
	case formSource:
		return r.Source.IsSet
	default:
		return *f.number(r) != f.none
	}
}

// absentAt returns how many fields to skip at the start of fields when r is written.
func absentAt(fields []field, r *Record) int {
	if n := fields[0].optional; n > 0 && !fields[n-1].isPresent(r) {
		return n
	}
	return 0
}

// layout says how one type of record is spelled. A spelling that is not known is empty.
type layout struct {
	code         Code
	isEvent      bool
	text, binary []field
	pattern      string // what text was compiled from, for messages
}

func definition(c Code, text, binary string) *layout {
	return &layout{c, false, compile(text), compile(binary), text}
}

func event(c Code, text, binary string) *layout {
	return &layout{c, true, compile(text), compile(binary), text}
}

// compile reads a spelling made of keywords in upper case, names from fieldsByName, and
// brackets around what is optional.
func compile(spelling string) []field {
	var fields []field
	group := 0
	for word := range strings.FieldsSeq(spelling) {
		if word[0] == '[' {
			group = len(fields)
		}
		name := strings.Trim(word, "[]")
		f, known := fieldsByName[name]
		if !known && name != strings.ToUpper(name) {
			panic("vtf3: no field is called " + name)
		}
		f.word = name
		fields = append(fields, f)
		if strings.HasSuffix(word, "]") {
			fields[group].optional = len(fields) - group
		}
	}
	return fields
}

// layoutIndex finds layouts by their code and by the first keyword of their line.
type layoutIndex struct {
	byCode    [256]*layout
	highCodes map[Code]*layout
	byKeyword map[string]*layout
}

// layouts has all that can be read. Of two layouts for one code, the first is the one written.
var layouts = func() *layoutIndex {
	index := &layoutIndex{highCodes: map[Code]*layout{}, byKeyword: map[string]*layout{}}
	for _, table := range [][]*layout{confirmedLayouts, inferredLayouts} {
		for _, l := range table {
			if len(l.text) > 0 {
				index.byKeyword[l.text[0].word] = l
			}
			if int(l.code) >= len(index.byCode) {
				index.highCodes[l.code] = l
			} else if index.byCode[l.code] == nil {
				index.byCode[l.code] = l
			}
		}
	}
	return index
}()

func (x *layoutIndex) of(c Code) *layout {
	if int(c) < len(x.byCode) {
		return x.byCode[c]
	}
	return x.highCodes[c]
}
