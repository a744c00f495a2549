package otf

import "slices"

const (
	// maxDepth is how many open calls of a process are remembered, so that a trace that never
	// leaves its functions is read in flat memory.
	maxDepth = 1 << 20
	// maxOverlap is how far out a Leave may reach, and maxOpen how many collective operations
	// may wait for their end.
	maxOverlap = 64
	maxOpen    = 4096
)

// push appends to a list that forgets its older half when it is full.
func push[T any](open []T, item T, limit int) []T {
	if len(open) == limit {
		open = slices.Delete(open, 0, limit/2)
	}
	return append(open, item)
}

// callStack lists the open calls, which a Leave without a function refers to.
type callStack []regionRef

func (s *callStack) enter(region regionRef) { *s = push(*s, region, maxDepth) }

// innermost returns 0 if no call is open.
func (s callStack) innermost() regionRef {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)-1]
}

func (s *callStack) leave(region regionRef) {
	open := *s
	for i := len(open) - 1; i >= max(len(open)-maxOverlap, 0); i-- {
		if open[i] == region {
			for ; i < len(open)-1; i++ {
				open[i] = open[i+1]
			}
			*s = open[:len(open)-1]
			return
		}
	}
}
