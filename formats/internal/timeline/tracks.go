package timeline

import "github.com/tracecvt/tracecvt/model"

// wholeTrace names the track of events without a location.
const wholeTrace = "Whole trace"

// Track is a location as a viewer lists it. Its ids are small and dense, whatever the source's
// were, and they count up in rank order. A main thread has the id of its process.
type Track struct {
	At            Loc
	PID, TID      int
	Thread        int // the place within the process
	Process, Name Name
	Node          Name // 0 if unknown
}

// IsMain reports whether the track is the first of its process.
func (t Track) IsMain() bool { return t.TID == t.PID }

// Tracks returns the track of each location, process by process.
func (t *Trace) Tracks() []Track {
	var tracks []Track
	next := len(t.Topology.Processes) + 2 // after the one of the whole trace
	for _, p := range t.Topology.Processes {
		node := t.Of(model.DefNode, uint32(t.Defs.Processes.At(p.Ref).Node))
		for thread, at := range p.Locations {
			track := Track{at, p.Rank + 1, p.Rank + 1, thread, t.Intern(p.Name), t.Intern(t.Topology.ThreadName(at)), node}
			if thread > 0 {
				track.TID, next = next, next+1
			}
			tracks = append(tracks, track)
		}
	}
	return tracks
}

// WholeTrace returns the track of location 0, which comes after all others.
func (t *Trace) WholeTrace() Track {
	id, name := len(t.Topology.Processes)+1, t.Intern(wholeTrace)
	return Track{PID: id, TID: id, Process: name, Name: name}
}
