package relate

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// FirstPass answers the questions about a trace that cannot be answered as its events go by, such
// as whether a leave ever comes. It opens a stream again only when asked about it, so that sound
// traces do not pay. It passes over damage. Its methods may be called at the same time.
type FirstPass struct {
	Topology *topology.Topology

	ctx       context.Context
	source    model.Source
	jobs      int
	unread    model.Ledger // the run proper reports what the decoder meets
	streams   []passedStream
	streamOf  []int32 // by location; -1 if it has no events
	traceOf   map[topology.Loc]int
	locations []*passedLocation
	ends      func() (map[int]uint64, error) // by the trace, in a merge
}

type passedStream struct {
	owned []topology.Loc
	group *streamGroup
	read  func() error // once
}

// streamGroup is the streams that hold the threads of the same processes.
type streamGroup struct {
	streams []int
	read    func() error // once
}

type passedLocation struct {
	*reading
	last       uint64 // when its last event is over
	programEnd uint64
	// hasEnded says that the end of its thread or program is recorded, and isCutShort that its file is damaged.
	hasEnded, hasProgramEnd, isCutShort bool
	open                                *Pending[Key, struct{}] // nil if no other stream could end them
	endsForOthers                       bool
}

// NewFirstPass reads nothing yet. With 0 jobs it uses all processors.
func NewFirstPass(ctx context.Context, source model.Source, jobs int) *FirstPass {
	defs, streams := source.Definitions(), source.Streams()
	p := &FirstPass{
		Topology: topology.New(defs), ctx: ctx, source: source, jobs: cmp.Or(max(jobs, 0), runtime.GOMAXPROCS(0)),
		streams: make([]passedStream, len(streams)), streamOf: slices.Repeat([]int32{-1}, defs.Locations.Len()+1),
		locations: make([]*passedLocation, defs.Locations.Len()+1), traceOf: provenance.Of(defs).Traces,
	}
	p.ends = sync.OnceValues(p.findEnds)
	for i, stream := range streams {
		p.streams[i].read = sync.OnceValue(func() error { return p.readStream(i) })
		for _, loc := range stream.Locations {
			if p.streamOf[loc] < 0 {
				p.streamOf[loc] = int32(i)
				p.streams[i].owned = append(p.streams[i].owned, loc)
			}
		}
	}
	p.groupStreams()
	return p
}

func (p *FirstPass) groupStreams() {
	sets := topology.NewSets(len(p.streams))
	for _, process := range p.Topology.Processes {
		first := int32(-1)
		for _, loc := range process.Locations {
			switch stream := p.streamOf[loc]; {
			case stream < 0:
			case first < 0:
				first = stream
			default:
				sets.Join(int(first), int(stream))
			}
		}
	}
	for i := range p.streams {
		g := p.streams[sets.Find(i)].group
		if g == nil {
			g = new(streamGroup)
			g.read = sync.OnceValue(func() error { return p.readGroup(g) })
		}
		g.streams = append(g.streams, i)
		p.streams[i].group = g
	}
}

// Prepare reads, in parallel, what the questions about these locations take.
func (p *FirstPass) Prepare(locations []topology.Loc) error {
	var streams []int
	groups := map[*streamGroup]bool{}
	for _, loc := range locations {
		if g := p.groupOf(loc); g != nil && !groups[g] {
			groups[g] = true
			streams = append(streams, g.streams...)
		}
	}
	if err := p.inParallel(streams, func(s *passedStream) error { return s.read() }); err != nil {
		return err
	}
	return p.inParallel(streams, func(s *passedStream) error { return s.group.read() })
}

func (p *FirstPass) inParallel(streams []int, do func(*passedStream) error) error {
	var work errgroup.Group
	work.SetLimit(p.jobs)
	for _, i := range streams {
		work.Go(func() error { return do(&p.streams[i]) })
	}
	return work.Wait()
}

func (p *FirstPass) groupOf(loc topology.Loc) *streamGroup {
	if int(loc) >= len(p.streamOf) || p.streamOf[loc] < 0 {
		return nil
	}
	return p.streams[p.streamOf[loc]].group
}

// IsDivided reports whether other streams than that of the location have threads of its processes.
func (p *FirstPass) IsDivided(loc topology.Loc) bool {
	g := p.groupOf(loc)
	return g != nil && len(g.streams) > 1
}

// location returns what is known of a location once its group has been read.
func (p *FirstPass) location(loc topology.Loc) (*passedLocation, error) {
	g := p.groupOf(loc)
	if g == nil {
		return &passedLocation{reading: new(reading)}, nil
	}
	if err := g.read(); err != nil {
		return nil, err
	}
	return p.locations[loc], nil
}

// Verdicts returns the faults among the calls of a location, in the order of their events.
func (p *FirstPass) Verdicts(loc topology.Loc) ([]Verdict, error) {
	l, err := p.location(loc)
	if err != nil {
		return nil, err
	}
	if l.isTooDeep {
		return nil, ErrTooDeep
	}
	return l.verdicts, nil
}

// EndsForOthers reports whether a location completes an operation that a thread in another stream may have begun.
func (p *FirstPass) EndsForOthers(loc topology.Loc) (bool, error) {
	l, err := p.location(loc)
	return err == nil && l.endsForOthers, err
}

// endOf returns when the calls end that are still open after a location's last event: at the
// recorded end of its thread or program, or else where its file is damaged, or else with the trace.
func (p *FirstPass) endOf(loc topology.Loc, l *passedLocation) (uint64, error) {
	if l.hasEnded {
		return l.last, nil
	}
	if rank := p.Topology.Rank(loc); rank >= 0 {
		for _, thread := range p.Topology.Processes[rank].Locations {
			if other := p.locations[thread]; other != nil && other.hasProgramEnd {
				return max(l.last, other.programEnd), nil
			}
		}
	}
	if l.isCutShort {
		return l.last, nil
	}
	ends, err := p.ends()
	return max(l.last, ends[p.traceOf[loc]]), err
}

func (p *FirstPass) findEnds() (map[int]uint64, error) {
	all := make([]int, len(p.streams))
	for i := range all {
		all[i] = i
	}
	if err := p.inParallel(all, func(s *passedStream) error { return s.read() }); err != nil {
		return nil, err
	}
	ends := map[int]uint64{}
	for loc, l := range p.locations {
		// A time that has wrapped around below zero is not the end of anything else.
		if l != nil && l.last <= math.MaxInt64 {
			trace := p.traceOf[topology.Loc(loc)]
			ends[trace] = max(ends[trace], l.last)
		}
	}
	return ends, nil
}
