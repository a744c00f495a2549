package vtf3

// callStack holds the open calls of one CPU. The zero element is no state.
type callStack[T comparable] []T

// at returns the call that has this many others inside it.
func (s callStack[T]) at(inside int) (call T) {
	if inside < len(s) {
		return s[len(s)-1-inside]
	}
	return call
}

func (s *callStack[T]) pop() {
	if n := len(*s); n > 0 {
		*s = (*s)[:n-1]
	}
}

// flatReach is how many open calls a flat exchange can return through.
const flatReach = 1024

// leftBy returns how many calls a flat exchange to target leaves. A state that is not open is
// entered instead, and the result is -1.
func (s callStack[T]) leftBy(target T) int {
	var none T
	if target == none {
		return len(s)
	}
	for inside := range min(len(s), flatReach) {
		if s.at(inside) == target {
			return inside
		}
	}
	return -1
}
