package overview

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/topology"
)

const mostRows = 512

// row is a line of the timeline: a location, some threads of one rank, or some whole ranks. The
// exported fields are for the page's script.
type row struct {
	Name        string
	First, Last int    // ranks, as the source numbers them
	IDs         string `json:",omitempty"` // for --locations, if the row is a part of its rank

	label     string
	locations []topology.Loc
	depth     int // from 1 on, the row shows the calls at this depth, and not the innermost

	mutex sync.Mutex
	cells []cell // nil until a call is seen
}

// newRows divides the locations, in the order of their ranks.
func (o *Overview) newRows() (rows []*row) {
	processes := o.processes
	// What is left of a larger run may declare far more ranks than it has records of.
	if active := o.profile.Ranks; len(processes) > 4*max(len(active), 8) {
		processes = slices.DeleteFunc(slices.Clone(processes), func(p topology.Process) bool {
			_, isActive := slices.BinarySearchFunc(active, p.Number, func(r result.Rank, number int) int { return r.Rank - number })
			return !isActive
		})
	}
	if len(processes) > mostRows {
		for group := range slices.Chunk(processes, groupSize(len(processes), mostRows)) {
			rows = append(rows, o.rowOfRanks(group))
		}
		return rows
	}
	size := threadsPerRow(processes)
	for _, p := range processes {
		if len(p.Locations) <= size && len(o.processes) > 1 {
			rows = append(rows, o.rowOfRanks([]topology.Process{p}))
			continue
		}
		for threads := range slices.Chunk(p.Locations, size) {
			r := o.rowOfThreads(p, threads)
			if len(o.processes) > 1 {
				r.label = o.rankLabel(p, 14) + ": " + r.label
			}
			rows = append(rows, r)
		}
	}
	if len(rows) == 1 && len(rows[0].locations) == 1 {
		rows = append(rows, depthRows(rows[0])...)
	}
	return rows
}

// groupSize returns a round number of ranks to take together, so that there are at most so many groups.
func groupSize(ranks, most int) int {
	return int(roundUp(uint64(divideUp(ranks, most)), 1, 2, 4, 5, 8))
}

// threadsPerRow returns the least number with which all processes fit.
func threadsPerRow(processes []topology.Process) int {
	for size := 1; ; size++ {
		rows := 0
		for _, p := range processes {
			rows += divideUp(len(p.Locations), size)
		}
		if rows <= mostRows {
			return size
		}
	}
}

// mostLabelLetters is the room beside a row.
const mostLabelLetters = 30

// rankLabel shortens a name to so many letters, but never a number.
func (o *Overview) rankLabel(p topology.Process, letters int) string {
	switch {
	case !p.IsMPI:
		return shortened(p.Name, letters)
	case o.isMerge:
		return topology.Labelled(shortened(topology.LabelOf(p.Name), 12), fmt.Sprint("rank ", p.Number))
	default:
		return fmt.Sprint("rank ", p.Number)
	}
}

// rankName has the number that --ranks takes, and the trace's own name unless that only repeats it.
func (o *Overview) rankName(p topology.Process) string {
	number := fmt.Sprint("rank ", p.Number)
	if strings.HasSuffix(strings.ToLower(p.Name), number) && !o.isMerge {
		return number
	}
	return fmt.Sprintf("%s (%s)", number, shortened(p.Name, 40))
}

func (o *Overview) rowOfRanks(group []topology.Process) *row {
	first, last := group[0], group[len(group)-1]
	r := &row{Name: o.rankName(first), First: first.Number, Last: last.Number, label: o.rankLabel(first, mostLabelLetters)}
	for _, p := range group {
		r.locations = append(r.locations, p.Locations...)
	}
	if len(group) > 1 {
		r.Name = fmt.Sprintf("ranks %d to %d", r.First, r.Last)
	}
	if len(r.locations) > len(group) {
		r.Name += fmt.Sprintf(", %d locations", len(r.locations))
	}
	return r
}

func (o *Overview) rowOfThreads(p topology.Process, threads []topology.Loc) *row {
	r := &row{First: p.Number, Last: p.Number, label: o.layout.ThreadName(threads[0]), locations: threads}
	r.Name = o.rankName(p) + ": " + shortened(r.label, 40)
	if len(threads) > 1 {
		r.Name += fmt.Sprintf(" and %d more", len(threads)-1)
	}
	// Beyond this, a box is widened to the whole rank, since the list would be too long for a command.
	const mostListed = 24
	if len(threads) <= mostListed {
		var ids []string
		for _, loc := range threads {
			ids = append(ids, fmt.Sprint(topology.ShownID(o.defs, loc)))
		}
		r.IDs = strings.Join(ids, ",")
	}
	return r
}

// depthRows returns the rows that open a trace's only location up into its call stack.
func depthRows(only *row) (rows []*row) {
	const mostDepths = 20
	for depth := 1; depth <= mostDepths; depth++ {
		label := fmt.Sprint("depth ", depth)
		rows = append(rows, &row{Name: "the calls at " + label, First: only.First, Last: only.Last, label: label, locations: only.locations, depth: depth})
	}
	return rows
}
