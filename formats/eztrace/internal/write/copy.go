package write

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// errChanged says that the recorded events cannot stand for the trace.
var errChanged = errors.New("the trace is not as it was recorded")

// copier writes the recorded events that the decoder has left on the records as private data.
type copier struct {
	*encoder
	files  []*litl.Writer
	labels []string
	slots  []int // by location: 1 + its place in the table of threads
	system string
}

// copyRecorded keeps every event of an EZTrace trace, with the addresses and handles that the
// model has no place for. Events depend on each other across threads and processes, so they serve
// only if no handler has changed anything. Reading the result back decides that.
func (e *encoder) copyRecorded(ctx context.Context) ([]*litl.Writer, error) {
	processes := e.topology.Processes
	if !e.isCopy() || len(processes) == 0 {
		return nil, errChanged
	}
	c := &copier{encoder: e, labels: make([]string, len(processes)), slots: make([]int, e.defs.Locations.Len()+1)}
	for rank, p := range processes {
		c.labels[rank] = strconv.Itoa(rank)
		file, err := e.newFile(c.labels[rank], len(p.Locations))
		if err != nil {
			return nil, err
		}
		c.files = append(c.files, file)
	}
	err := e.events.Replay(ctx, 0, c.write)
	err = cmp.Or(closeAll(c.files), err)
	if err == nil {
		err = c.verify(ctx)
	}
	if errors.Is(err, errChanged) {
		return nil, c.discard()
	} else if err != nil || e.isScratch {
		return c.files, err
	}
	return c.files, c.nameByRank()
}

func (c *copier) path(rank int) string {
	return filepath.Join(c.folder, wire.FileStem+strconv.Itoa(rank))
}

func (c *copier) write(b *model.Batch) error {
	for i := range b.Events {
		e := &b.Events[i]
		recorded := b.Private(e)
		if c.slots[e.Location] == 0 {
			recorded = c.startThread(e.Location, recorded)
			if recorded == nil {
				return errChanged
			}
		}
		file := c.files[c.topology.Rank(e.Location)]
		file.Write(c.slots[e.Location]-1, recorded)
		if file.Err() != nil {
			return file.Err()
		}
	}
	return nil
}

var labelPattern = regexp.MustCompile(`^\d{1,9}(_\d{1,9}){1,16}$`)

// startThread reads a thread's origin, and returns the events after it, or nil if it has none.
func (c *copier) startThread(at location, recorded []byte) []byte {
	origin, recorded, ok := wire.CutOrigin(recorded)
	var first litl.Event
	if _, hasEvents := litl.Cut(recorded, &first); !ok || !hasEvents || at == 0 {
		return nil
	}
	rank := c.topology.Rank(at)
	file, slot := c.files[rank], origin.Slot
	if slot >= uint64(len(file.IDs)) {
		return nil
	}
	isFirst := file.System == ""
	c.slots[at] = int(slot) + 1
	file.IDs[slot] = origin.ID
	file.Name, file.System = origin.Name, origin.System
	if labelPattern.MatchString(origin.Label) {
		c.labels[rank] = origin.Label
	}
	if c.system == "" {
		c.system = file.System
	}
	// An archive has one uname for all, so processes on other hosts get a record of their own.
	if c.isScratch && isFirst && !origin.HasSystemRecord && file.System != c.system {
		file.Write(int(slot), wire.AppendExtension(nil, first.Time, wire.TagSystem, []byte(file.System)))
	}
	if c.isScratch {
		file.System = c.system
	}
	return recorded
}

// verify returns errChanged unless the files give exactly what the encoder was given.
func (c *copier) verify(ctx context.Context) error {
	in := model.Input{Jobs: c.out.Jobs, Shallow: true}
	for rank := range c.files {
		part, err := fileio.Stat(c.path(rank))
		if err != nil {
			return err
		}
		in.Parts = append(in.Parts, part)
	}
	written, err := c.decoder.Open(ctx, in)
	if err != nil || !bytes.Equal(wire.AppendDefinitions(nil, written.Definitions()), wire.AppendDefinitions(nil, c.defs)) {
		return errChanged
	}
	reader, err := written.Open(0, model.ReadOptions{Events: 1024, Buffer: 1 << 20, Workers: 1, Ledger: new(model.Ledger), Progress: func(int64) {}})
	if err != nil {
		return err
	}
	defer reader.Close()
	check := comparison{reader: reader}
	if err := c.events.Replay(ctx, 0, check.compare); err != nil {
		return err
	}
	extra := check.next()
	if extra != nil || !errors.Is(check.err, io.EOF) {
		return errChanged
	}
	return nil
}

// comparison holds a reader's events against others.
type comparison struct {
	reader    model.Reader
	batch     model.Batch
	used      int
	err       error
	want, got []byte
}

func (c *comparison) next() *model.Event {
	for c.used == len(c.batch.Events) {
		if c.err != nil {
			return nil
		}
		c.batch.Reset()
		c.used = 0
		c.err = c.reader.Read(&c.batch)
	}
	c.used++
	return &c.batch.Events[c.used-1]
}

func (c *comparison) compare(b *model.Batch) error {
	for i := range b.Events {
		want, got := &b.Events[i], c.next()
		if got == nil || got.Time != want.Time || got.Location != want.Location {
			return errChanged
		}
		c.want, c.got = wire.AppendRecord(c.want[:0], b, want), wire.AppendRecord(c.got[:0], &c.batch, got)
		if !bytes.Equal(c.want, c.got) {
			return errChanged
		}
	}
	return nil
}

// discard removes the attempt, and returns errChanged unless that fails.
func (c *copier) discard() error {
	for rank := range c.files {
		if err := os.Remove(c.path(rank)); err != nil {
			return err
		}
	}
	if c.system != "" {
		fault.Warn(c.ledger, writtenAnew, 1, "")
	}
	return errChanged
}

// nameByRank gives spawned processes the names that EZTrace gives them, where those are free.
func (c *copier) nameByRank() error {
	taken := map[string]bool{}
	for rank, label := range c.labels {
		if label != strconv.Itoa(rank) && !taken[label] {
			taken[label] = true
			if err := os.Rename(c.path(rank), filepath.Join(c.folder, wire.FileStem+label)); err != nil {
				return err
			}
		}
	}
	return nil
}
