package timeline

import (
	"encoding/json"

	"github.com/tracecvt/tracecvt/model"
)

// AppendObject appends arguments, at least one, as a JSON object.
func (n *Names) AppendObject(out []byte, args []Arg) []byte {
	out = append(out, '{')
	for i := range args {
		arg := &args[i]
		out = append(append(out, n.Quoted(arg.Key)...), ':')
		switch {
		case arg.Number.Type == model.TypeNone:
			out = append(out, n.QuotedText(arg.Text)...)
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
func (n *Names) QuotedText(t Text) string {
	if t.Name == 0 {
		return Quote(t.Literal)
	}
	return n.Quoted(t.Name)
}

// Quoted returns a name as a JSON string.
func (n *Names) Quoted(name Name) string {
	quoted := n.quoted.At(name)
	if *quoted == "" {
		*quoted = Quote(n.Text(name))
	}
	return *quoted
}

// Quote returns s as a JSON string.
func Quote(s string) string {
	quoted, _ := json.Marshal(s) // a string cannot fail
	return string(quoted)
}
