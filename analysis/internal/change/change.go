// Package change compares the profiles of two runs.
package change

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/relate"
)

// Run is what is known of one run.
type Run struct {
	Profile *result.Profile
	Waits   *result.Waits
}

// Compare pairs the regions of two runs by their names.
func Compare(a, b Run) *result.ProfileComparison {
	regions := make([]result.RegionChange, 0, len(a.Profile.Regions))
	byName := make(map[string]int, len(a.Profile.Regions))
	waitingA, waitingB := a.waitingByName(), b.waitingByName()
	named := func(name string) *result.RegionChange {
		if _, isKnown := byName[name]; !isKnown {
			byName[name] = len(regions)
			regions = append(regions, result.RegionChange{Name: name, WaitingA: waitingA[name], WaitingB: waitingB[name]})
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
	slices.SortFunc(regions, func(x, y result.RegionChange) int {
		return cmp.Or(
			cmp.Compare(distance(y.ExclusiveA, y.ExclusiveB), distance(x.ExclusiveA, x.ExclusiveB)),
			cmp.Compare(distance(y.CallsA, y.CallsB), distance(x.CallsA, x.CallsB)),
			strings.Compare(x.Name, y.Name))
	})
	return &result.ProfileComparison{A: a.totals(), B: b.totals(), Regions: regions}
}

func distance(a, b uint64) uint64 { return max(a, b) - min(a, b) }

func (r Run) waitingByName() map[string]uint64 {
	sums := map[string]uint64{}
	for _, call := range r.Waits.Calls {
		sums[call.Name] = relate.Plus(sums[call.Name], call.Waiting)
	}
	return sums
}

func (r Run) totals() result.RunTotals {
	p, w := r.Profile, r.Waits
	notes := slices.Clone(p.Notes)
	for _, note := range w.Notes {
		if !slices.Contains(p.Notes, note) {
			notes = append(notes, note)
		}
	}
	return result.RunTotals{
		Ranks: len(p.Ranks), Duration: p.Duration, Time: p.Time, Calls: p.Calls, Messages: p.Messages, Bytes: p.Bytes,
		Waiting: w.Waiting, Patterns: w.Patterns, Summary: w.Summary, Notes: notes,
	}
}

// describe divides a change of time into what the number of calls explains and what their length
// does, and names the parts that matter.
func describe(r *result.RegionChange) string {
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
