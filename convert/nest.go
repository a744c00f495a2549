package convert

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// maxDepth bounds the memory of a location that never leaves its calls.
const maxDepth = 1 << 20

var errTooDeep = fmt.Errorf("calls nest deeper than the limit of %d", maxDepth)

const closedAtEnd = "added to close a call that was still open at the end"

// callStack holds the open calls of one location.
type callStack struct {
	open      []model.Ref[model.Region]
	busyUntil uint64                          // the end of the last record that has a duration
	early     map[model.Ref[model.Region]]int // calls that were closed before their own Leave
	// counts says how often each region is open, up to the depth counted. It is only kept up
	// when a Leave does not fit, and spares such a Leave the search of a deep stack.
	counts  map[model.Ref[model.Region]]int
	counted []model.Ref[model.Region]
	intact  int // open[:intact] has not changed since it was counted
}

// nestCalls makes every Leave name the innermost open call, and closes the calls left open.
// Each Enter stays one call: one that outlasts its caller ends with it.
func nestCalls(defs *model.Definitions) *Table {
	stacks := newPerLocation[callStack](defs)
	t := &Table{Concurrent: true}
	t.On[model.Enter] = func(r *Record) error {
		s := stacks.at(r.Event.Location)
		if s.open = append(s.open, r.Event.Call().Region); len(s.open) > maxDepth {
			return errTooDeep
		}
		return nil
	}
	t.On[model.Leave] = func(r *Record) error {
		s := stacks.at(r.Event.Location)
		if n := len(s.open); n > 0 && s.open[n-1] == r.Event.Call().Region {
			s.pop()
		} else {
			s.mend(r)
		}
		return nil
	}
	t.On[model.Collective] = func(r *Record) error {
		s := stacks.at(r.Event.Location)
		s.busyUntil = max(s.busyUntil, r.Event.Time+r.Event.Collective().Duration)
		return nil
	}
	t.Finish = func(r *Record) error {
		for _, loc := range r.Locations() {
			for s := stacks[loc]; s != nil && len(s.open) > 0; {
				r.Schedule(call(model.Leave, loc, max(r.Event.Time, s.busyUntil), s.pop()))
				r.note(model.Repaired, model.Leave, closedAtEnd)
			}
			stacks[loc] = nil
		}
		return nil
	}
	return t
}

func (s *callStack) pop() model.Ref[model.Region] {
	top := len(s.open) - 1
	region := s.open[top]
	s.open, s.intact = s.open[:top], min(s.intact, top)
	return region
}

func (s *callStack) isOpen(region model.Ref[model.Region]) bool {
	if s.counts == nil {
		s.counts, s.early = map[model.Ref[model.Region]]int{}, map[model.Ref[model.Region]]int{}
	}
	for _, stale := range s.counted[s.intact:] {
		s.counts[stale]--
	}
	for _, fresh := range s.open[s.intact:] {
		s.counts[fresh]++
	}
	s.counted, s.intact = append(s.counted[:s.intact], s.open[s.intact:]...), len(s.open)
	return s.counts[region] > 0
}

// mend handles a Leave that does not name the innermost call.
func (s *callStack) mend(r *Record) {
	e := r.Event
	region := e.Call().Region
	isOpen := s.isOpen(region)
	switch {
	case region == 0 && len(s.open) > 0:
		e.Call().Region = s.pop()
	case s.early[region] > 0:
		s.early[region]--
		r.remove(model.Dropped, "its call outlasted its caller, and was ended with it")
	case !isOpen:
		r.remove(model.Dropped, "its call was never entered")
	default:
		for inner := s.pop(); inner != region; inner = s.pop() {
			s.early[inner]++
			r.Insert(call(model.Leave, e.Location, e.Time, inner))
			r.note(model.Repaired, model.Leave, "added to end a call together with its caller")
		}
	}
}

// closeCalls ends the calls that are open at the end of a location, and changes nothing else.
func closeCalls(defs *model.Definitions) *Table {
	// Each entry is the event that would end an open call.
	stacks := newPerLocation[[]model.Event](defs)
	t := &Table{Concurrent: true}
	for enter, leave := range map[model.Kind]model.Kind{model.Enter: model.Leave, model.ContextEnter: model.ContextLeave} {
		subject := &leave.Fields()[0]
		t.On[enter] = func(r *Record) error {
			closer, stack := model.Event{Kind: leave, Location: r.Event.Location}, stacks.at(r.Event.Location)
			subject.Set(&closer, subject.Get(r.Event).Bits)
			if *stack = append(*stack, closer); len(*stack) > maxDepth {
				return errTooDeep
			}
			return nil
		}
		t.On[leave] = func(r *Record) error {
			// Calls that overlap end close to the top; any other Leave ends the innermost.
			stack := stacks.at(r.Event.Location)
			left := len(*stack) - 1
			for i := left; i >= max(len(*stack)-64, 0); i-- {
				if subject.Get(&(*stack)[i]) == subject.Get(r.Event) {
					left = i
					break
				}
			}
			if left >= 0 {
				*stack = slices.Delete(*stack, left, left+1)
			}
			return nil
		}
	}
	t.Finish = func(r *Record) error {
		for _, loc := range r.Locations() {
			for _, closer := range slices.Backward(*stacks.at(loc)) {
				closer.Time = r.Event.Time
				r.Insert(closer)
				r.note(model.Repaired, closer.Kind, closedAtEnd)
			}
			stacks[loc] = nil
		}
		return nil
	}
	return t
}
