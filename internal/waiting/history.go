package waiting

import (
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
)

// history is what a location has done of late, in bounded memory: the older, the coarser. Its last
// few hundred calls between messages are kept in detail, or fewer above 4,000 locations.
type history struct {
	now    uint64        // the spans reach up to here
	spans  []span        // in the order of their ends
	fresh  int           // spans[fresh:] have come since the location last communicated
	folded int           // how many spans the last compaction left
	delays []delay       // in the order in which they were found
	owner  relate.Region // what its time counts for from now on
	met    uint64        // when it last was in a collective operation with all of its members

	hasBegun, communicates bool
}

// span says that so many ticks between start and end went to a region.
type span struct {
	start, end, ticks uint64
	region            relate.Region
}

// delay is the share that one cause has in a wait. Its span has the region of the waiting call.
type delay struct {
	span
	awaited topology.Loc
	origin  Origin
}

// within returns the ticks that lie between two times, taking them to be spread evenly.
func (s *span) within(from, to uint64) float64 {
	if from <= s.start && s.end <= to {
		return float64(s.ticks)
	}
	from, to = max(from, s.start), min(to, s.end)
	if to <= from {
		return 0
	}
	return float64(s.ticks) * float64(to-from) / float64(s.end-s.start)
}

// record adds the time that a location has spent before a step.
func (b *blame) record(h *history, times []spent, s *step) {
	if !h.hasBegun {
		h.now, h.hasBegun = times[0].end, true
	}
	switch n := len(h.spans); {
	case h.now <= b.floor:
		h.spans, h.fresh, h.folded = h.spans[:0], 0, 0
	case n >= max(b.mostSpans, 2*h.folded):
		b.compact(h)
	}
	spans, now := h.spans, h.now
	for _, t := range times {
		if t.end > now {
			spans = append(spans, span{now, t.end, t.end - now, t.region})
			now = t.end
		}
	}
	h.spans, h.now, h.owner = spans, now, s.owner
	h.communicates = h.communicates || !s.isPlain
	// Comparisons begin and end where a location communicates, or at any time if it never does.
	if !s.isPlain || !h.communicates {
		h.fresh = len(spans)
	}
}

// compact makes room, if it can without making any comparison less exact.
func (b *blame) compact(h *history) {
	n := len(h.spans)
	switch {
	case h.spans[n/2].end <= b.floor:
		kept := slices.DeleteFunc(h.spans, func(s span) bool { return s.end <= b.floor })
		h.spans, h.fresh = kept, max(h.fresh-(n-len(kept)), 0)
	case h.fresh <= n/2:
		h.spans = h.spans[:h.fresh+b.fold(h.spans[h.fresh:])]
	default:
		left := b.fold(h.spans[:n/2])
		h.spans, h.fresh = slices.Delete(h.spans, left, n/2), h.fresh-(n/2-left)
	}
	h.folded = len(h.spans)
}

// fold sums spans by region in place, and returns how many that leaves.
func (b *blame) fold(spans []span) int {
	start, end := spans[0].start, spans[len(spans)-1].end
	for i := range spans {
		b.excess.add(spans[i].region, float64(spans[i].ticks))
	}
	n := 0
	b.excess.drain(func(region relate.Region, ticks float64) {
		spans[n] = span{start, end, uint64(ticks), region}
		n++
	})
	return n
}

// remember adds a delay. For room, it forgets those that are over, or else the shorter of the older ones.
func (b *blame) remember(h *history, d delay) {
	n := len(h.delays)
	if n > 0 && h.delays[n-1].end <= b.floor {
		h.delays = h.delays[:0]
	} else if n >= b.mostSpans/2 {
		var sum uint64
		for _, old := range h.delays[:n/2] {
			sum += old.ticks
		}
		kept := slices.DeleteFunc(h.delays[:n/2], func(old delay) bool { return old.ticks <= sum/uint64(n/2) || old.end <= b.floor })
		h.delays = slices.Delete(h.delays, len(kept), n/2)
	}
	h.delays = append(h.delays, d)
}

// lastWaitFor returns when the location last stopped waiting for another, between two times, or else from.
func (h *history) lastWaitFor(other topology.Loc, from, to uint64) uint64 {
	for i := len(h.delays) - 1; i >= 0 && h.delays[i].end > from; i-- {
		if d := &h.delays[i]; d.awaited == other && d.end <= to {
			return d.end
		}
	}
	return from
}

// sums adds ticks up by region. Emptying it costs only as much as was added.
type sums struct {
	ticks   []float64 // by region
	isUsed  []bool
	regions []relate.Region
}

func (s *sums) add(region relate.Region, ticks float64) {
	if !s.isUsed[region] {
		s.isUsed[region] = true
		s.regions = append(s.regions, region)
	}
	s.ticks[region] += ticks
}

func (s *sums) drain(take func(relate.Region, float64)) {
	for _, region := range s.regions {
		take(region, s.ticks[region])
		s.ticks[region], s.isUsed[region] = 0, false
	}
	s.regions = s.regions[:0]
}
