package skew

import (
	"context"
	"math"
	"slices"
)

const (
	// The run is divided into so many windows, each of which gives offsets. Their trend is the drift.
	windows        = 8
	windowPartners = 8
	// mostDrift is far beyond any real clock's, and keeps the times of a process in order.
	mostDrift = 0.5
)

// window is the exchanges of one part of the run.
type window struct {
	*graph
	sums, counts []float64 // by rank, of the times at which it takes part
}

// point is a process's offset at one of its times.
type point struct{ time, offset float64 }

// refineDrifts adds to the drifts what is left of a trend in the offsets. It returns how far each
// may be off, and whether any has changed by more than that.
func (s *solver) refineDrifts(ctx context.Context, whole *bounds, c clocks) (doubts []float64, hasChanged bool, err error) {
	parts, err := s.divide(ctx, c)
	if err != nil {
		return nil, false, err
	}
	points := make([][]point, len(c))
	for _, w := range parts {
		b := w.bounds(c)
		for _, group := range b.groups {
			first := group[0]
			if len(group) == 1 || first != whole.groups[whole.groupOf[first]][0] {
				continue // its offsets count from another clock
			}
			for _, rank := range group {
				points[rank] = append(points[rank], point{w.sums[rank] / w.counts[rank], float64(b.likely[rank] - b.likely[first])})
			}
		}
	}
	doubts = make([]float64, len(c))
	for rank := range c {
		slope, doubt := trend(points[rank])
		c[rank].drift = min(max(c[rank].drift+slope, -mostDrift), mostDrift)
		doubts[rank], hasChanged = doubt, hasChanged || math.Abs(slope) > doubt/4
	}
	return doubts, hasChanged, nil
}

// divide scans the exchanges into windows of equal length.
func (s *solver) divide(ctx context.Context, c clocks) (parts [windows]window, err error) {
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for rank, span := range s.spans {
		if s.isTied[rank] {
			first, last = min(first, c[rank].at(span[0])), max(last, c[rank].at(span[1]))
		}
	}
	for i := range parts {
		parts[i] = window{newGraph(len(c), windowPartners), make([]float64, len(c)), make([]float64, len(c))}
	}
	length := max((last-first)/windows+1, 1)
	_, err = s.scan(ctx, c, func(e edge) {
		w := &parts[min(max((c.at(e.to, e.arrived)-first)/length, 0), windows-1)]
		w.offer(c, e, unreached)
		w.sums[e.from] += float64(e.sent)
		w.sums[e.to] += float64(e.arrived)
		w.counts[e.from]++
		w.counts[e.to]++
	})
	return parts, err
}

// trend returns the slope of the line that fits the points best, and how much of it their scatter could explain.
func trend(points []point) (slope, doubt float64) {
	if len(points) < 2 {
		return 0, 0
	}
	var mean point
	for _, p := range points {
		mean = point{mean.time + p.time/float64(len(points)), mean.offset + p.offset/float64(len(points))}
	}
	var spread, scatter float64
	for _, p := range points {
		slope += (p.time - mean.time) * (p.offset - mean.offset)
		spread += (p.time - mean.time) * (p.time - mean.time)
	}
	if spread == 0 {
		return 0, 0
	}
	slope /= spread
	for _, p := range points {
		miss := p.offset - mean.offset - slope*(p.time-mean.time)
		scatter += miss * miss
	}
	const standardErrors, roundingVariance = 4, 0.25
	return slope, standardErrors * math.Sqrt((scatter/float64(max(len(points)-2, 1))+roundingVariance)/spread)
}

// keepClear lets the middle clock of each group keep its speed, and all that do not clearly differ from
// it. It reports whether a drift is left.
func (s *solver) keepClear(whole *bounds, c clocks, doubts []float64) bool {
	for _, group := range whole.groups {
		middle := median(group, func(rank int32) float64 { return c[rank].drift })
		usual := c[middle].drift
		for _, rank := range group {
			c[rank].drift = (c[rank].drift - usual) / (1 + usual)
			size, length := math.Abs(c[rank].drift), float64(s.spans[rank][1]-s.spans[rank][0])
			if size <= max(doubts[rank], doubts[middle]) || size*length < float64(whole.latency)/2 {
				c[rank].drift = 0
			}
		}
	}
	return c.hasDrift()
}

func (c clocks) hasDrift() bool {
	return slices.ContainsFunc(c, func(l line) bool { return l.drift != 0 })
}
