package extension

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// form is the record of one kind of definition: a word, a number, and fields as key=value.
type form struct {
	kind model.Kind
	word string
	// keys are listed here, so that a field which the model gains does not change the spelling.
	keys []string
}

var forms = []form{
	{model.DefNode, "node", strings.Fields("name class parent")},
	{model.DefProcess, "process", strings.Fields("name type node creator")},
	{model.DefLocation, "cpu", strings.Fields("name type process")},
	{model.DefCounter, "counter", strings.Fields("name description source mode type base exponent unit")},
	{model.DefGroup, "group", strings.Fields("name type locations counters")},
	{model.DefMetric, "metric", strings.Fields("counters occurrence recorder_kind class recorder scope")},
}

// threadKey gives the CPU of the rank, in the record of a CPU that is none itself.
const threadKey = "thread_of"

func formOf(kind model.Kind) *form {
	i := slices.IndexFunc(forms, func(f form) bool { return f.kind == kind })
	return &forms[i]
}

func formNamed(word []byte) (*form, error) {
	i := slices.IndexFunc(forms, func(f form) bool { return f.word == string(word) })
	if i < 0 {
		return nil, fmt.Errorf("%.40q is no kind of record", word)
	}
	return &forms[i], nil
}

// Numbers gives the definitions in a file their numbers, which count from 1 in each kind. That
// of a location is its CPU as ASCII has it. A reference without a number is left out.
type Numbers map[model.Value]uint32

// AppendDefinition spells the definition def, to which ref refers.
func (n Numbers) AppendDefinition(record []byte, defs *model.Definitions, ref model.Value, def model.Definition) []byte {
	f := formOf(ref.Target)
	record = fmt.Append(record, f.word+" ", n[ref])
	for _, key := range f.keys {
		field := relate.Field(f.kind, key)
		var words []string
		for _, v := range field.Values(def) {
			words = append(words, n.spell(defs, field, v))
		}
		if text := strings.Join(words, ","); text != "" {
			record = fmt.Append(record, " ", key, "=", text)
		}
	}
	return record
}

// AppendThreadOf completes the record of a CPU that belongs to the rank whose main thread is given.
func (n Numbers) AppendThreadOf(record []byte, main model.Ref[model.Location]) []byte {
	return fmt.Append(record, " "+threadKey+"=", n[main.Value()])
}

// spell returns "" for a value that is left out.
func (n Numbers) spell(defs *model.Definitions, field *model.Field, v model.Value) string {
	switch {
	case field.Target == model.DefString:
		return escape(defs.Text(model.Ref[model.String](v.Bits)))
	case field.Type == model.TypeUint8:
		return field.Label(v.Bits)
	case field.Type == model.TypeInt64:
		return strconv.FormatInt(int64(v.Bits), 10)
	case n[v] == 0 && !field.IsList:
		return ""
	case field.Type == model.TypeRef:
		return fmt.Sprint(n[v])
	default:
		return fmt.Sprint(formOf(v.Target).word, ":", n[v])
	}
}

// Definition is the record of a definition, whose references are still numbers.
type Definition struct {
	Kind     model.Kind
	Number   uint32
	ThreadOf uint32 // of a location: the number of its rank's CPU, or 0 if it is a rank
	fields   []parsedField
}

type parsedField struct {
	*model.Field
	text   string
	values []model.Value
}

func parseDefinition(word, rest []byte) (d Definition, err error) {
	f, err := formNamed(word)
	if err != nil {
		return d, err
	}
	word, rest = nextWord(rest)
	number, err := parseNumber(word, 31)
	d = Definition{Kind: f.kind, Number: uint32(number)}
	for err == nil && len(rest) > 0 {
		word, rest = nextWord(rest)
		key, value, _ := bytes.Cut(word, []byte{'='})
		switch {
		case string(key) == threadKey && f.kind == model.DefLocation:
			number, err = parseNumber(value, 31)
			d.ThreadOf = uint32(number)
		case slices.Contains(f.keys, string(key)):
			d.fields = append(d.fields, parsedField{Field: relate.Field(f.kind, string(key))})
			err = d.fields[len(d.fields)-1].parse(value)
		default:
			err = fmt.Errorf("the record %s has no field %.40q", f.word, key)
		}
	}
	return d, err
}

func (p *parsedField) parse(text []byte) (err error) {
	if p.Target == model.DefString {
		p.text, err = unescape(text)
		return err
	}
	for word := range bytes.SplitSeq(text, []byte{','}) {
		v, ok := p.parseValue(word)
		if !ok || len(p.values) > 0 && !p.IsList {
			return fmt.Errorf("%.40q is not a value of %s", text, p.Name)
		}
		p.values = append(p.values, v)
	}
	return nil
}

func (p *parsedField) parseValue(word []byte) (v model.Value, ok bool) {
	v = model.Value{Type: p.Type, Target: p.Target}
	switch p.Type {
	case model.TypeUint8:
		for v.Bits <= math.MaxUint8 && p.Label(v.Bits) != string(word) {
			v.Bits++
		}
		return v, v.Bits <= math.MaxUint8
	case model.TypeInt64:
		n, err := strconv.ParseInt(string(word), 10, 64)
		v.Bits = uint64(n)
		return v, err == nil
	case model.TypeNone:
		kind, number, _ := bytes.Cut(word, []byte{':'})
		f, err := formNamed(kind)
		if err != nil {
			return v, false
		}
		v = model.Value{Type: model.TypeRef, Target: f.kind}
		word = number
	}
	number, err := parseNumber(word, 31)
	v.Bits = number
	return v, err == nil
}

// Fill sets the fields of def. Resolve returns the index of the definition with a kind and number.
func (d *Definition) Fill(defs *model.Definitions, def model.Definition, resolve func(model.Kind, uint32) uint32) {
	for _, field := range d.fields {
		values := slices.Clone(field.values)
		for i, v := range values {
			if v.Type == model.TypeRef {
				values[i].Bits = uint64(resolve(v.Target, uint32(v.Bits)))
			}
		}
		if field.Target == model.DefString {
			values = append(values, defs.Intern(field.text).Value())
		}
		field.SetValues(def, values)
	}
}

// Word returns what records call a kind of definition.
func Word(kind model.Kind) string { return formOf(kind).word }
