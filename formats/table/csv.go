package table

import (
	"bytes"
	"encoding/csv"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	harmless "github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

type csvFile struct {
	*timeline.Trace
	columns []column
	fields  timeline.Cache[timeline.Name, string]
	quoter  *csv.Writer // writes to line
	line    bytes.Buffer
	// owesPoint is set until the first value is written, if floats may follow.
	owesPoint bool
}

func (f *csvFile) begin(t *timeline.Trace, columns []column) {
	f.Trace, f.columns, f.quoter = t, columns, csv.NewWriter(&f.line)
	for _, counter := range t.Defs.Counters.All() {
		f.owesPoint = f.owesPoint || counter.Type.IsFloat()
	}
	for _, c := range columns {
		f.Out = append(append(f.Out, f.quote(c.name)...), ',')
	}
	f.Out[len(f.Out)-1] = '\n'
}

func (f *csvFile) add(c *chunk) {
	for row := range c.rows {
		f.addRow(c, row)
		f.Spill()
	}
}

func (f *csvFile) addRow(c *chunk, row int) {
	out := f.Out
	for i := range c.cells {
		switch cell := c.cells[i].at(row); {
		case cell.Type == model.TypeNone:
		case f.columns[i].kind == textColumn:
			out = append(out, f.field(timeline.Name(cell.Bits))...)
		case f.columns[i].kind == literalColumn:
			out = append(out, f.quote(string(c.literals.Bytes(cell)))...)
		case f.columns[i].kind == numberColumn:
			out = f.appendValue(out, cell)
		default:
			out = timeline.AppendNumber(out, cell)
		}
		out = append(out, ',')
	}
	out[len(out)-1] = '\n'
	f.Out = out
}

// appendValue writes 40.0 and not 40 for a float, since readers guess a column's type from its first
// rows, and would round the fractions that come later. If the trace has any counter of floats, the
// first value gets its point even if it is an integer.
func (f *csvFile) appendValue(out []byte, v model.Value) []byte {
	start := len(out)
	out = timeline.AppendNumber(out, v)
	if (v.Type.IsFloat() || f.owesPoint) && timeline.IsFinite(v) && !bytes.ContainsAny(out[start:], ".e") {
		out = append(out, ".0"...)
	}
	f.owesPoint = false
	return out
}

func (f *csvFile) end() {}

func (f *csvFile) field(name timeline.Name) string {
	field := f.fields.At(name)
	if *field == "" {
		*field = f.quote(f.Text(name))
	}
	return *field
}

var formula = model.Cause{Code: "formula-quoted", Fields: "text", Reason: "a name that a spreadsheet would run as a formula gets a leading apostrophe"}

func (f *csvFile) quote(s string) string {
	cell := harmless.Cell(s)
	if cell != s {
		f.Ledger.Add(model.FieldLost, model.DefString, formula)
	}
	f.line.Reset()
	f.Fail(f.quoter.WriteAll([][]string{{cell}}))
	return strings.TrimSuffix(f.line.String(), "\n")
}
