package relate

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// MaxDepth bounds the memory of a location that never leaves its calls.
const MaxDepth = 1 << 20

// ErrTooDeep is the error for a location that passes MaxDepth.
var ErrTooDeep = fmt.Errorf("calls nest deeper than the limit of %d", MaxDepth)

// Region refers to a region.
type Region = model.Ref[model.Region]

// Frame is an open call, with whatever its user keeps about it.
type Frame[T any] struct {
	Value  T
	Region Region
}

// Stack holds the open calls of one task, the outermost first. The zero value is empty.
type Stack[T any] struct {
	Frames []Frame[T] // only the methods add and remove frames
	// index spares a leave that names no open call the search of a deep stack. It is made by the
	// first such leave, so that sound traces do not pay for it.
	index *regionIndex
}

// regionIndex counts the regions of a stack as it was when last asked.
type regionIndex struct {
	counts  map[Region]int
	counted []Region
	intact  int // so many frames have not changed since
}

// Regions is a stack that keeps nothing but the regions.
type Regions = Stack[struct{}]

// Depth returns the number of open calls.
func (s *Stack[T]) Depth() int { return len(s.Frames) }

// Enter opens a call. The caller checks the depth against MaxDepth, where its input could pass it.
func (s *Stack[T]) Enter(region Region, value T) {
	*s.Push(region) = value
}

// Push is Enter, but returns the new call's value for filling in place, which is much faster than copying a frame.
func (s *Stack[T]) Push(region Region) *T {
	s.Frames = append(s.Frames, Frame[T]{})
	frame := &s.Frames[len(s.Frames)-1]
	frame.Region = region
	return &frame.Value
}

// Region returns the region of the call that has so many others inside it, or 0 if there is none.
func (s *Stack[T]) Region(inside int) Region {
	if i := len(s.Frames) - 1 - inside; i >= 0 {
		return s.Frames[i].Region
	}
	return 0
}

// IsInnermost reports whether the innermost open call is one of the region.
func (s *Stack[T]) IsInnermost(region Region) bool {
	n := len(s.Frames)
	return n > 0 && s.Frames[n-1].Region == region
}

// Pop ends the innermost call, which must exist.
func (s *Stack[T]) Pop() Frame[T] {
	top := len(s.Frames) - 1
	frame := s.Frames[top]
	s.Truncate(top)
	return frame
}

// Truncate ends the calls from a depth on.
func (s *Stack[T]) Truncate(depth int) {
	s.Frames = s.Frames[:depth]
	if s.index != nil {
		s.index.intact = min(s.index.intact, depth)
	}
}

// Find returns the depth of the call that a leave of the region ends, or -1: the latest open call
// of that region. A leave without a region ends the innermost call.
func (s *Stack[T]) Find(region Region) int {
	const searchedUnindexed = 32
	depth := len(s.Frames) - 1
	if region == 0 {
		return depth
	}
	for ; depth >= 0 && s.Frames[depth].Region != region; depth-- {
		if len(s.Frames)-depth == searchedUnindexed && !s.has(region) {
			return -1
		}
	}
	return depth
}

// Remove ends the call at a depth. The calls inside it stay open.
func (s *Stack[T]) Remove(depth int) Frame[T] {
	frame := s.Frames[depth]
	s.Frames = slices.Delete(s.Frames, depth, depth+1)
	if s.index != nil {
		s.index.intact = min(s.index.intact, depth)
	}
	return frame
}

// Leave ends the call that [Stack.Find] gives, if there is one.
func (s *Stack[T]) Leave(region Region) (frame Frame[T], found bool) {
	if s.IsInnermost(region) {
		return s.Pop(), true
	}
	if depth := s.Find(region); depth >= 0 {
		return s.Remove(depth), true
	}
	return frame, false
}

// LeaveCall is [Stack.Leave] for a sink that asks for [model.CallsPaired] or more.
func (s *Stack[T]) LeaveCall(leave *model.CallArgs) (frame Frame[T], found bool) {
	if leave.Passes == 0 && s.IsInnermost(leave.Region) {
		return s.Pop(), true
	}
	if depth := s.findPast(leave.Region, leave.Passes); depth >= 0 {
		return s.Remove(depth), true
	}
	return frame, false
}

// findPast is Find, but passes over so many calls of the region, as far as there are earlier ones.
func (s *Stack[T]) findPast(region Region, passes uint32) int {
	found := s.Find(region)
	for depth := found - 1; depth >= 0 && passes > 0; depth-- {
		if s.Frames[depth].Region == region {
			found = depth
			passes--
		}
	}
	return found
}

func (s *Stack[T]) has(region Region) bool {
	if s.index == nil {
		s.index = &regionIndex{counts: map[Region]int{}}
	}
	x := s.index
	for _, stale := range x.counted[x.intact:] {
		x.counts[stale]--
	}
	x.counted = x.counted[:x.intact]
	for _, fresh := range s.Frames[x.intact:] {
		x.counts[fresh.Region]++
		x.counted = append(x.counted, fresh.Region)
	}
	x.intact = len(s.Frames)
	return x.counts[region] > 0
}
