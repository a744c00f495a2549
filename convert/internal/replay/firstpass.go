package replay

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/convert/internal/lower"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// findings are what has to be known before the first event.
type findings struct {
	uncut         *model.Definitions
	uncutTopology *topology.Topology
	cut           *model.Definitions
	topology      *topology.Topology // after any cut, and with all its threads
	ranks         []location         // the main threads that stay, in order
	isRank        []bool             // by location: it belongs to one of those
	// isShared says, by main thread, that other threads of the rank communicate too.
	isShared     []bool
	seen         flow.PerLocation[seen]
	counting     replaying.Counting
	operations   [256]bool
	communicates bool // some location does
	hasPostings  bool // the trace records the posting of its receives
	lacksComm    bool // some record names no communicator
	// mayHideRequests says that the trace defines non-blocking calls, so that a message outside any
	// call, as a cut of regions leaves it, may have been one.
	mayHideRequests bool
	// hasTimers says that the trace has the regions that steer TraceR, which overlap on purpose.
	hasTimers bool
}

// seen is what the first pass finds on one location.
type seen struct {
	hasEvents, hasInit, communicates, hasPostings, lacksComm bool
	framing                                                  framing
	operations                                               [256]bool
	collectives                                              map[model.Ref[model.Comm]]bool
}

func (s *seen) take(calls replaying.Calls, e *model.Event) {
	s.hasEvents = s.hasEvents || !e.Kind.IsDerived()
	s.framing = s.framing.after(e.Kind)
	switch e.Kind {
	case model.Enter:
		s.hasInit = s.hasInit || calls[e.Call().Region] == replaying.Init
	case model.IrecvRequest:
		s.communicates, s.hasPostings = true, true
	case model.IsendComplete, model.RequestCancelled, model.CollectiveRequest:
		s.communicates = true
	case model.Send, model.Recv, model.Isend, model.Irecv:
		s.communicates = true
		s.lacksComm = s.lacksComm || e.Message().Comm == 0
	case model.Collective, model.CollectiveEnd, model.CollectiveComplete:
		if s.collectives == nil {
			s.collectives = map[model.Ref[model.Comm]]bool{}
		}
		c := e.Collective()
		s.collectives[c.Comm], s.operations[c.Op] = true, true
		s.lacksComm = s.lacksComm || c.Comm == 0
	}
}

// visit shows each event to a function, several locations at the same time.
func visit(ctx context.Context, source model.Source, options flow.Options, start func(*model.Definitions) error, take func(*model.Event)) error {
	options.Progress = nil
	_, err := lower.Copy(ctx, &consume.ByLocation{
		Takes: consume.Everything(),
		Start: func(defs *model.Definitions, _ *model.Ledger) error { return start(defs) },
		Writer: func(location) model.Writer {
			return consume.Writer(func(b *model.Batch) error {
				for i := range b.Events {
					take(&b.Events[i])
				}
				return nil
			})
		},
	}, source, options)
	return err
}

func firstPass(ctx context.Context, source model.Source, options flow.Options) (*findings, error) {
	var defs *model.Definitions
	var all flow.PerLocation[seen]
	var calls replaying.Calls
	start := func(cut *model.Definitions) error {
		defs, all, calls = cut, flow.NewPerLocation[seen](cut), replaying.CallsOf(cut)
		if topology.World(cut, model.ParadigmMPI) == 0 {
			return refusef("it has no MPI ranks")
		}
		return nil
	}
	if err := visit(ctx, source, options, start, func(e *model.Event) { all.At(e.Location).take(calls, e) }); err != nil {
		return nil, err
	}
	f := &findings{uncut: source.Definitions(), cut: defs, topology: topology.New(defs), seen: all}
	f.uncutTopology = topology.New(f.uncut)
	f.sumUp()
	hasCalls := slices.ContainsFunc(calls, func(c replaying.Call) bool { return c != replaying.NotMPI })
	if len(f.ranks) == 0 || !hasCalls && !f.communicates {
		return nil, refusef("it has no MPI calls, messages or collectives")
	}
	f.mayHideRequests = slices.ContainsFunc(calls, func(c replaying.Call) bool {
		return c.Starts() || c == replaying.Irecv || c == replaying.Sendrecv || c == replaying.Bsend
	})
	for _, region := range defs.Regions.All() {
		f.hasTimers = f.hasTimers || strings.HasPrefix(defs.Text(region.Name), "TRACER_")
	}
	return f, f.findCounting(ctx, source, options)
}

func (f *findings) sumUp() {
	defs, all := f.cut, f.seen
	f.isRank, f.isShared = make([]bool, len(all)), make([]bool, len(all))
	hasEvents, isAwaited := make([]bool, len(all)), make([]bool, len(all)) // by main thread
	used := map[model.Ref[model.Comm]]bool{}
	for loc := range defs.Locations.All() {
		s, main := all.At(loc), f.topology.Main(loc)
		for comm := range s.collectives {
			used[comm] = true
			s.communicates = s.communicates || f.isOfMPI(comm)
		}
		for op, isSeen := range s.operations {
			f.operations[op] = f.operations[op] || isSeen
		}
		f.communicates = f.communicates || s.communicates
		f.isShared[main] = f.isShared[main] || s.communicates && loc != main
		f.hasPostings, f.lacksComm = f.hasPostings || s.hasPostings, f.lacksComm || s.lacksComm
		hasEvents[main] = hasEvents[main] || s.hasEvents
	}
	for comm := range used {
		for _, loc := range defs.Groups.At(defs.Comms.At(comm).Group).Locations {
			isAwaited[f.topology.Main(loc)] = true
		}
	}
	for _, p := range f.topology.Processes {
		// A rank that was not recorded would take with it every collective that it is a member of.
		main := p.Locations[0]
		if !p.IsMPI || !hasEvents[main] && isAwaited[main] {
			continue
		}
		f.ranks = append(f.ranks, main)
		for _, loc := range p.Locations {
			f.isRank[loc] = true
		}
	}
}

// isOfMPI holds for a communicator that was added after the first pass, too.
func (f *findings) isOfMPI(comm model.Ref[model.Comm]) bool {
	return int(comm) > f.cut.Comms.Len() || !isForeign(f.cut.Groups.At(f.cut.Comms.At(comm).Group))
}

// isForeign reports whether a group is one of threads, devices or another paradigm's ranks.
func isForeign(group *model.Group) bool {
	return group.Type >= model.GroupWorld && group.Paradigm != model.ParadigmMPI && group.Paradigm != model.ParadigmUnknown
}

// findCounting asks the records if the creator does not tell. It reads the whole trace, so that
// every cut gets the same answer.
func (f *findings) findCounting(ctx context.Context, source model.Source, options flow.Options) error {
	var isKnown bool
	f.counting, isKnown = replaying.CountingOf(&f.uncut.Header)
	if isKnown || !slices.Contains(f.operations[:], true) {
		return nil
	}
	var mutex sync.Mutex
	// Damage that the cut keeps is met by the run proper.
	options.Tables, options.Salvage = nil, true
	return visit(ctx, source, options, func(*model.Definitions) error { return nil }, func(e *model.Event) {
		if e.Kind == model.Collective || e.Kind == model.CollectiveEnd || e.Kind == model.CollectiveComplete {
			mutex.Lock()
			defer mutex.Unlock()
			f.counting = max(f.counting, replaying.CountingShown(f.uncut, f.uncutTopology, e))
		}
	})
}

// helpers returns the threads that go, but whose messages and collectives stay.
func (f *findings) helpers() []location {
	var threads []location
	for _, loc := range f.topology.Locations() {
		if f.seen.At(loc).communicates && f.isRank[loc] && f.topology.Thread(loc) > 0 {
			threads = append(threads, loc)
		}
	}
	return threads
}
