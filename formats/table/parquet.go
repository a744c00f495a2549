package table

import (
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

// groupRows is how many rows the library holds, compressed, until it writes them.
const groupRows = 1 << 18

// pieceRows is how many values the library is given at once, so that they stay in the first cache.
const pieceRows = 256

var nodes = [...]parquet.Node{
	smallColumn:   parquet.Encoded(parquet.Int(32), &parquet.DeltaBinaryPacked),
	intColumn:     parquet.Encoded(parquet.Int(64), &parquet.DeltaBinaryPacked),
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

// parquetFile encodes the columns of a chunk side by side, while the next chunk is filled.
type parquetFile struct {
	*timeline.Trace
	jobs     int
	writer   *parquet.GenericWriter[any]
	columns  []column
	values   [][pieceRows]parquet.Value // by goroutine
	texts    []parquet.Value            // by name
	rows     int
	encoding errgroup.Group
}

func (f *parquetFile) begin(t *timeline.Trace, columns []column) {
	f.Trace, f.columns, f.values = t, columns, make([][pieceRows]parquet.Value, min(f.jobs, len(columns)))
	f.writer = parquet.NewGenericWriter[any](t, schemaOf(columns), parquet.WriteBufferSize(0),
		parquet.Compression(&zstd.Codec{Level: zstd.SpeedFastest}))
}

func (f *parquetFile) add(c *chunk) {
	f.Fail(f.encoding.Wait())
	if c.rows == 0 {
		return
	}
	if f.rows == groupRows {
		f.Fail(f.writer.Flush())
		f.rows = 0
	}
	f.rows += c.rows
	f.prepareTexts(c)
	if f.jobs == 1 {
		f.Fail(f.encode(c, 0, 1))
		return
	}
	for first := range f.values {
		f.encoding.Go(func() error { return f.encode(c, first, f.jobs) })
	}
}

// prepareTexts looks up the names of a chunk, which the goroutines that encode it may not.
func (f *parquetFile) prepareTexts(c *chunk) {
	for i, column := range f.columns {
		if column.kind != textColumn {
			continue
		}
		latest := int(slices.Max(c.cells[i].bits[:c.rows]))
		for name := len(f.texts); name <= latest; name++ {
			f.texts = append(f.texts, parquet.ByteArrayValue([]byte(f.Text(timeline.Name(name)))))
		}
	}
}

// encode takes every so many columns. Their writers keep the pages until the row group is flushed.
func (f *parquetFile) encode(c *chunk, first, step int) error {
	for i := first; i < len(f.columns); i += step {
		for row := 0; row < c.rows; row += pieceRows {
			values := f.values[first][:min(pieceRows, c.rows-row)]
			f.convert(values, c, i, row)
			if _, err := f.writer.ColumnWriters()[i].WriteRowValues(values); err != nil {
				return err
			}
		}
	}
	return nil
}

// convert fills values from one column of a chunk, from a row on.
func (f *parquetFile) convert(values []parquet.Value, c *chunk, column, from int) {
	cells := &c.cells[column]
	switch bits := cells.bits[from:][:len(values)]; f.columns[column].kind {
	case smallColumn:
		for i := range values {
			values[i] = parquet.Int32Value(int32(bits[i]))
		}
	case numberColumn:
		for i := range values {
			values[i] = parquet.DoubleValue(f.Double(cells.at(from + i)))
		}
	case textColumn:
		for i := range values {
			values[i] = f.texts[bits[i]]
		}
	case literalColumn:
		for i := range values {
			values[i] = parquet.ByteArrayValue(c.literals.Bytes(cells.at(from + i)))
		}
	default:
		for i := range values {
			values[i] = parquet.Int64Value(int64(bits[i]))
		}
	}
	if !f.columns[column].nullable {
		return
	}
	// In a nullable column, a value counts only with a definition level of 1.
	for i := range values {
		if cells.types[from+i] != model.TypeNone {
			values[i] = values[i].Level(0, 1, 0)
		}
	}
}

func (f *parquetFile) end() {
	f.Fail(f.encoding.Wait())
	f.Fail(f.writer.Close())
}
