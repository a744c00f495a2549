// Package prefix passes over what precedes a window of time, each stream by itself, and keeps only
// what is open or in flight. It decides nothing about the cut: it makes a shorter source, of which
// the window is the same. Where it cannot be sure of that it gives up, and the cut reads everything.
//
// It serves OTF2 that no earlier table has filtered by location or retimed. It gives up on faults, tasks,
// calling contexts, several threads of a process that communicate, and a location that would keep more
// than mostResidue events: of locks, of RMA, or since a request that is still open.
package prefix

import (
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/seek"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var errGiveUp = errors.New("the trace has to be read in full")

const (
	batchEvents = 256
	// shortStream is the size below which a stream has hardly a batch to pass over.
	shortStream = 4 << 10
	// mostChannels bounds the counts of a trace whose tags are ever new.
	mostChannels = 1 << 18
)

// Prefix is what has been passed over.
type Prefix struct {
	starts []*start // by stream; nil for one that is read from its beginning
	// These count, by kind, the events that are left out, and the placeholders.
	passed, added [kinds.End]int64
}

// start is how a stream begins without its prefix.
type start struct {
	at      topology.Loc
	first   uint64 // the time of its first event
	owed    []owed
	residue model.Batch
	mark    seek.Bookmark
}

// owed are finished halves of messages or collectives, whose partners have not been passed over.
type owed struct {
	event model.Event
	count int
}

// pass gathers the results of the streams.
type pass struct {
	Prefix
	topology *topology.Topology
	mutex    sync.Mutex
	balances map[relate.Channel]int // sends less receives
	speakers map[topology.Loc]*skipper
}

// Skip passes over the events before a time. It returns nil if it has given up.
func Skip(ctx context.Context, source model.Source, jobs int, until uint64) *Prefix {
	p := &pass{
		Prefix: Prefix{starts: make([]*start, len(source.Streams()))}, topology: topology.New(source.Definitions()),
		balances: map[relate.Channel]int{}, speakers: map[topology.Loc]*skipper{},
	}
	err := eachStream(ctx, source, jobs, func(index int, r *reader) error {
		s := newSkipper(p.topology, source.Streams()[index].Locations[0])
		if err := s.skip(r, until); err != nil {
			return err
		}
		return p.add(index, s)
	})
	if err != nil || !p.settle(source.Definitions()) {
		return nil
	}
	return &p.Prefix
}

// reader reads a stream batch by batch, as long as it is sound and in time order.
type reader struct {
	seek.Reader
	model.Batch
	ctx    context.Context
	opened model.Reader
	latest uint64
}

// next reads a batch, and reports whether another may follow. Snapshots end a stream at once.
func (r *reader) next() (goesOn bool, err error) {
	r.Reset()
	err = r.opened.Read(&r.Batch)
	if len(r.Events) > 0 && r.Events[0].Kind.IsDerived() {
		r.Reset()
		return false, nil
	}
	for i := range r.Events {
		if r.Events[i].Time < r.latest {
			return false, errGiveUp
		}
		r.latest = r.Events[i].Time
	}
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return true, errors.Join(err, r.ctx.Err())
}

// eachStream visits all streams in parallel. Any error only means that there is no short way.
func eachStream(ctx context.Context, source model.Source, jobs int, visit func(int, *reader) error) error {
	streams := source.Streams()
	if !slices.ContainsFunc(streams, func(s model.Stream) bool { return s.Size >= shortStream }) ||
		slices.ContainsFunc(streams, func(s model.Stream) bool { return len(s.Locations) != 1 }) {
		return errGiveUp
	}
	if jobs < 1 {
		jobs = runtime.GOMAXPROCS(0)
	}
	work, ctx := errgroup.WithContext(ctx)
	work.SetLimit(jobs)
	var noticed model.Ledger
	for i := 0; i < len(streams) && ctx.Err() == nil; i++ {
		work.Go(func() error {
			opened, err := source.Open(i, model.ReadOptions{Events: batchEvents, Buffer: 64 << 10, Workers: 1, Ledger: &noticed, Progress: func(int64) {}})
			if err != nil {
				return err
			}
			defer opened.Close()
			if seek.Of(opened) == nil {
				return errGiveUp
			}
			return visit(i, &reader{Reader: seek.Of(opened), ctx: ctx, opened: opened})
		})
	}
	interruption := ctx.Err()
	err := errors.Join(work.Wait(), interruption)
	// What the decoder has to say about these events would be missing from the ledger. It counts them again.
	if slices.ContainsFunc(noticed.Notes(), func(n model.Note) bool { return n.Code != fault.WrongCount.Code }) {
		return errGiveUp
	}
	return err
}

// Span returns the times of the first and the last event, from the start of each chunk and all of
// the last one. It fails unless what it sees is in time order.
func Span(ctx context.Context, source model.Source, jobs int) (first, last uint64, ok bool) {
	var mutex sync.Mutex
	first = math.MaxUint64
	err := eachStream(ctx, source, jobs, func(_ int, r *reader) (err error) {
		earliest := uint64(math.MaxUint64)
		for goesOn := true; goesOn && err == nil; r.SkipChunk() {
			goesOn, err = r.next()
			if len(r.Events) > 0 {
				earliest = min(earliest, r.Events[0].Time)
			}
		}
		mutex.Lock()
		defer mutex.Unlock()
		first, last = min(first, earliest), max(last, r.latest)
		return err
	})
	return first, last, err == nil && first <= last && last <= math.MaxInt64
}

func (p *pass) add(stream int, s *skipper) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if s.speaks {
		// Counts cannot keep the order between the threads of a process.
		if p.speakers[p.topology.Main(s.at)] != nil {
			return errGiveUp
		}
		p.speakers[p.topology.Main(s.at)] = s
	}
	for channel, balance := range s.balances {
		p.balances[channel] += balance
		if p.balances[channel] == 0 {
			delete(p.balances, channel)
		}
	}
	s.balances = nil
	if s.count > 0 {
		p.starts[stream] = s.start
		p.added[s.residue.Events[len(s.residue.Events)-1].Kind]++
	}
	for k, n := range s.counts {
		p.passed[k] += n
	}
	if len(p.balances) > mostChannels {
		return errGiveUp
	}
	return nil
}

// settle leaves a placeholder for each half whose partner is still to be read, and reports whether those are few.
func (p *pass) settle(defs *model.Definitions) bool {
	total := 0
	owe := func(s *skipper, e model.Event, count int) {
		e.Location, e.Time, e.Origin = s.at, s.first, model.Added
		s.owed = append(s.owed, owed{e, count})
		p.added[e.Kind] += int64(count)
		total += count
	}
	for channel, balance := range p.balances {
		e, from, to := model.Event{Kind: model.Send}, channel.From, channel.To
		if balance < 0 {
			e.Kind, from, to, balance = model.Recv, to, from, -balance
		}
		*e.Message() = model.MessageArgs{Peer: to, Comm: channel.Comm, Tag: channel.Tag}
		owe(p.speakers[from], e, balance)
	}
	byAll := map[model.Ref[model.Comm]]int{}
	for _, s := range p.speakers {
		for comm, joined := range s.joined {
			if _, isKnown := byAll[comm]; !isKnown {
				byAll[comm] = p.joinedByAll(defs, comm)
			}
			e := model.Event{Kind: model.Collective}
			e.Collective().Comm = comm
			owe(s, e, max(joined-byAll[comm], 0))
		}
	}
	return total <= batchEvents*len(p.starts)
}

// joinedByAll returns how many collectives of a communicator every member has passed over. Too few would do no harm.
func (p *pass) joinedByAll(defs *model.Definitions, ref model.Ref[model.Comm]) int {
	comm, least := defs.Comms.At(ref), math.MaxInt
	for _, member := range slices.Concat(defs.Groups.At(comm.Group).Locations, defs.Groups.At(comm.Remote).Locations) {
		s := p.speakers[p.topology.Main(member)]
		if s == nil || s.at != member {
			return 0
		}
		least = min(least, s.joined[ref])
	}
	return least
}
