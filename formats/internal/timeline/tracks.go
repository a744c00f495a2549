package timeline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// wholeTraceName names the track of events without a location.
const wholeTraceName = "Whole trace"

// Track is a location as a viewer lists it. Its ids are small, whatever the source's
// were, and they count up in rank order. A main thread has the id of its process.
type Track struct {
	At            Loc
	PID, TID      int
	Thread        int // the place within the process
	Process, Name Name
	Ordered       Name // the name of the process, such that the names sort as the ranks do
	Node          Name // 0 if unknown
	// Of is the location whose events the track shows. For a further track it differs from At, and
	// Suffix is what its name adds.
	Of     Loc
	Suffix string
}

// IsMain reports whether the track is the first of its process.
func (t Track) IsMain() bool { return t.TID == t.PID }

// tracks returns the track of each location, process by process.
func (t *Trace) tracks() []Track {
	var tracks []Track
	next := t.wholeTraceID() + 1
	ordered := orderedNames(t.Topology.Processes)
	for i, p := range t.Topology.Processes {
		node := t.Of(model.DefNode, uint32(t.Defs.Processes.At(p.Ref).Node))
		for thread, at := range p.Locations {
			track := Track{
				At: at, Of: at, PID: p.Number + 1, TID: p.Number + 1, Thread: thread,
				Process: t.Intern(p.Name), Name: t.Intern(t.Topology.ThreadName(at)), Node: node,
				Ordered: t.Intern(ordered[i]),
			}
			if thread > 0 {
				track.TID = next
				next++
			}
			tracks = append(tracks, track)
		}
	}
	return tracks
}

func (t *Trace) wholeTraceID() int {
	id := 1
	for _, p := range t.Topology.Processes {
		id = max(id, p.Number+2)
	}
	return id
}

// orderedNames pads the rank with which each name ends: "MPI Rank 007". If the names are of
// any other kind, it puts the rank before them.
func orderedNames(processes []topology.Process) []string {
	if len(processes) == 0 {
		return nil
	}
	last := processes[len(processes)-1]
	width := len(strconv.Itoa(last.Number))
	stem := strings.TrimSuffix(last.Name, strconv.Itoa(last.Number))
	differs := slices.ContainsFunc(processes, func(p topology.Process) bool { return p.Name != stem+strconv.Itoa(p.Number) })
	names := make([]string, len(processes))
	for i, p := range processes {
		switch {
		case len(processes) == 1:
			names[i] = p.Name
		case differs:
			names[i] = fmt.Sprintf("%0*d: %s", width, p.Number, p.Name)
		default:
			names[i] = fmt.Sprintf("%s%0*d", stem, width, p.Number)
		}
	}
	return names
}

// ProcessTitle returns what Perfetto is to call the process of a track. It shows the pid after that,
// so a name that ends in a number has to say what the next one is: "MPI Rank 10, pid 11".
func (t *Trace) ProcessTitle(track Track) string {
	name := t.Text(track.Ordered)
	if strings.TrimRight(name, "0123456789") != name {
		return name + ", pid"
	}
	return name
}

// wholeTrace returns the track of location 0, which comes after all others.
func (t *Trace) wholeTrace() Track {
	id, name := t.wholeTraceID(), t.Intern(wholeTraceName)
	return Track{PID: id, TID: id, Process: name, Ordered: name, Name: name}
}
