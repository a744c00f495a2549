package table

import (
	"encoding/csv"
	"slices"
	"strings"
	"unicode"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

type csvFile struct {
	*timeline.Trace
	columns []column
	fields  timeline.Cache[timeline.Name, string]
}

func (f *csvFile) begin(t *timeline.Trace, columns []column) {
	f.Trace, f.columns = t, columns
	for _, c := range columns {
		f.Out = append(append(f.Out, c.name...), ',')
	}
	f.Out[len(f.Out)-1] = '\n'
}

func (f *csvFile) add(cells []model.Value) {
	for row := range slices.Chunk(cells, len(f.columns)) {
		f.addRow(row)
	}
}

func (f *csvFile) addRow(row []model.Value) {
	out := f.Out
	for i, cell := range row {
		switch {
		case cell.Type == model.TypeNone:
		case f.columns[i].kind == textColumn:
			out = append(out, f.field(timeline.Name(cell.Bits))...)
		default:
			out = timeline.AppendNumber(out, cell)
		}
		out = append(out, ',')
	}
	out[len(out)-1] = '\n'
	f.Out = out
}

func (f *csvFile) end() {}

func (f *csvFile) field(name timeline.Name) string {
	field := f.fields.At(name)
	if *field == "" {
		*field = f.quote(f.Text(name))
	}
	return *field
}

func (f *csvFile) quote(s string) string {
	if isFormula(s) {
		s = "'" + s
		f.Ledger.Lose(model.DefString, "a name that a spreadsheet would run as a formula gets a leading apostrophe")
	}
	var line strings.Builder
	f.Fail(csv.NewWriter(&line).WriteAll([][]string{{s}}))
	return strings.TrimSuffix(line.String(), "\n")
}

// isFormula also looks past white space, which some spreadsheets trim.
func isFormula(s string) bool {
	return strings.IndexAny(s, "\t\r") == 0 || strings.IndexAny(strings.TrimLeftFunc(s, unicode.IsSpace), "=+-@") == 0
}
