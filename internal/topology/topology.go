// Package topology orders the locations of a trace into ranks and threads, and translates
// between ranks in a communicator and locations.
package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/model"
)

// Loc refers to a location.
type Loc = model.Ref[model.Location]

// Process is a process with its locations. A location outside any process is one by itself.
type Process struct {
	Ref model.Ref[model.Process]
	// Rank is the place in Topology.Processes: the MPI ranks in order, then any other process.
	Rank int
	// Number is the rank to show to a user. It differs from Rank in a cut that keeps those of its source.
	Number    int
	IsMPI     bool
	Name      string // never empty
	Locations []Loc  // the main thread first
}

// Topology is the arrangement of one trace. It may be shared between goroutines.
type Topology struct {
	Processes []Process

	defs   *model.Definitions
	places []place
}

type place struct {
	process, thread int32
	main            Loc
}

// New arranges the locations of defs. The accelerator contexts that a process created count
// as part of that process.
func New(defs *model.Definitions) *Topology {
	t := &Topology{defs: defs, places: make([]place, defs.Locations.Len()+1)}
	for i := range t.places {
		t.places[i].process = -1
	}
	ranks := map[model.Ref[model.Process]]int{}
	t.Processes = slices.Grow(t.Processes, len(defs.Groups.At(World(defs, model.ParadigmMPI)).Locations))
	add := func(loc Loc, isMPI bool) {
		if loc == 0 || t.places[loc].process >= 0 {
			return
		}
		owner := defs.Locations.At(loc).Process
		if p := defs.Processes.At(owner); p.Type == model.ProcessAccelerator && p.Creator != 0 {
			owner = p.Creator
		}
		rank, known := ranks[owner]
		// Some producers put all ranks, or everything, into one process or an undefined one.
		if !known || isMPI || owner == 0 || defs.Processes.At(owner).State == model.Undefined {
			rank = len(t.Processes)
			number := t.numberFor(loc)
			name := cmp.Or(defs.Text(defs.Processes.At(owner).Name), fmt.Sprint("Process ", number))
			t.Processes = append(t.Processes, Process{Ref: owner, Rank: rank, Number: number, IsMPI: isMPI, Name: name})
			if !known {
				ranks[owner] = rank
			}
		}
		p := &t.Processes[rank]
		p.Locations = append(p.Locations, loc)
		t.places[loc] = place{int32(rank), int32(len(p.Locations) - 1), p.Locations[0]}
	}
	for _, loc := range defs.Groups.At(World(defs, model.ParadigmMPI)).Locations {
		add(loc, true)
	}
	for _, threads := range []bool{true, false} {
		for loc, l := range defs.Locations.All() {
			if l.State != model.Undefined && (l.Type <= model.LocationThread) == threads {
				add(loc, false)
			}
		}
	}
	for loc := range defs.Locations.All() {
		add(loc, false)
	}
	return t
}

// Rank returns the rank of the process that loc belongs to, or -1 for no location.
func (t *Topology) Rank(loc Loc) int { return int(t.places[loc].process) }

// Number is [Topology.Rank] as a user is to see it: see [Process.Number].
func (t *Topology) Number(loc Loc) int {
	if rank := t.Rank(loc); rank >= 0 {
		return t.Processes[rank].Number
	}
	return -1
}

// numberFor returns the number of the next process, whose main thread is given.
func (t *Topology) numberFor(main Loc) int {
	kept := provenance.Of(t.defs).Ranks
	if int(main) < len(kept) {
		return kept[main]
	}
	return len(kept) + len(t.Processes) // above all that are kept
}

// Thread returns the place of loc among the locations of its process.
func (t *Topology) Thread(loc Loc) int { return int(t.places[loc].thread) }

// Main returns the main thread of the process that loc belongs to.
func (t *Topology) Main(loc Loc) Loc { return t.places[loc].main }

// Locations returns all locations, process by process.
func (t *Topology) Locations() []Loc {
	var all []Loc
	for _, p := range t.Processes {
		all = append(all, p.Locations...)
	}
	return all
}

// MainsFirst returns all locations: the main threads in rank order, then the others.
func (t *Topology) MainsFirst() []Loc {
	all := t.Locations()
	slices.SortStableFunc(all, func(a, b Loc) int { return min(t.Thread(a), 1) - min(t.Thread(b), 1) })
	return all
}

// ThreadName returns the name of loc within its process, which is never empty.
func (t *Topology) ThreadName(loc Loc) string {
	return cmp.Or(t.ownName(loc), fmt.Sprint("Thread ", t.Thread(loc)))
}

const apartEnding = " (main)"

// NameApart returns the name to write for a location that is called like its process, where the
// two have to differ. A Topology takes it for the name that it was.
func NameApart(name string) string { return name + apartEnding }

func (t *Topology) ownName(loc Loc) string {
	location := t.defs.Locations.At(loc)
	name := t.defs.Text(location.Name)
	if stem := strings.TrimSuffix(name, apartEnding); stem == t.defs.Text(t.defs.Processes.At(location.Process).Name) {
		return stem
	}
	return name
}

// UniqueNames returns a name for each location, indexed by reference, for formats with a flat
// list of locations. Where the locations' own names do not tell them apart, their processes' are added.
func (t *Topology) UniqueNames() []string {
	names := make([]string, len(t.places))
	all := t.Locations()
	uses := map[string]int{}
	for _, loc := range all {
		uses[t.ownName(loc)]++
	}
	ownNamesDo := len(uses) == len(all) && uses[""] == 0
	taken := make(map[string]bool, len(all))
	for _, loc := range all {
		name, process := t.ThreadName(loc), t.Processes[t.Rank(loc)].Name
		switch {
		case ownNamesDo:
		case t.Thread(loc) == 0:
			name = process
		default:
			name = process + ": " + name
		}
		for taken[name] {
			name = fmt.Sprintf("%s (%d.%d)", name, t.Rank(loc), t.Thread(loc))
		}
		names[loc] = name
		taken[name] = true
	}
	return names
}

// ShownID returns the id by which dump shows a location, and --locations takes it.
func ShownID(defs *model.Definitions, loc Loc) uint64 {
	if defs.Locations.At(loc).State == model.Implied {
		return uint64(loc - 1)
	}
	return defs.Locations.At(loc).ID
}

// OneStream returns the streams of a sink that takes all records in time order.
func OneStream(defs *model.Definitions) []model.Stream {
	all := []Loc{0}
	for loc := range defs.Locations.All() {
		all = append(all, loc)
	}
	return []model.Stream{{Locations: all}}
}

// StreamEach returns the streams of a sink that takes each of these locations by itself.
func StreamEach(locations []Loc) []model.Stream {
	streams := make([]model.Stream, len(locations))
	for i := range locations {
		streams[i].Locations = locations[i : i+1]
	}
	return streams
}
