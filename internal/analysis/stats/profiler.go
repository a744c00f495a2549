package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// profiler folds each process into the totals as soon as its last location has ended.
type profiler struct {
	defs             *model.Definitions
	topology         *topology.Topology
	knowsEarliest    bool
	earliest, origin uint64
	// By reference: the totals that a region's calls go to.
	regionOf   []int32 // an index in regions
	paradigmOf []*result.Paradigm
	activityOf []relate.Activity
	copyOf     map[relate.Region]string
	ledger     *model.Ledger

	hasClamped atomic.Bool

	mutex       sync.Mutex
	first, last uint64
	hasDetached bool
	detached    map[int]*sums    // by rank, once they are known
	unfinished  map[int]*process // by rank
	regions     []result.Region  // one for each name
	paradigms   map[string]*result.Paradigm
	collectives map[string]*result.Collective
	ranks       []result.Rank
	peers       []result.Peers
	peerCount   int64
	transfers   transferSums
	copies      map[transferKey]*result.Transfer // that are recorded as calls
	counters    map[result.Counter]*counterSums
}

type process struct {
	sums
	ended int // locations
}

func (p *profiler) start(defs *model.Definitions, ledger *model.Ledger) error {
	p.defs, p.ledger = defs, ledger
	p.topology = topology.New(defs)
	p.origin = defs.Clock.Origin(p.earliest)
	p.activityOf, p.copyOf = relate.Activities(defs), copyOperations(defs)
	paradigms := naming.Paradigms(defs)
	p.regionOf, p.paradigmOf = make([]int32, len(paradigms)), make([]*result.Paradigm, len(paradigms))
	p.regions = make([]result.Region, 0, len(paradigms))
	byName := make(map[string]int32, len(paradigms))
	for i, paradigm := range paradigms {
		name := naming.Region(defs, model.Ref[model.Region](i))
		index, isKnown := byName[name]
		if !isKnown {
			index = int32(len(p.regions))
			byName[name] = index
			p.regions = append(p.regions, result.Region{Name: name})
		}
		region, total := &p.regions[index], entry(&p.paradigms, paradigm)
		region.Paradigm = cmp.Or(region.Paradigm, paradigm)
		total.Name = paradigm
		p.regionOf[i], p.paradigmOf[i] = index, total
	}
	return nil
}

func (p *profiler) collect(t *locationSums) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.first, p.last = min(p.first, t.first), max(p.last, t.last)
	p.hasDetached = p.hasDetached || t.hasDetached
	p.foldSeries(t.series.byKey)
	p.foldCopies(t)
	if t.transfers != nil {
		p.foldTransfers(t.transfers)
	}
	rank := p.topology.Rank(t.location)
	if rank < 0 {
		p.fold(result.Rank{Rank: rank}, &t.sums)
		return
	}
	whole, threads := &p.topology.Processes[rank], entry(&p.unfinished, rank)
	threads.ended++
	if threads.ended == 1 {
		threads.sums = t.sums
	} else {
		threads.add(&t.sums)
	}
	if threads.ended == len(whole.Locations) {
		p.fold(result.Rank{Rank: whole.Number, Name: whole.Name}, &threads.sums)
		delete(p.unfinished, rank)
	}
}

func (p *profiler) fold(rank result.Rank, s *sums) {
	if detached := p.detached[rank.Rank]; detached != nil {
		s.add(detached)
	}
	p.foldCalls(&rank, s)
	rank.Compute, rank.MPI = s.spent[relate.Computing], s.spent[relate.InMPI]
	rank.Waiting, rank.Device = s.spent[relate.Waiting], s.onDevice
	rank.Received, rank.ReceivedBytes = s.received, s.receivedBytes
	for to, peers := range s.peers {
		add(&rank.Sent, peers.Messages)
		add(&rank.SentBytes, peers.Bytes)
		p.peerCount++
		p.peers = append(p.peers, result.Peers{From: rank.Rank, To: to, Messages: peers.Messages, Bytes: peers.Bytes})
		if len(p.peers) == 2*result.MostPeers {
			p.keepBusiestPeers()
		}
	}
	for op, sums := range s.collectives {
		name := op.Spell(p.defs)
		total := entry(&p.collectives, name)
		total.Name = name
		addCollective(total, sums)
	}
	if rank.Calls+rank.Sent+rank.Received > 0 {
		p.ranks = append(p.ranks, rank)
	}
}

func (p *profiler) foldCalls(rank *result.Rank, s *sums) {
	byName := make(map[int32]*regionSums, len(s.regions))
	for ref, sums := range s.regions {
		if same := byName[p.regionOf[ref]]; same != nil {
			same.add(sums)
		} else {
			byName[p.regionOf[ref]] = sums
		}
		add(&p.paradigmOf[ref].Calls, sums.calls)
		add(&p.paradigmOf[ref].Exclusive, sums.exclusive)
		add(&rank.Calls, sums.calls)
	}
	for index, sums := range byName {
		region := &p.regions[index]
		add(&region.Calls, sums.calls)
		add(&region.Inclusive, sums.inclusive)
		add(&region.Exclusive, sums.exclusive)
		region.Ranks++
		if region.Ranks == 1 || sums.exclusive < region.Least {
			region.Least = sums.exclusive
		}
		// Ranks end in any order, so a tie goes to the lowest.
		if region.Ranks == 1 || sums.exclusive > region.Most || sums.exclusive == region.Most && rank.Rank < region.MostRank {
			region.Most, region.MostRank = sums.exclusive, rank.Rank
		}
	}
}

// keepBusiestPeers loses none that belongs in the result, because a pair's sums are final when it is added.
func (p *profiler) keepBusiestPeers() {
	slices.SortFunc(p.peers, func(a, b result.Peers) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.Messages, a.Messages), a.From-b.From, a.To-b.To)
	})
	p.peers = p.peers[:min(len(p.peers), result.MostPeers)]
}

// calledRegions is byTime in place, since there may be millions.
func (p *profiler) calledRegions() []result.Region {
	called := slices.DeleteFunc(p.regions, func(r result.Region) bool { return r.Calls == 0 })
	slices.SortFunc(called, func(a, b result.Region) int {
		if a.Exclusive != b.Exclusive {
			return cmp.Compare(b.Exclusive, a.Exclusive)
		}
		return strings.Compare(a.Name, b.Name)
	})
	return called
}

func (p *profiler) profile() *result.Profile {
	p.keepBusiestPeers()
	slices.SortFunc(p.ranks, func(a, b result.Rank) int { return a.Rank - b.Rank })
	profile := &result.Profile{
		Regions:     p.calledRegions(),
		Paradigms:   byTime(p.paradigms, func(r *result.Paradigm) (uint64, uint64) { return r.Exclusive, r.Calls }),
		Collectives: byTime(p.collectives, func(c *result.Collective) (uint64, uint64) { return c.Time, c.Calls }),
		Ranks:       append([]result.Rank{}, p.ranks...), Peers: append([]result.Peers{}, p.peers...), PeerCount: p.peerCount,
	}
	if p.first <= p.last {
		profile.Duration = uint64(p.defs.Clock.Nanoseconds(p.last - p.first))
	}
	for i := range profile.Regions {
		region := &profile.Regions[i]
		region.Imbalance = imbalance(region.Most, region.Exclusive, region.Ranks)
		add(&profile.Calls, region.Calls)
		add(&profile.Time, region.Exclusive)
	}
	var most, compute uint64
	var computing int
	for _, rank := range p.ranks {
		add(&profile.Messages, rank.Sent)
		add(&profile.Bytes, rank.SentBytes)
		add(&compute, rank.Compute)
		most = max(most, rank.Compute)
		if rank.Calls > 0 {
			computing++
		}
	}
	profile.Imbalance = imbalance(most, compute, computing)
	profile.Counters = p.counterList()
	p.listTransfers(profile)
	p.noteLimits(profile)
	return profile
}

var sumClamped = model.Cause{Code: "sum-clamped", Reason: "a sum of times or sizes does not fit, and stops at 2^64-1"}

// noteLimits looks at the sums that no other sum can exceed.
func (p *profiler) noteLimits(profile *result.Profile) {
	largest := []uint64{profile.Time, profile.Bytes}
	for _, region := range profile.Regions {
		largest = append(largest, region.Inclusive)
	}
	for _, rank := range profile.Ranks {
		largest = append(largest, rank.ReceivedBytes)
	}
	for _, c := range profile.Collectives {
		largest = append(largest, c.Time, c.Sent, c.Received)
	}
	for _, t := range slices.Concat(profile.IO, profile.OneSided, profile.Copies) {
		largest = append(largest, t.Time, t.Bytes, t.Requested)
	}
	if slices.Contains(largest, math.MaxUint64) {
		p.ledger.Add(model.FieldLost, 0, sumClamped)
	}
	// Each location's times may fit, and the distance between two locations still not.
	if profile.Duration == math.MaxInt64 && !p.hasClamped.Load() {
		p.ledger.Add(model.FieldLost, 0, consume.TimeClamped)
	}
}

// byTime lists the entries that have calls, the longest first and otherwise by name.
func byTime[T any](entries map[string]*T, measure func(*T) (time, calls uint64)) []T {
	list := []T{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if _, calls := measure(entries[name]); calls > 0 {
			list = append(list, *entries[name])
		}
	}
	slices.SortStableFunc(list, func(a, b T) int {
		timeA, _ := measure(&a)
		timeB, _ := measure(&b)
		return cmp.Compare(timeB, timeA)
	})
	return list
}

func imbalance(most, sum uint64, ranks int) float64 {
	if sum == 0 {
		return 1
	}
	return float64(most) * float64(ranks) / float64(sum)
}
