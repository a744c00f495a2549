package table

import (
	"math/bits"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/tracecvt/tracecvt/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

const (
	chunkRows = 1 << 11 // how many rows go to the library at once
	groupRows = 1 << 18 // how many it holds, compressed, until it writes them
)

var nodes = [...]parquet.Node{
	smallColumn:  parquet.Int(32),
	intColumn:    parquet.Int(64),
	timeColumn:   parquet.Encoded(parquet.Int(64), &parquet.DeltaBinaryPacked),
	sizeColumn:   parquet.Uint(64),
	numberColumn: parquet.Leaf(parquet.DoubleType),
	textColumn:   parquet.Encoded(parquet.String(), &parquet.RLEDictionary),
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
	writer  *parquet.Writer
	columns []column
	chunk   [][]parquet.Value // by column
	texts   timeline.Cache[timeline.Name, parquet.Value]
	rows    int
}

func (f *parquetFile) begin(t *timeline.Trace, columns []column) {
	f.Trace, f.columns, f.chunk = t, columns, make([][]parquet.Value, len(columns))
	f.writer = parquet.NewWriter(t, schemaOf(columns), parquet.WriteBufferSize(0),
		parquet.Compression(&zstd.Codec{Level: zstd.SpeedFastest}))
}

func (f *parquetFile) add(row []model.Value) {
	for i, cell := range row {
		var value parquet.Value
		defined := 0
		if c := &f.columns[i]; cell.Type != model.TypeNone {
			if value = f.value(c.kind, cell); c.nullable {
				defined = 1
			}
		}
		f.chunk[i] = append(f.chunk[i], value.Level(0, defined, i))
	}
	if f.rows++; f.rows%chunkRows == 0 {
		f.writeChunk()
	}
	if f.rows%groupRows == 0 {
		f.Fail(f.writer.Flush())
	}
}

func (f *parquetFile) value(kind columnKind, cell model.Value) parquet.Value {
	switch kind {
	case smallColumn:
		return parquet.Int32Value(int32(cell.Bits))
	case numberColumn:
		return parquet.DoubleValue(f.double(cell))
	case textColumn:
		text := f.texts.At(timeline.Name(cell.Bits))
		if text.IsNull() {
			*text = parquet.ByteArrayValue([]byte(f.Text(timeline.Name(cell.Bits))))
		}
		return *text
	default:
		return parquet.Int64Value(int64(cell.Bits))
	}
}

func (f *parquetFile) double(v model.Value) float64 {
	if !v.Type.IsFloat() {
		size := v.Bits
		if v.Type.IsSigned() && int64(size) < 0 {
			size = -size
		}
		if bits.Len64(size)-bits.TrailingZeros64(size) > 53 {
			f.Ledger.Lose(model.MetricSample, "an integer of more than 53 bits is rounded (CSV keeps it)")
		}
	}
	return v.Float()
}

func (f *parquetFile) writeChunk() {
	for i, w := range f.writer.ColumnWriters() {
		_, err := w.WriteRowValues(f.chunk[i])
		f.Fail(err)
		f.chunk[i] = f.chunk[i][:0]
	}
}

func (f *parquetFile) end() {
	f.writeChunk()
	f.Fail(f.writer.Close())
}
