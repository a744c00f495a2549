package skew

import (
	"cmp"
	"slices"
)

// bounds is what a graph says about the offsets, within each group and counted from its first rank.
type bounds struct {
	groups  [][]int32
	groupOf []int // by rank
	// out and in have the edges within the groups, and all has every edge by its receiver.
	out, in, all   arcs
	latency        int64
	hasCollectives bool
	// By rank: the likeliest offset, and how far the right one may be from it.
	likely, doubts []int64
}

func (g *graph) bounds(c clocks) *bounds {
	out, all := g.arcs(c, func(*edge) bool { return true })
	b := &bounds{groups: groups(out, all), groupOf: make([]int, len(c)), all: all}
	// The offsets with which no edge is faster than the latency lie between -below and above.
	below := slices.Repeat([]int64{unreached}, len(c))
	for i, group := range b.groups {
		below[group[0]] = 0
		for _, rank := range group {
			b.groupOf[rank] = i
		}
	}
	b.out, b.in = g.arcs(c, func(e *edge) bool { return b.groupOf[e.from] == b.groupOf[e.to] })
	b.latency, b.hasCollectives = b.out.latency()
	above := slices.Clone(below)
	b.out.relax(below, b.latency)
	b.in.relax(above, b.latency)
	for rank := range c {
		b.likely = append(b.likely, (above[rank]-below[rank])/2)
		b.doubts = append(b.doubts, (above[rank]+below[rank])/2)
	}
	b.leaveTogether()
	return b
}

// leaveTogether corrects the processes that are always early at collectives. They are loosely bound
// on one side, and the middle is too late for them. At least once, each will have left as promptly
// as the last to come.
func (b *bounds) leaveTogether() {
	middle := slices.Clone(b.likely)
	for rank, list := range b.in {
		lateness := int64(unreached)
		for _, from := range list {
			if from.usual >= 0 {
				lateness = min(lateness, from.slack+middle[rank]-middle[from.peer]-from.usual)
				b.doubts[rank], b.doubts[from.peer] = 0, 0
			}
		}
		if lateness != unreached {
			b.likely[rank] -= max(lateness, 0)
		}
	}
}

// median returns the rank with the middle value, and of two the lower.
func median[T cmp.Ordered](ranks []int32, value func(rank int32) T) int32 {
	sorted := slices.SortedStableFunc(slices.Values(ranks), func(a, b int32) int { return cmp.Compare(value(a), value(b)) })
	return min(sorted[(len(sorted)-1)/2], sorted[len(sorted)/2])
}

// settle gives the clocks the offsets that the bounds call for, and leaves as many as it can as
// they were recorded.
func (s *solver) settle(b *bounds, c clocks) {
	// relax lowers values, and a receiver has to be raised, so they are negated.
	negated, bases := make([]int64, len(c)), make([]int64, len(b.groups))
	for i, group := range b.groups {
		stays := median(group, func(rank int32) int64 { return b.likely[rank] - s.recorded[rank].offset })
		base, isSound := s.recorded[stays].offset-b.likely[stays], s.isSound(b, group, c)
		for _, rank := range group {
			offset, recorded := base+b.likely[rank], s.recorded[rank].offset
			doubt := max(b.latency/4, 0) + b.doubts[rank]
			if isSound || max(offset-recorded, recorded-offset) <= doubt {
				offset = recorded
			}
			negated[rank] = s.recorded[stays].offset - offset
		}
		bases[i] = s.recorded[stays].offset
		if isSound {
			for _, rank := range group {
				b.out[rank] = nil
			}
		}
	}
	b.out.relax(negated, min(b.latency, b.latency/2))
	for i, group := range b.groups {
		for _, rank := range group {
			c[rank].offset = bases[i] - negated[rank]
		}
		s.follow(b, group, c)
	}
}

// isSound reports whether the clocks of a group agree as they were recorded.
func (s *solver) isSound(b *bounds, group []int32, c clocks) bool {
	return !slices.ContainsFunc(group, func(rank int32) bool {
		isEarly := func(from arc) bool { return from.slack+s.recorded[rank].offset-s.recorded[from.peer].offset < 0 }
		return c[rank].drift != 0 || slices.ContainsFunc(b.in[rank], isEarly)
	})
}

// follow moves a group that only receives from the earlier ones, if that is needed: until its fastest
// message takes the usual time.
func (s *solver) follow(b *bounds, group []int32, c clocks) {
	fastest, gap := int64(unreached), int64(unreached)
	for _, rank := range group {
		for _, from := range b.all[rank] {
			if b.groupOf[from.peer] != b.groupOf[rank] {
				fastest = min(fastest, from.slack+c[rank].offset-c[from.peer].offset)
				gap = min(gap, c.at(rank, s.lives[rank][0])-c.at(from.peer, s.lives[from.peer][1]))
			}
		}
	}
	if fastest == unreached || fastest >= 0 && gap <= s.longGap {
		return
	}
	for _, rank := range group {
		c[rank].offset += max(b.latency, 0) - fastest
	}
	s.oneWay += len(group)
}
