package vtf3

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// chunkEvents and chunkPayload bound the part of a file that is divided among lanes at a time.
	chunkEvents  = 1 << 17
	chunkPayload = 8 << 20
	// readEvents is how many events the readers of all locations together hold.
	readEvents = 1 << 17
	eventBytes = 80
)

// unmergedSource is a file whose events are not in time order. They are parked in a scratch file
// and read back as a stream for each location. A stream merges these lanes:
//   - for a CPU, its events in the order of the file, and apart from them the collective
//     operations that were written at their end with the time of their start;
//   - for the events without a CPU, a sorted run from each chunk of the file.
type unmergedSource struct {
	*catalog
	parked *scratch.Spool
	lanes  [][]int // by location
	counts []int64 // of events, by location
	block  int     // events in one block of a lane
	// weight is what an event counts for as progress: its share of the file.
	weight int64
}

func openUnmerged(ctx context.Context, c *catalog) (model.Source, error) {
	locations := c.defs.Locations.Len() + 1
	// A flat exchange can become several events, but only by leaving what others have entered.
	chunks := min(c.ownerless, 2*c.part.Size/chunkEvents+1)
	parked, err := scratch.NewSpool(2*locations + int(chunks))
	if err != nil {
		return nil, err
	}
	s := &unmergedSource{
		catalog: c, parked: parked, lanes: make([][]int, locations), counts: make([]int64, locations),
		block: min(max(readEvents/locations, 8), 1024),
	}
	if err := s.park(ctx); err != nil {
		return nil, errors.Join(err, parked.Close())
	}
	return s, nil
}

// divider deals the chunks of a file to the lanes.
type divider struct {
	*unmergedSource
	latest  []uint64 // by location
	nextRun int
	keys    []uint64 // a lane in the high half, and an event of the chunk in the low one
	out     model.Batch
}

func (s *unmergedSource) park(ctx context.Context) error {
	in := newReader(s.catalog, model.ReadOptions{Events: chunkEvents, Buffer: chunkPayload, Ledger: s.findings})
	d := divider{unmergedSource: s, latest: make([]uint64, len(s.lanes)), nextRun: 2 * len(s.lanes)}
	var chunk model.Batch
	for total := int64(0); ctx.Err() == nil; {
		chunk.Reset()
		readErr := in.Read(&chunk)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		total += int64(len(chunk.Events))
		if err := d.divide(&chunk); err != nil || readErr != nil {
			s.weight = max(s.part.Size/max(total, 1), 1)
			return err
		}
	}
	return context.Cause(ctx)
}

func (d *divider) divide(chunk *model.Batch) error {
	d.keys = d.keys[:0]
	ownerless := 0
	for i := range chunk.Events {
		e := &chunk.Events[i]
		lane := 2 * int(e.Location)
		switch {
		case e.Location == 0:
			lane, ownerless = d.nextRun, ownerless+1
		case e.Kind == model.Collective && e.Time < d.latest[e.Location]:
			lane++
		default:
			d.latest[e.Location] = e.Time
		}
		d.keys = append(d.keys, uint64(lane)<<32|uint64(i))
	}
	slices.Sort(d.keys)
	slices.SortStableFunc(d.keys[len(d.keys)-ownerless:], func(a, b uint64) int {
		return cmp.Compare(chunk.Events[uint32(a)].Time, chunk.Events[uint32(b)].Time)
	})
	d.nextRun += min(ownerless, 1)
	for i, key := range d.keys {
		d.out.Append(chunk, &chunk.Events[uint32(key)])
		if i+1 == len(d.keys) || d.keys[i+1]>>32 != key>>32 || len(d.out.Events) == d.block {
			if err := d.flush(int(key >> 32)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *divider) flush(lane int) error {
	loc := d.out.Events[0].Location
	if at, known := slices.BinarySearch(d.lanes[loc], lane); !known {
		d.lanes[loc] = slices.Insert(d.lanes[loc], at, lane)
	}
	d.counts[loc] += int64(len(d.out.Events))
	defer d.out.Reset()
	return d.parked.Write(lane, &d.out)
}

func (s *unmergedSource) Streams() []model.Stream {
	streams := make([]model.Stream, len(s.lanes))
	for loc := range streams {
		streams[loc] = model.Stream{
			Locations: []locationRef{locationRef(loc)},
			Size:      s.counts[loc] * s.weight,
			Overhead:  len(s.lanes[loc]) * s.block * eventBytes,
		}
	}
	return streams
}

func (s *unmergedSource) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	r := &laneMerger{options: options, weight: s.weight}
	for _, lane := range s.lanes[stream] {
		r.cursors = append(r.cursors, &laneCursor{reader: s.parked.Reader(lane)})
	}
	return r, nil
}

func (s *unmergedSource) Close() error { return s.parked.Close() }

// laneMerger reads a few lanes as one. Of equal times, the earlier lane's comes first.
type laneMerger struct {
	options model.ReadOptions
	weight  int64
	cursors []*laneCursor
}

type laneCursor struct {
	reader model.Reader // nil once it has ended
	block  model.Batch
	next   int
}

// head returns the lane's next event, or nil at its end.
func (c *laneCursor) head() (*model.Event, error) {
	if c.next == len(c.block.Events) && c.reader != nil {
		c.block.Reset()
		c.next = 0
		if err := c.reader.Read(&c.block); errors.Is(err, io.EOF) {
			c.reader = nil
		} else if err != nil {
			return nil, err
		}
	}
	if c.next == len(c.block.Events) {
		return nil, nil
	}
	return &c.block.Events[c.next], nil
}

func (m *laneMerger) Read(b *model.Batch) error {
	defer func() { m.options.Progress(int64(len(b.Events)) * m.weight) }()
	for len(b.Events) < m.options.Events && b.PayloadSize() <= m.options.Buffer {
		var from *laneCursor
		var earliest *model.Event
		for _, c := range m.cursors {
			if e, err := c.head(); err != nil {
				return err
			} else if e != nil && (earliest == nil || e.Time < earliest.Time) {
				from, earliest = c, e
			}
		}
		if from == nil {
			return io.EOF
		}
		b.Append(&from.block, earliest)
		from.next++
	}
	return nil
}

func (*laneMerger) Close() error { return nil }
