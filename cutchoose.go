package tracecvt

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var quoteBrackets = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// compile returns a test for the names that a pattern matches: as it stands, as a glob, or as a
// glob whose brackets are plain text, as they are in "operator[]*". So no pattern is malformed.
func compile(pattern string) func(name string) bool {
	var globs []*glob.Pattern
	for _, reading := range slices.Compact([]string{pattern, quoteBrackets.Replace(pattern)}) {
		if g, err := glob.Compile(reading); err == nil {
			globs = append(globs, g)
		}
	}
	return func(name string) bool {
		return name == pattern || slices.ContainsFunc(globs, func(g *glob.Pattern) bool { return g.Match(name) })
	}
}

// candidates are the things that a flag chooses among.
type candidates struct {
	thing string
	names [][]string // by reference
	ids   []uint64   // by reference; nil if a number is only a name
}

// choose returns, by reference, which candidates the lists match.
func (c *candidates) choose(flag string, lists []string, missed *misses) []bool {
	chosen := make([]bool, len(c.names))
	for _, list := range lists {
		items := text.SplitList(list)
		if slices.ContainsFunc(c.names, func(names []string) bool { return slices.Contains(names, list) }) {
			items = []string{list} // one name, whatever commas it has
		}
		for _, item := range items {
			matches := c.matcher(item)
			found := false
			for ref := range chosen {
				if c.names[ref] != nil && matches(ref) {
					chosen[ref], found = true, true
				}
			}
			if !found {
				missed.add(flag, item, c.thing+c.wayOut(item))
			}
		}
	}
	return chosen
}

// wayOut ends the message about an item that matches nothing.
func (c *candidates) wayOut(item string) string {
	if _, isNumber := parseNumbers(item); isNumber && c.ids != nil {
		return " (a number here is an id as dump shows it; --ranks takes ranks)"
	}
	return text.DidYouMean(mendPattern(item, slices.Concat(c.names...)))
}

func (c *candidates) matcher(item string) func(ref int) bool {
	if ids, isNumber := parseNumbers(item); isNumber && c.ids != nil {
		return func(ref int) bool { return ids.first <= c.ids[ref] && c.ids[ref] <= ids.last }
	}
	matches := compile(item)
	return func(ref int) bool { return slices.ContainsFunc(c.names[ref], matches) }
}

func (c *parsedCut) chooseRegions(defs *model.Definitions, missed *misses) func(model.Ref[model.Region]) bool {
	all := candidates{thing: "region", names: make([][]string, defs.Regions.Len()+1)}
	for ref, region := range defs.Regions.All() {
		all.names[ref] = []string{defs.Text(region.Name)}
		if defs.Text(region.CanonicalName) != "" {
			all.names[ref] = append(all.names[ref], defs.Text(region.CanonicalName))
		}
	}
	included := all.choose("--regions", c.Regions, missed)
	excluded := all.choose("--exclude-regions", c.ExcludeRegions, missed)
	return func(ref model.Ref[model.Region]) bool {
		return (included[ref] || len(c.Regions) == 0) && !excluded[ref]
	}
}

// chooseLocations returns, by reference, the locations that both --ranks and --locations allow.
func (c *parsedCut) chooseLocations(defs *model.Definitions, missed *misses) ([]bool, error) {
	layout := topology.New(defs)
	ranks := c.chooseRanks(len(layout.Processes), missed)
	named := locationCandidates(defs, layout).choose("--locations", c.Locations, missed)
	wanted := make([]bool, len(named))
	for loc := range defs.Locations.All() {
		wanted[loc] = (len(c.ranks) == 0 || ranks[layout.Rank(loc)]) && (len(c.Locations) == 0 || named[loc])
	}
	switch {
	case slices.Contains(wanted, true):
		return wanted, nil
	case len(*missed) > 0:
		return nil, fmt.Errorf("nothing is left: %s", strings.Join(*missed, "; "))
	default:
		return nil, errors.New("nothing is left: none of the --locations belongs to one of the --ranks")
	}
}

func (c *parsedCut) chooseRanks(count int, missed *misses) []bool {
	chosen := make([]bool, count)
	thing := fmt.Sprintf("rank (the trace has %d, counted from 0)", count)
	if count > 0 {
		thing = fmt.Sprintf("rank (the trace has %d, counted from 0, so the last is %d)", count, count-1)
	}
	for _, ranks := range c.ranks {
		for rank := ranks.first; rank <= ranks.last && rank < uint64(count); rank++ {
			chosen[rank] = true
		}
		if ranks.first >= uint64(count) {
			missed.add("--ranks", ranks.text, thing)
		} else if ranks.last >= uint64(count) && ranks.last != math.MaxUint64 {
			missed.add("--ranks", fmt.Sprint(count, "-", ranks.last), thing)
		}
	}
	return chosen
}

// locationCandidates gives each location the id that dump shows, its own name, that of its
// process, and both together.
func locationCandidates(defs *model.Definitions, layout *topology.Topology) *candidates {
	unique := layout.UniqueNames()
	all := &candidates{thing: "location", names: make([][]string, len(unique)), ids: make([]uint64, len(unique))}
	for ref := range defs.Locations.All() {
		process, thread := layout.Processes[layout.Rank(ref)].Name, layout.ThreadName(ref)
		all.names[ref] = []string{thread, process, process + ": " + thread, unique[ref]}
		all.ids[ref] = topology.ShownID(defs, ref)
	}
	return all
}
