package waiting

import (
	"cmp"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
)

// Origin is where a delay arose: in a region of a rank, or with region 0 outside any call.
type Origin struct {
	Rank   int32
	Region relate.Region
}

// Cause is a share of a wait.
type Cause struct {
	Origin
	Ticks uint64
}

// mostCauses is among how many origins one wait is divided.
const mostCauses = 4

// blame explains a wait by comparing what both sides have done since they last met. It is divided
// among the regions in which the late side spent more time, and, as far as the late side has
// waited more, among the origins of those waits.
type blame struct {
	finder    *Finder
	floor     uint64 // when all ranks last met
	mostSpans int
	isDevice  []bool // by location
	excess    sums
	inherited []weight
	heaviest  []weight // in descending order
	causes    []Cause
}

type weight struct {
	Origin
	ticks float64
}

func newBlame(f *Finder) *blame {
	const spansInAll = 1 << 20
	b := &blame{
		finder: f, mostSpans: min(max(spansInAll/len(f.locations), 8), 256), isDevice: make([]bool, len(f.locations)),
		excess: sums{ticks: make([]float64, len(f.regions)), isUsed: make([]bool, len(f.regions))},
	}
	for at := range f.defs.Locations.All() {
		b.isDevice[at] = relate.IsDevice(f.defs, at)
		f.threads[at].mostSpent = b.mostSpans / 4
		if len(b.threadsOf(at)) > 1 { // its history may be asked for at any time
			f.threads[at].mostSpent = 1
		}
	}
	return b
}

// begin takes the end of an MPI_Init. Ranks start at different times, and meet in it.
func (b *blame) begin(time uint64) {
	if b.floor == 0 {
		b.floor = time
	}
}

// meet takes a time at which all the members of a collective operation were in it.
func (b *blame) meet(visits []visit, time uint64) {
	if len(visits) == len(b.finder.Topology.Processes) {
		b.floor = max(b.floor, time)
	}
	for i := range visits {
		b.finder.locations[visits[i].At].history.met = time
	}
}

func (b *blame) explain(w *Wait) []Cause {
	f := b.finder
	early, late := &f.locations[w.At].history, &f.locations[w.For].history
	end, rank := w.Start+w.Ticks, int32(f.Topology.Rank(w.For))
	since := b.floor
	if early.met == late.met {
		since = max(since, early.met)
	}
	since = min(since, w.Start)
	since = late.lastWaitFor(w.At, early.lastWaitFor(w.For, since, w.Start), w.Start)

	b.inherited, b.heaviest = b.inherited[:0], b.heaviest[:0]
	earlyBusy, earlyWaited := b.compare(w.At, since, w.Start, -1)
	lateBusy, lateWaited := b.compare(w.For, since, end, 1)
	// A host is in some call all the time, and holds its device up only as far as that was not busy.
	ofHosts := 1.0
	if b.isDevice[w.At] && b.isDevice[w.For] {
		ofHosts -= min(max(lateBusy-earlyBusy, 0)/float64(w.Ticks), 1)
	}
	b.addHosts(w.At, since, w.Start, -ofHosts)
	b.addHosts(w.For, since, end, ofHosts)
	b.excess.drain(func(region relate.Region, ticks float64) { b.weigh(Origin{rank, region}, ticks) })
	for _, passed := range b.inherited {
		b.weigh(passed.Origin, passed.ticks*(1-earlyWaited/lateWaited))
	}
	if len(b.heaviest) == 0 {
		b.weigh(Origin{Rank: rank}, 1)
	}
	for i := range b.heaviest {
		if origin := &b.heaviest[i].Origin; origin.Rank == rank && f.regions[origin.Region].isIdle {
			origin.Region = cmp.Or(b.keptWaiting(w, since), origin.Region)
		}
	}
	b.divide(w.Ticks)
	for _, cause := range b.causes {
		b.remember(early, delay{span{w.Start, end, cause.Ticks, w.Region}, w.For, cause.Origin})
	}
	return b.causes
}

// keptWaiting is for a late side that has itself waited for threads or a device. It returns the
// region in which those have spent the most time beyond that of the early side's, if there is one.
func (b *blame) keptWaiting(w *Wait, since uint64) (longest relate.Region) {
	for _, at := range b.threadsOf(w.At) {
		if at != w.At {
			b.addWork(at, since, w.Start, -1, true)
		}
	}
	for _, at := range b.threadsOf(w.For) {
		if at != w.For {
			b.addWork(at, since, w.Start+w.Ticks, 1, true)
		}
	}
	var most float64
	b.excess.drain(func(region relate.Region, ticks float64) {
		if ticks > most {
			longest, most = region, ticks
		}
	})
	return longest
}

func (b *blame) threadsOf(at topology.Loc) []topology.Loc {
	layout := b.finder.Topology
	return layout.Processes[layout.Rank(at)].Locations
}

// compare adds what a location has done between two times to the excess, or with sign -1 subtracts
// it. It leaves out the time for which the location waited. The streams of a rank's devices count as one.
func (b *blame) compare(at topology.Loc, from, to uint64, sign float64) (busy, waited float64) {
	if !b.isDevice[at] {
		return b.addWork(at, from, to, sign, false), b.takeOutWaits(at, from, to, sign)
	}
	for _, loc := range b.threadsOf(at) {
		if b.isDevice[loc] {
			busy += b.addWork(loc, from, to, sign, true)
			waited += b.takeOutWaits(loc, from, to, sign)
		}
	}
	return busy, waited
}

func (b *blame) takeOutWaits(at topology.Loc, from, to uint64, sign float64) (waited float64) {
	delays := b.finder.locations[at].history.delays
	for i := len(delays) - 1; i >= 0 && delays[i].end > from; i-- {
		d := &delays[i]
		ticks := d.within(from, to)
		b.excess.add(d.region, -sign*ticks)
		waited += ticks
		if sign > 0 && ticks > 0 {
			b.inherit(d.origin, ticks)
		}
	}
	return waited
}

// addHosts adds the work of the threads that feed a device.
func (b *blame) addHosts(device topology.Loc, from, to uint64, factor float64) {
	if !b.isDevice[device] {
		return
	}
	for _, loc := range b.threadsOf(device) {
		if !b.isDevice[loc] {
			b.addWork(loc, from, to, factor, true)
		}
	}
}

// addWork returns the ticks that it has added, without the factor.
func (b *blame) addWork(at topology.Loc, from, to uint64, factor float64, skipsIdle bool) (sum float64) {
	add := func(s *span) {
		if !skipsIdle || s.region != 0 && !b.finder.regions[s.region].isIdle {
			ticks := s.within(from, to)
			b.excess.add(s.region, factor*ticks)
			sum += ticks
		}
	}
	h := &b.finder.locations[at].history
	if h.hasBegun && to > h.now {
		add(&span{h.now, to, to - h.now, h.owner})
	}
	for i := len(h.spans) - 1; i >= 0 && h.spans[i].end > from; i-- {
		add(&h.spans[i])
	}
	return sum
}

func (b *blame) inherit(origin Origin, ticks float64) {
	for i := range b.inherited {
		if b.inherited[i].Origin == origin {
			b.inherited[i].ticks += ticks
			return
		}
	}
	b.inherited = append(b.inherited, weight{origin, ticks})
}

// weigh keeps an origin if it is among the heaviest.
func (b *blame) weigh(origin Origin, ticks float64) {
	n := len(b.heaviest)
	if ticks < 0.5 || n == mostCauses && ticks <= b.heaviest[n-1].ticks {
		return
	}
	b.heaviest = append(b.heaviest[:min(n, mostCauses-1)], weight{origin, ticks})
	for i := len(b.heaviest) - 1; i > 0 && b.heaviest[i-1].ticks < ticks; i-- {
		b.heaviest[i-1], b.heaviest[i] = b.heaviest[i], b.heaviest[i-1]
	}
}

// divide shares the ticks out among the heaviest origins, so that none is lost in rounding.
func (b *blame) divide(ticks uint64) {
	var sum float64
	for _, w := range b.heaviest {
		sum += w.ticks
	}
	b.causes = append(b.causes[:0], Cause{b.heaviest[0].Origin, ticks})
	for _, w := range b.heaviest[1:] {
		if share := uint64(float64(ticks) * w.ticks / sum); share > 0 {
			b.causes[0].Ticks -= share
			b.causes = append(b.causes, Cause{w.Origin, share})
		}
	}
}
