package stats

import (
	"math"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// locationSums sums the events of one location.
type locationSums struct {
	sums
	profiler    *profiler
	location    topology.Loc
	timer       relate.Timer[relate.Activity]
	first, last uint64 // ticks
	now         uint64 // nanoseconds; the time up to here is in sums.spent
	hasDetached bool
	series      locationSeries
	transfers   *transferSums             // nil if there are none
	copied      map[relate.Region]*uint64 // the bytes of the calls that are copies
	lookups     int
	recent      *[cachedRegions]cachedSums
}

const cachedRegions = 512

type cachedSums struct {
	region relate.Region
	sums   *regionSums
}

func (p *profiler) newLocation(loc topology.Loc) model.Writer {
	return &locationSums{profiler: p, location: loc, first: math.MaxUint64}
}

func (l *locationSums) Write(b *model.Batch) error {
	if l.first == math.MaxUint64 {
		l.first = b.Events[0].Time
	}
	l.last = b.Events[len(b.Events)-1].Time
	for i := range b.Events {
		e := &b.Events[i]
		switch e.Kind {
		case model.Enter:
			l.advance(e)
			region := e.Call().Region
			l.timer.Enter(region, l.now, l.activity(region, l.timer.Open()))
			if e.HasPayload() && len(l.profiler.copyOf) > 0 {
				l.noteCopySize(b, e)
			}
		case model.Leave:
			l.advance(e)
			l.leave(e.Call())
		case model.Send:
			if m := e.Message(); relate.IsHalf(e) {
				addPeers(entry(&l.peers, l.profiler.topology.Number(m.Peer)), &result.Peers{Messages: 1, Bytes: m.Bytes})
			}
		case model.Recv, model.Irecv:
			l.received++
			add(&l.receivedBytes, e.Message().Bytes)
		case model.Collective:
			l.collective(e)
		case model.MetricSample:
			l.sample(e.Metric().Metric, b.Values(e))
		case model.DetachedEnter, model.DetachedLeave:
			l.hasDetached = true
		default:
			if taskKinds.Has(e.Kind) {
				l.advance(e)
				l.timer.Follow(e, l.now)
			} else if isTransfer(e.Kind) {
				l.transfer(e)
			}
		}
	}
	return nil
}

func (l *locationSums) collective(e *model.Event) {
	var call relate.Region
	if open := l.timer.Open(); len(open) > 0 {
		call = open[len(open)-1].Region
	}
	c := e.Collective()
	time := l.nanoseconds(e, relate.End(e)) - l.profiler.nanoseconds(e.Time, l.first)
	addCollective(entry(&l.collectives, naming.OperationOf(e, call)), &result.Collective{Calls: 1, Time: time, Sent: c.Sent, Received: c.Received})
}

var taskKinds = model.KindSet{}.With(relate.TaskKinds...)

type openCalls = []relate.Frame[relate.Timed[relate.Activity]]

// activity returns that of a call inside the given ones.
func (l *locationSums) activity(region relate.Region, outer openCalls) relate.Activity {
	if n := len(outer); n > 0 && outer[n-1].Value.Value == relate.InMPI {
		return relate.InMPI
	}
	return l.profiler.activityOf[region]
}

// advance gives the time up to an event to the activity of the latest open call.
func (l *locationSums) advance(e *model.Event) {
	now := l.nanoseconds(e, e.Time)
	if open := l.timer.Open(); len(open) > 0 {
		l.spent[open[len(open)-1].Value.Value] += now - l.now
	}
	l.now = now
}

func (l *locationSums) leave(args *model.CallArgs) {
	open := l.timer.Open()
	isInnermost := len(open) > 0 && open[len(open)-1].Region == args.Region && args.Passes == 0
	call, activity := l.timer.Leave(args, l.now)
	if call == nil {
		return
	}
	sums := l.sumsOf(call.Region)
	sums.calls++
	add(&sums.inclusive, call.Inclusive)
	add(&sums.exclusive, call.Exclusive)
	if activity == relate.InMPI && !isInnermost {
		// The calls that outlast an MPI call are no longer beneath it.
		open = l.timer.Open()
		for i := range open {
			open[i].Value.Value = l.activity(open[i].Region, open[:i])
		}
	}
}

// sumsOf spares a busy location the map. One with few calls gets no cache, since there may be a million such.
func (l *locationSums) sumsOf(region relate.Region) *regionSums {
	if l.recent == nil {
		l.lookups++
		if l.lookups == 4*cachedRegions {
			l.recent = new([cachedRegions]cachedSums)
		}
		return entry(&l.regions, region)
	}
	cached := &l.recent[region%cachedRegions]
	if cached.sums == nil || cached.region != region {
		cached.region, cached.sums = region, entry(&l.regions, region)
	}
	return cached.sums
}

// nanoseconds converts a time of an event, and counts it if it does not fit.
func (l *locationSums) nanoseconds(e *model.Event, time uint64) uint64 {
	p := l.profiler
	now := p.nanoseconds(time, l.first)
	if now == math.MaxInt64 {
		p.ledger.Add(model.FieldLost, e.ReadAs(), consume.TimeClamped)
		p.hasClamped.Store(true)
	}
	return now
}

// nanoseconds converts a timestamp. Durations are differences of its results, as in the tables.
// Any earlier time will do as the origin if no rounding depends on it.
func (p *profiler) nanoseconds(time, anyOrigin uint64) uint64 {
	origin := anyOrigin
	if p.knowsEarliest {
		origin = p.origin
	}
	return uint64(p.defs.Clock.Nanoseconds(time - min(origin, time)))
}

func (l *locationSums) Close() error {
	if relate.IsDevice(l.profiler.defs, l.location) {
		for _, time := range l.spent {
			l.onDevice += time
		}
		clear(l.spent[:])
	}
	l.profiler.collect(l)
	return nil
}
