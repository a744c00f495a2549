package outputs

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf"
	"github.com/tracecvt/tracecvt/formats/otf2"
	"github.com/tracecvt/tracecvt/formats/table"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/registry"
	"github.com/tracecvt/tracecvt/internal/formats/staging"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/shard"
	"github.com/tracecvt/tracecvt/model"
)

// WriteShard is the part of sharding.Run that deals with the output.
// It returns nil if this task has concluded the conversion.
func WriteShard(ctx context.Context, path string, options Options, task shard.Task) (_ *shard.Standing, err error) {
	format, err := registry.ForOutput(path, options.Format)
	if err != nil {
		return nil, err
	}
	w := &shardWriter{task: task, isTable: format == &table.Parquet}
	switch {
	case w.isTable:
		format = tableFolder()
	case format != &otf2.Format && format != &otf.Format:
		return nil, fault.Usagef("--shard cannot write %s, which has all locations in one order of time or relates them as it is written (otf2, otf and parquet can be divided)", format.Name)
	}
	w.Output, err = newOutput(path, format, options)
	if err != nil {
		return nil, err
	}
	if err := task.Check(w.Path, format); err != nil {
		return nil, err
	}
	w.pool = w.area.Pool(task.Identity, task.Count)
	defer func() { err = w.explain(errors.Join(err, w.close())) }()
	return w.run(scratch.WithFolder(ctx, w.Scratch))
}

type shardWriter struct {
	*Output
	task    shard.Task
	isTable bool
	pool    *staging.Pool
	source  model.Source // nil until there is work to do
	isOver  bool         // the trace is in place or has been rejected
}

func (w *shardWriter) run(ctx context.Context) (*shard.Standing, error) {
	missing := w.pool.Missing()
	if slices.Contains(missing, w.task.Index) && !w.isComplete() {
		if err := w.convertShare(ctx); err != nil && !w.isComplete() {
			return nil, err
		}
		missing = w.pool.Missing()
	}
	if len(missing) > 0 {
		return &shard.Standing{Missing: missing, IsComplete: w.isComplete(), HasStrangers: w.pool.HasStrangers()}, nil
	}
	err := w.conclude(ctx)
	if err != nil && !w.isOver && ctx.Err() == nil && w.pool.IsRelieved() {
		return &shard.Standing{}, nil
	}
	return nil, err
}

// open readies the task for work, unless it is ready.
func (w *shardWriter) open(ctx context.Context) (err error) {
	if w.source != nil {
		return nil
	}
	if err := w.pool.Join(); err != nil {
		return fmt.Errorf("%s: cannot write there: %w", w.Path, fileio.Cause(err))
	}
	w.source, err = w.task.Open(ctx)
	return err
}

// savedLedger is the ledger of one share.
type savedLedger struct {
	Balances []model.Balance
	Notes    []model.Note
}

func (w *shardWriter) convertShare(ctx context.Context) error {
	w.area.Recover()
	if _, err := w.earlierFiles(); err != nil {
		return err
	}
	if err := w.open(ctx); err != nil {
		return err
	}
	var written []int
	ledger, err := w.copy(ctx, w.task.Index, func(ctx context.Context, streams []int) error {
		written = streams
		if part, ok := w.sink.(*tablePart); ok { // a whole file, and what its end finds belongs in the ledger
			return part.Sink.End(ctx)
		}
		return nil
	})
	if err != nil || w.isComplete() { // as when the same task runs twice
		return err
	}
	return w.pool.Deliver(w.task.Index, func(to *gob.Encoder) error {
		return cmp.Or(w.sink.(shard.Encoder).Save(ctx, written, to), to.Encode(savedLedger{ledger.Balances(), ledger.Notes()}))
	})
}

// copy runs the pipeline into a new sink.
func (w *shardWriter) copy(ctx context.Context, index int, finish func(context.Context, []int) error) (_ *model.Ledger, err error) {
	if closer, ok := w.sink.(io.Closer); ok {
		if err := closer.Close(); err != nil {
			return nil, err
		}
	}
	if w.isTable {
		w.sink, err = w.newTablePart(ctx, index)
	} else {
		w.sink, err = w.Format.Create(w.settings)
	}
	if err != nil {
		return nil, err
	}
	return w.task.Copy(ctx, &shard.Sink{Sink: w.sink, Index: index, Count: w.task.Count, IsDivisible: w.isTable, Finish: finish})
}

// conclude ends the trace. Several tasks may do that at once, each in its own area, until one takes the pool.
func (w *shardWriter) conclude(ctx context.Context) error {
	w.area.Recover()
	if err := w.open(ctx); err != nil {
		return err
	}
	var shares model.Ledger
	ledger, err := w.copy(ctx, w.task.Count, func(ctx context.Context, _ []int) error {
		if err := w.pool.Load(func(from *gob.Decoder) error { return w.load(from, &shares) }); err != nil {
			return err
		}
		return w.sink.End(ctx)
	})
	if err != nil {
		return err
	}
	ledger.Merge(&shares)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := w.pool.Take(); err != nil {
		return fmt.Errorf("%s: %w", w.Path, err)
	}
	w.isOver = true
	return w.task.Conclude(ledger, func() error {
		err := w.commit()
		w.isOver = err == nil
		return err
	})
}

func (w *shardWriter) load(from *gob.Decoder, into *model.Ledger) error {
	var saved savedLedger
	if err := cmp.Or(w.sink.(shard.Encoder).Load(from), from.Decode(&saved)); err != nil {
		return err
	}
	for _, balance := range saved.Balances {
		into.Count(balance)
	}
	for _, note := range saved.Notes {
		if note.Effect == model.Missing {
			into.Miss(errors.New(note.Reason))
		} else {
			into.Note(note)
		}
	}
	return nil
}

func (w *shardWriter) commit() error {
	if w.isComplete() { // the task that did it has died before it could say so
		return nil
	}
	area, err := w.pool.Gather()
	if err != nil {
		return fmt.Errorf("%s: %w", w.Path, err)
	}
	if err := w.pool.Sign(w.bearer(area.Path()), w.digest(area.Path())); err != nil {
		return err
	}
	return area.Commit(w.earlierFiles)
}

// isComplete reports whether these very shards are in place.
func (w *shardWriter) isComplete() bool {
	return w.pool.IsSigned(w.bearer(w.Path), func() string { return w.digest(w.Path) })
}

func (w *shardWriter) digest(path string) string {
	return fileio.Digest(registry.FilesOf(w.Format, path))
}

// bearer returns the file of the trace at path that has the receipt.
func (w *shardWriter) bearer(path string) string {
	if w.isTable {
		return partPath(path, 0)
	}
	return path
}

func (w *shardWriter) close() (err error) {
	if w.source != nil {
		err = w.source.Close()
	}
	return errors.Join(err, w.pool.Close(w.isOver), w.Close())
}
