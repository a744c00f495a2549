package outputs

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tracecvt/tracecvt/formats/table"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/shard"
	"github.com/tracecvt/tracecvt/model"
)

// tableFolder returns Parquet as shards write it: a set of files in a folder, one for each task.
func tableFolder() *model.Format {
	folder := table.Parquet
	folder.IsStream = nil
	folder.SetOf = func(model.Part) string { return "" }
	folder.Files = func(path string) []string {
		parts := slices.DeleteFunc(fileio.FilesIn(path, 0), func(file string) bool { return !partName.MatchString(filepath.Base(file)) })
		return append(parts, path) // which a plain conversion has made a file
	}
	return &folder
}

var partName = regexp.MustCompile(`^part-\d{5,}\.parquet$`)

func partPath(folder string, index int) string {
	return filepath.Join(folder, fmt.Sprintf("part-%05d.parquet", index))
}

// tablePart writes the rows of one task's locations.
//
// Times count from the first event of the whole trace, unless its clock starts earlier. So each task
// looks at the start of every stream, and the last one checks that this was the event that came first.
type tablePart struct {
	model.Sink
	file   stream
	clock  model.Clock // as declared
	origin uint64      // from the starts of the streams
	first  uint64      // the time of the first event that was written
}

var errOrigin = errors.New("--shard cannot tell where the times of this table start, since the trace's first event is left out of it (convert without --shard)")

func (w *shardWriter) newTablePart(ctx context.Context, index int) (_ model.Sink, err error) {
	part, settings := &tablePart{first: math.MaxUint64}, w.settings
	settings.Stream = &part.file
	part.Sink, err = w.Format.Create(settings)
	if err != nil {
		return nil, err
	}
	if index == w.task.Count {
		return part, part.file.start(io.Discard)
	}
	part.origin, err = earliestIn(ctx, w.source)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(settings.Path, 0o777); err != nil {
		return nil, err
	}
	return part, part.file.toFile(partPath(settings.Path, index))
}

// earliestIn passes over damage, which the task that copies the stream reports.
func earliestIn(ctx context.Context, source model.Source) (uint64, error) {
	earliest := uint64(math.MaxUint64)
	options := model.ReadOptions{Events: 8, Buffer: 1 << 10, Workers: 1, Ledger: new(model.Ledger), Progress: func(int64) {}}
	var b model.Batch
	for stream := range source.Streams() {
		b.Reset()
		reader := relate.Steady(fault.OpenSalvaged(source, stream, options), options.Ledger)
		err := reader.Read(&b)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		if err := cmp.Or(err, reader.Close(), context.Cause(ctx)); err != nil {
			return 0, err
		}
		if len(b.Events) > 0 && !b.Events[0].Kind.IsDerived() {
			earliest = min(earliest, b.Events[0].Time)
		}
	}
	return earliest, nil
}

func (p *tablePart) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	for _, marker := range defs.Markers.All() { // the pipeline makes events of them
		p.origin = min(p.origin, marker.Time)
	}
	p.clock, p.origin = defs.Clock, defs.Clock.Origin(p.origin)
	defs.Clock.Start, defs.Clock.HasRange = p.origin, true
	return p.Sink.Begin(defs, ledger)
}

func (p *tablePart) Open(stream, buffer int) (model.Writer, error) {
	writer, err := p.Sink.Open(stream, buffer)
	return partWriter{writer, p}, err
}

type partWriter struct {
	model.Writer
	part *tablePart
}

func (w partWriter) Write(b *model.Batch) error {
	if len(b.Events) > 0 {
		w.part.first = min(w.part.first, b.Events[0].Time)
	}
	return w.Writer.Write(b)
}

// Save implements shard.Encoder.
func (p *tablePart) Save(ctx context.Context, streams []int, to *gob.Encoder) error {
	return cmp.Or(p.file.finish(), to.Encode([2]uint64{p.origin, p.first}), p.Sink.(shard.Encoder).Save(ctx, streams, to))
}

// Load implements shard.Encoder.
func (p *tablePart) Load(from *gob.Decoder) error {
	var times [2]uint64
	err := from.Decode(&times)
	p.origin, p.first = times[0], min(p.first, times[1])
	return cmp.Or(err, p.Sink.(shard.Encoder).Load(from))
}

// End is that of the whole table.
func (p *tablePart) End(ctx context.Context) error {
	if p.first != math.MaxUint64 && p.clock.Origin(p.first) != p.origin {
		return errOrigin
	}
	return p.Sink.End(ctx)
}

func (p *tablePart) Close() error { return errors.Join(p.Sink.(io.Closer).Close(), p.file.close()) }
