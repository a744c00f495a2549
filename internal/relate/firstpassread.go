package relate

import (
	"context"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// readStream reads one stream under the guess that most traces never need.
func (p *FirstPass) readStream(index int) error {
	s := &p.streams[index]
	for _, loc := range s.owned {
		p.locations[loc] = &passedLocation{reading: new(reading)}
		if len(s.group.streams) > 1 {
			p.locations[loc].open = new(Pending[Key, struct{}])
		}
	}
	if len(s.owned) == 0 {
		return nil
	}
	reader := p.open(index, 512)
	var last uint64
	err := p.drain(Steady(reader, &p.unread), func(events []model.Event) {
		for i := range events {
			if e := &events[i]; !e.Kind.IsDerived() && int(p.streamOf[e.Location]) == index {
				p.take(p.locations[e.Location], e)
				last = e.Time
			}
		}
	})
	for _, loc := range s.owned {
		l := p.locations[loc]
		l.finish()
		l.open, l.isCutShort = nil, reader.IsDamaged
		if l.isCutShort && !l.hasEnded {
			l.last = max(l.last, last)
		}
	}
	return err
}

func (p *FirstPass) take(l *passedLocation, e *model.Event) {
	l.last = max(l.last, e.Time)
	switch e.Kind {
	case model.Enter:
		l.enter(e.Call().Region, e.Time)
		return
	case model.Leave:
		l.leave(e.Call().Region, e.Time)
		return
	case model.Collective, model.FileOperation:
		l.last = max(l.last, End(e))
	case model.ThreadBegin, model.ProgramBegin, model.ThreadEnd:
		l.hasEnded = e.Kind == model.ThreadEnd
	case model.ProgramEnd:
		l.hasEnded, l.hasProgramEnd, l.programEnd = true, true, e.Time
	}
	l.take(e)
	if l.open == nil {
		return
	}
	switch part := OperationPart(e.Kind); {
	case part == nil || !part.handedOver || l.endsForOthers:
	case part.Step == Starts:
		key := part.Key(p.Topology, e)
		l.open.End(key, e.Location)
		l.open.Begin(key, e.Location, struct{}{})
	case part.Step == Ends:
		_, isOwn := l.open.End(part.Key(p.Topology, e), e.Location)
		l.endsForOthers = !isOwn
	}
}

// readGroup reads the streams, and if a leave or a task is left over, reads them once more: under
// every guess, and in time order so that a task can move between threads.
func (p *FirstPass) readGroup(g *streamGroup) error {
	if err := p.inParallel(g.streams, func(s *passedStream) error { return s.read() }); err != nil {
		return err
	}
	readings := map[topology.Loc]*[guesses]reading{}
	var readers []model.Reader
	for _, index := range g.streams {
		isDoubtful := false
		for _, loc := range p.streams[index].owned {
			if l := p.locations[loc]; l.strays > 0 || l.hasAbandoned {
				readings[loc] = &[guesses]reading{{guess: allStray}, {guess: mixed}, {guess: allRenamed}}
				isDoubtful = true
			}
		}
		if isDoubtful {
			readers = append(readers, Steady(p.open(index, 64), &p.unread))
		}
	}
	if err := p.readInOrder(scratch.Merge(readers, 512), readings); err != nil {
		return err
	}
	for loc, all := range readings {
		for i := range all {
			all[i].finish()
		}
		chosen := *best(all, p.locations[loc].isCutShort)
		p.locations[loc].reading = &chosen
	}
	return nil
}

func (p *FirstPass) readInOrder(reader model.Reader, readings map[topology.Loc]*[guesses]reading) error {
	type processTask struct {
		main topology.Loc
		Task
	}
	ranOn := map[processTask]*[guesses]reading{}
	return p.drain(reader, func(events []model.Event) {
		for i := range events {
			e := &events[i]
			all := readings[e.Location]
			if all == nil {
				continue
			}
			for guess := range all {
				all[guess].take(e)
			}
			task := processTask{p.Topology.Main(e.Location), all[0].Running}
			switch {
			case task.Task == Task{}:
			case all[0].isOver:
				if ranOn[task] == all {
					delete(ranOn, task)
				}
			case IsSwitch(e.Kind):
				if before := ranOn[task]; before != nil && before != all {
					for guess := range all {
						all[guess].adopt(&before[guess], e.Time)
					}
				}
				ranOn[task] = all
			}
		}
	})
}

func (p *FirstPass) open(stream, events int) *fault.SalvagedReader {
	options := model.ReadOptions{Events: events, Buffer: 128 * events, Workers: 1, Ledger: &p.unread, Progress: func(int64) {}}
	return fault.OpenSalvaged(p.source, stream, options)
}

func (p *FirstPass) drain(reader model.Reader, take func([]model.Event)) error {
	defer reader.Close()
	return scratch.Drain(reader, func(b *model.Batch) error {
		take(b.Events)
		return context.Cause(p.ctx)
	})
}
