// Package change compares the profiles of two runs.
package change

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/analysis/diff"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Compare compares two runs by their profiles and their waits. Each has options of its own, since a
// cut is made for one trace. Their tables must be fit to run more than once.
func Compare(ctx context.Context, a, b model.Source, optionsA, optionsB convert.Options) (*Comparison, error) {
	runA, err := measure(ctx, a, optionsA)
	if err != nil {
		return nil, err
	}
	runB, err := measure(ctx, b, optionsB)
	if err != nil {
		return nil, err
	}
	r := compareRuns(runA, runB)
	r.A.Path, r.B.Path = diff.SideOf(a).Name, diff.SideOf(b).Name
	return r, nil
}

func measure(ctx context.Context, source model.Source, options convert.Options) (m measured, err error) {
	if progress := options.Progress; progress != nil { // the trace is read twice
		options.Progress = func(read, total int64) { progress(read, 2*total) }
	}
	m.Profile, err = analysis.Stats(ctx, source, options)
	if err == nil {
		m.Waits, err = analysis.Waits(ctx, source, options)
	}
	return m, err
}

// measured is what is known of one run.
type measured struct {
	Profile *result.Profile
	Waits   *result.Waits
}

// compareRuns pairs the regions of two runs by their names.
func compareRuns(a, b measured) *Comparison {
	regions := make([]Region, 0, len(a.Profile.Regions))
	byName := make(map[string]int, len(a.Profile.Regions))
	waitingA, waitingB := a.waitingByName(), b.waitingByName()
	named := func(name string) *Region {
		if _, isKnown := byName[name]; !isKnown {
			byName[name] = len(regions)
			regions = append(regions, Region{Name: name, WaitingA: waitingA[name], WaitingB: waitingB[name]})
		}
		return &regions[byName[name]]
	}
	for _, region := range a.Profile.Regions {
		r := named(region.Name)
		r.CallsA, r.ExclusiveA = region.Calls, region.Exclusive
	}
	for _, region := range b.Profile.Regions {
		r := named(region.Name)
		r.CallsB, r.ExclusiveB = region.Calls, region.Exclusive
	}
	for i := range regions {
		regions[i].Change = describe(&regions[i])
	}
	slices.SortFunc(regions, func(x, y Region) int {
		return cmp.Or(
			cmp.Compare(distance(y.ExclusiveA, y.ExclusiveB), distance(x.ExclusiveA, x.ExclusiveB)),
			cmp.Compare(distance(y.CallsA, y.CallsB), distance(x.CallsA, x.CallsB)),
			strings.Compare(x.Name, y.Name))
	})
	return &Comparison{A: a.totals(), B: b.totals(), Regions: regions}
}

func distance(a, b uint64) uint64 { return max(a, b) - min(a, b) }

func (r measured) waitingByName() map[string]uint64 {
	sums := map[string]uint64{}
	for _, call := range r.Waits.Calls {
		sums[call.Name] = relate.Plus(sums[call.Name], call.Waiting)
	}
	return sums
}

func (r measured) totals() Totals {
	p, w := r.Profile, r.Waits
	notes := slices.Clone(p.Notes)
	for _, note := range w.Notes {
		if !slices.Contains(p.Notes, note) {
			notes = append(notes, note)
		}
	}
	return Totals{
		Ranks: len(p.Ranks), Duration: p.Duration, Time: p.Time, Calls: p.Calls, Messages: p.Messages, Bytes: p.Bytes,
		Waiting: w.Waiting, Patterns: w.Patterns, Summary: w.Summary, Notes: notes,
	}
}

// describe divides a change of time into what the number of calls explains and what their length
// does, and names the parts that matter.
func describe(r *Region) string {
	const noise, minor = 0.02, 0.25 // shares of the time in A, and of both parts together
	switch {
	case r.CallsA == 0:
		return "new"
	case r.CallsB == 0:
		return "gone"
	}
	before, growth := float64(r.ExclusiveA), float64(r.CallsB)/float64(r.CallsA)
	byCalls, byLength := before*(growth-1), float64(r.ExclusiveB)-before*growth
	byWaiting := float64(r.WaitingB) - float64(r.WaitingA)*growth
	least := max(noise*before, minor*(math.Abs(byCalls)+math.Abs(byLength)))
	var words []string
	if r.CallsA != r.CallsB && math.Abs(byCalls) >= least {
		words = append(words, bySign(growth-1, "called more", "called less"))
	}
	switch {
	case math.Abs(byLength) <= least:
	case byWaiting/byLength > 0.5:
		words = append(words, bySign(byLength, "waits more", "waits less"))
	default:
		words = append(words, bySign(byLength, "slower", "faster"))
	}
	return cmp.Or(strings.Join(words, ", "), "same")
}

func bySign(x float64, positive, negative string) string {
	if x > 0 {
		return positive
	}
	return negative
}
