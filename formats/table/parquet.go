package table

import (
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

// groupRows is how many rows the library holds, compressed, until it writes them.
const groupRows = 512 * chunkRows

var nodes = [...]parquet.Node{
	smallColumn:   parquet.Int(32),
	intColumn:     parquet.Int(64),
	timeColumn:    parquet.Encoded(parquet.Int(64), &parquet.DeltaBinaryPacked),
	sizeColumn:    parquet.Uint(64),
	numberColumn:  parquet.Leaf(parquet.DoubleType),
	textColumn:    parquet.Encoded(parquet.String(), &parquet.RLEDictionary),
	literalColumn: parquet.String(),
}

// orderedGroup keeps the columns in their order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func schemaOf(columns []column) *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		node := nodes[c.kind]
		if c.nullable {
			node = parquet.Optional(node)
		}
		root.Group[c.name] = node
		root.fields = append(root.fields, parquet.Group{c.name: node}.Fields()...)
	}
	return parquet.NewSchema("table", root)
}

type parquetFile struct {
	*timeline.Trace
	writer  *parquet.GenericWriter[any]
	columns []column
	values  [chunkRows]parquet.Value
	texts   timeline.Cache[timeline.Name, parquet.Value]
	rows    int
}

func (f *parquetFile) begin(t *timeline.Trace, columns []column) {
	f.Trace, f.columns = t, columns
	f.writer = parquet.NewGenericWriter[any](t, schemaOf(columns), parquet.WriteBufferSize(0),
		parquet.Compression(&zstd.Codec{Level: zstd.SpeedFastest}))
}

func (f *parquetFile) add(c *chunk) {
	cells := c.cells
	values := f.values[:len(cells)/len(f.columns)]
	if len(values) == 0 {
		return
	}
	for i, w := range f.writer.ColumnWriters() {
		f.convert(values, f.columns[i], cells[i:], &c.literals)
		_, err := w.WriteRowValues(values)
		f.Fail(err)
	}
	f.rows += len(values)
	if f.rows%groupRows == 0 {
		f.Fail(f.writer.Flush())
	}
}

// convert fills values from the first cell of each row.
func (f *parquetFile) convert(values []parquet.Value, c column, cells []model.Value, literals *model.Batch) {
	for row := range values {
		switch cell := cells[row*len(f.columns)]; c.kind {
		case smallColumn:
			values[row] = parquet.Int32Value(int32(cell.Bits))
		case numberColumn:
			values[row] = parquet.DoubleValue(f.Double(cell))
		case textColumn:
			values[row] = *f.text(timeline.Name(cell.Bits))
		case literalColumn:
			values[row] = parquet.ByteArrayValue(literals.Bytes(cell))
		default:
			values[row] = parquet.Int64Value(int64(cell.Bits))
		}
	}
	if !c.nullable {
		return
	}
	// In a nullable column, a value counts only with a definition level of 1.
	for row := range values {
		if cells[row*len(f.columns)] != null {
			values[row] = values[row].Level(0, 1, 0)
		}
	}
}

func (f *parquetFile) text(name timeline.Name) *parquet.Value {
	text := f.texts.At(name)
	if text.IsNull() {
		*text = parquet.ByteArrayValue([]byte(f.Text(name)))
	}
	return text
}

func (f *parquetFile) end() { f.Fail(f.writer.Close()) }
