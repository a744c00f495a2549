package timeline

import (
	"encoding/json"

	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// AppendObject appends arguments, at least one, as a JSON object.
func (t *Trace) AppendObject(out []byte, args []Arg) []byte {
	out = append(out, '{')
	for i := range args {
		arg := &args[i]
		out = append(append(out, t.Quoted(arg.Key)...), ':')
		switch {
		case arg.Number.Type == model.TypeNone:
			out = append(out, t.QuotedText(arg.Text)...)
		case IsPlain(arg.Number):
			out = AppendNumber(out, arg.Number)
		default:
			out = append(AppendNumber(append(out, '"'), arg.Number), '"')
		}
		out = append(out, ',')
	}
	out[len(out)-1] = '}'
	return out
}

// QuotedText returns a text as a JSON string.
func (t *Trace) QuotedText(s Text) string {
	if s.Name == 0 {
		return Quote(s.Literal)
	}
	return t.Quoted(s.Name)
}

// Quoted returns a name as a JSON string.
func (t *Trace) Quoted(name Name) string {
	return t.quoted.At(t.Slab, name, func() string { return Quote(t.Text(name)) })
}

// Quote returns s as a JSON string.
func Quote(s string) string {
	quoted, _ := json.Marshal(s) // a string cannot fail
	return string(text.PrintableJSON(quoted))
}
