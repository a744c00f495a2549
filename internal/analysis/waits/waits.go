// Package waits sums up who waits, where, and for whom.
package waits

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/waiting"
	"github.com/tracecvt/tracecvt/model"
)

// Run reads a trace once, in time order.
func Run(ctx context.Context, source model.Source, options convert.Options) (*result.Waits, error) {
	return RunBeside(ctx, source, options, func(*model.Definitions, *model.Ledger) error { return nil }, nil)
}

// RunBeside is [Run] with more work in the same pass: start comes before the events, and take is as for [waiting.Finder.Writer].
func RunBeside(ctx context.Context, source model.Source, options convert.Options,
	start func(*model.Definitions, *model.Ledger) error, take func(*model.Batch),
) (*result.Waits, error) {
	s := &sums{beside: take}
	s.Takes = waiting.Needs
	s.Start = func(defs *model.Definitions, ledger *model.Ledger) error {
		s.start(defs, ledger)
		return start(defs, ledger)
	}
	if _, err := convert.Copy(ctx, s, source, options); err != nil {
		return nil, err
	}
	return s.result(), nil
}

// sums is the sink of [Run]. Its times are in ticks.
type sums struct {
	consume.InOrder
	beside func(*model.Batch)
	defs   *model.Definitions
	ledger *model.Ledger
	finder *waiting.Finder
	calls  map[callKey]callSums
	caused map[waiting.Origin]uint64
	ranks  []rankSums
}

type callKey struct{ region, caller, pattern uint32 }

type callSums struct{ waits, ticks uint64 }

type rankSums struct{ waiting, awaited uint64 }

func (s *sums) start(defs *model.Definitions, ledger *model.Ledger) {
	s.defs, s.ledger, s.finder = defs, ledger, waiting.New(defs, ledger, true, s.add)
	s.calls, s.caused = map[callKey]callSums{}, map[waiting.Origin]uint64{}
	s.ranks = make([]rankSums, len(s.finder.Topology.Processes))
}

// Open implements model.Sink.
func (s *sums) Open(int, int) (model.Writer, error) { return s.finder.Writer(s.beside), nil }

func (s *sums) add(w *waiting.Wait) {
	key := callKey{uint32(w.Region), uint32(w.Caller), uint32(w.Pattern)}
	call := s.calls[key]
	s.calls[key] = callSums{call.waits + 1, relate.Plus(call.ticks, w.Ticks)}
	add(&s.ranks[s.finder.Topology.Rank(w.At)].waiting, w.Ticks)
	add(&s.ranks[s.finder.Topology.Rank(w.For)].awaited, w.Ticks)
	for _, cause := range w.Causes {
		s.caused[cause.Origin] = relate.Plus(s.caused[cause.Origin], cause.Ticks)
	}
}

func add(sum *uint64, n uint64) { *sum = relate.Plus(*sum, n) }

func (s *sums) result() *result.Waits {
	s.finder.Finish()
	r := &result.Waits{Messages: s.finder.Messages, Collectives: s.finder.Instances, Blame: s.blame(), Notes: s.ledger.Notes()}
	s.sumCalls(r)
	s.sumRanks(r)
	r.Summary = summary(r)
	return r
}

func (s *sums) nanoseconds(ticks uint64) uint64 { return uint64(s.defs.Clock.Nanoseconds(ticks)) }

func (s *sums) name(region relate.Region) string {
	if region == 0 {
		return ""
	}
	return naming.Region(s.defs, region)
}

func (s *sums) sumCalls(r *result.Waits) {
	p := &r.Patterns
	totals := [waiting.Patterns]*uint64{&p.LateSender, &p.LateReceiver, &p.Barrier, &p.AllToAll, &p.LateBroadcast, &p.EarlyReduce, &p.EarlyScan}
	r.Calls = []result.WaitingCall{}
	for key, call := range s.calls {
		time := s.nanoseconds(call.ticks)
		add(totals[key.pattern], time)
		add(&r.Waiting, time)
		r.Calls = append(r.Calls, result.WaitingCall{
			Name: s.name(relate.Region(key.region)), Caller: s.name(relate.Region(key.caller)),
			Pattern: waiting.Pattern(key.pattern).String(), Waits: call.waits, Waiting: time,
		})
	}
	slices.SortFunc(r.Calls, func(a, b result.WaitingCall) int {
		return cmp.Or(cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Caller, b.Caller), cmp.Compare(a.Pattern, b.Pattern))
	})
}

func (s *sums) sumRanks(r *result.Waits) {
	r.Ranks = []result.WaitingRank{}
	for rank, process := range s.finder.Topology.Processes {
		first, last, threads := uint64(math.MaxUint64), uint64(0), 0
		for _, at := range process.Locations {
			usage := s.finder.Usage(at)
			if usage.HasEvents {
				first, last = min(first, usage.First), max(last, usage.Last)
			}
			if usage.Communicates {
				threads++
			}
			add(&r.Idle, s.nanoseconds(usage.Idle))
		}
		if first > last {
			continue
		}
		whole := result.WaitingRank{Rank: process.Number, Name: process.Name, Waiting: s.nanoseconds(s.ranks[rank].waiting)}
		for range max(threads, 1) {
			add(&whole.Time, s.nanoseconds(last-first))
		}
		add(&r.Time, whole.Time)
		r.Ranks = append(r.Ranks, whole)
	}
}

func (s *sums) blame() []result.Blame {
	all := make([]result.Blame, len(s.ranks))
	for origin, ticks := range s.caused {
		b := &all[origin.Rank]
		b.Functions = append(b.Functions, result.BlamedFunction{Name: s.name(origin.Region), Caused: s.nanoseconds(ticks)})
		add(&b.Caused, s.nanoseconds(ticks))
	}
	for rank := range all {
		b, process := &all[rank], &s.finder.Topology.Processes[rank]
		b.Rank, b.Name, b.Direct = process.Number, process.Name, s.nanoseconds(s.ranks[rank].awaited)
		slices.SortFunc(b.Functions, func(x, y result.BlamedFunction) int {
			return cmp.Or(cmp.Compare(y.Caused, x.Caused), cmp.Compare(x.Name, y.Name))
		})
	}
	all = slices.DeleteFunc(all, func(b result.Blame) bool { return b.Caused == 0 })
	slices.SortStableFunc(all, func(a, b result.Blame) int { return cmp.Compare(b.Caused, a.Caused) })
	return all
}

func summary(r *result.Waits) string {
	if r.Messages+r.Collectives == 0 {
		return "no waiting between ranks can be found: the trace has no matched messages and no collective operations"
	}
	if len(r.Blame) == 0 {
		return "no rank was found waiting for another"
	}
	share := fmt.Sprintf("%.0f%%", 100*float64(r.Waiting)/float64(max(r.Time, r.Waiting)))
	if r.Waiting < r.Time/100 {
		share = "less than 1%"
	}
	first := r.Blame[0]
	culprit := fmt.Sprint("rank ", first.Rank, " in ", first.Functions[0].Name)
	if first.Functions[0].Name == "" {
		culprit = fmt.Sprint("rank ", first.Rank, " outside any recorded call")
	}
	if first.Caused > r.Waiting/2 {
		return fmt.Sprintf("%s of the time is waiting, most of it for %s", share, culprit)
	}
	return fmt.Sprintf("%s of the time is waiting, for several ranks; the largest part, %.1f%%, is for %s",
		share, 100*float64(first.Caused)/float64(r.Waiting), culprit)
}
