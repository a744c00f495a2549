package timeline

import "github.com/tracecvt/tracecvt/model"

// wholeTraceName names the track of events without a location.
const wholeTraceName = "Whole trace"

// Track is a location as a viewer lists it. Its ids are small, whatever the source's
// were, and they count up in rank order. A main thread has the id of its process.
type Track struct {
	At            Loc
	PID, TID      int
	Thread        int // the place within the process
	Process, Name Name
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
	for _, p := range t.Topology.Processes {
		node := t.Of(model.DefNode, uint32(t.Defs.Processes.At(p.Ref).Node))
		for thread, at := range p.Locations {
			track := Track{
				At: at, Of: at, PID: p.Number + 1, TID: p.Number + 1, Thread: thread,
				Process: t.Intern(p.Name), Name: t.Intern(t.Topology.ThreadName(at)), Node: node,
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

// wholeTrace returns the track of location 0, which comes after all others.
func (t *Trace) wholeTrace() Track {
	id, name := t.wholeTraceID(), t.Intern(wholeTraceName)
	return Track{PID: id, TID: id, Process: name, Name: name}
}
