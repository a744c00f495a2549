package diff

import (
	"context"
	"slices"
	"unsafe"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// The differences of a message that both traces have, but only one with its other half.
const (
	unmatchedInA = "unmatched in A"
	unmatchedInB = "unmatched in B"
)

// groupMessages returns, for each pair, the pairs whose messages are compared there as one sequence.
// A format without threads keeps a message matched by moving it within its rank, so against such a
// trace the first pair of a process stands for all its threads.
func (c *comparison) groupMessages() [][]pair {
	byProcess := c.Portable && isFlat(c.a.topology) != isFlat(c.b.topology)
	groups := make([][]pair, len(c.pairs))
	firstOf := map[int]int{}
	for i, p := range c.pairs {
		place := i
		if byProcess && p.a != 0 && p.b != 0 {
			process := c.a.processes[p.a]
			if firstOf[process] == 0 {
				firstOf[process] = i
			}
			place = firstOf[process]
		}
		groups[place] = append(groups[place], p)
	}
	return groups
}

// unmatched returns the halves of messages that lack their other half, by the trace's own processes
// and communicators.
func (t *reduced) unmatched(ctx context.Context, jobs int) ([]relate.Unmatched[model.Event], error) {
	messages := &recording{defs: t.defs, file: t.Spool}
	for _, loc := range t.topology.Locations() {
		lane := laneOf(loc, messageSequence)
		if length := t.sequences[lane].length; length > 0 {
			block := int(min(length, blockEvents)) * int(unsafe.Sizeof(model.Event{}))
			messages.add(lane, model.Stream{Locations: []topology.Loc{loc}, Overhead: block})
		}
	}
	matcher := relate.NewMatcher[model.Event](t.topology)
	sink := &consume.InOrder{Takes: consume.Everything(), Take: func(b *model.Batch) error {
		for i := range b.Events {
			// A half without a peer can never match, and would only fill the matcher.
			if e := &b.Events[i]; e.Message().Peer != 0 {
				matcher.Pair(e, e.Bare())
			}
		}
		return nil
	}}
	_, err := convert.Copy(ctx, sink, messages, convert.Options{Jobs: jobs})
	return matcher.Unmatched(), err
}

// compareMatching finds messages that have come apart although their records look alike: peers are
// compared by rank and communicators by their members, which is coarser than what matches them.
func (w *aligner) compareMatching(ctx context.Context) error {
	if !w.Portable || w.a.kept[model.Send]+w.a.kept[model.Recv] == 0 {
		return nil
	}
	inA, err := w.a.unmatched(ctx, w.Jobs)
	if err != nil {
		return err
	}
	inB, err := w.b.unmatched(ctx, w.Jobs)
	if err != nil {
		return err
	}
	explained := w.halvesParted()
	if surplus := len(inB) - len(inA) - explained; surplus > 0 {
		w.reportUnmatched(w.b, inB, w.a, inA, surplus)
	}
	// An output that matches more than its input has lost nothing.
	if surplus := len(inA) - len(inB) - explained; surplus > 0 && !w.verifies {
		w.reportUnmatched(w.a, inA, w.b, inB, surplus)
	}
	return nil
}

// halvesParted returns how many unmatched halves the differences found so far can account for.
func (w *aligner) halvesParted() (halves int) {
	// A half that goes or comes leaves one alone. One that changes its channel is alone itself, too.
	for field, each := range map[string]int{onlyInA: 1, onlyInB: 1, "kind": 2, "peer": 2, "comm": 2, "tag": 2} {
		if t := w.tallies[aspect{model.Send.Class(), field}]; t != nil {
			halves += each * int(t.count)
		}
	}
	return halves
}

// reportUnmatched reports count of the lone halves of one side, first those that the other side does not have alone.
func (w *aligner) reportUnmatched(s *side, lone []relate.Unmatched[model.Event], other *side, othersLone []relate.Unmatched[model.Event], count int) {
	type likeness struct {
		process int
		tag     uint32
		isSend  bool
	}
	known := map[likeness]int{}
	for _, half := range othersLone {
		known[likeness{other.processes[half.Value.Location], half.Tag, half.IsSend}]++
	}
	lone = slices.DeleteFunc(lone, func(half relate.Unmatched[model.Event]) bool {
		like := likeness{s.processes[half.Value.Location], half.Tag, half.IsSend}
		known[like]--
		return known[like] >= 0
	})
	for _, half := range lone[:count] {
		e := &half.Value
		d := difference{Difference: result.Difference{Class: e.Kind.Class(), Location: s.name(e.Location.Value()), Nanoseconds: w.nanoseconds(s, e.Time)}}
		if spelled := s.describe(record{e, new(model.Batch)}); s == w.a {
			d.What, d.A = unmatchedInA, spelled
		} else {
			d.What, d.B = unmatchedInB, spelled
		}
		w.add(d, []change{{field: d.What}}, func() difference { return d })
	}
}
