package topology

// Sets joins numbered things, such as the streams that share a location, into disjoint sets.
// It holds each element's parent, and the root of a set is its smallest element.
type Sets []int

// NewSets returns n sets of one element each.
func NewSets(n int) Sets {
	s := make(Sets, n)
	for i := range s {
		s[i] = i
	}
	return s
}

// Find returns the root of an element's set.
func (s Sets) Find(i int) int {
	for ; s[i] != i; i = s[i] {
		s[i] = s[s[i]]
	}
	return i
}

// Join unites the sets of two elements.
func (s Sets) Join(a, b int) {
	a, b = s.Find(a), s.Find(b)
	s[max(a, b)] = min(a, b)
}
