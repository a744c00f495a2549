package write

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
)

// firstTrack is the first type for calls that outlast their callers. A 0 ends the latest call of
// its type, so only calls of different types can overlap.
const firstTrack = 98000000

// outlasting returns the type and the value for a call that outlasts its caller: its usual ones if
// no call of that type is open, and otherwise those on the thread's first free track.
func (w *encoder) outlasting(t *thread, ref relate.Region) region {
	r := *w.regionOf(ref)
	if !slices.ContainsFunc(t.calls.Frames, func(f relate.Frame[openCall]) bool { return f.Value.eventType == r.eventType }) {
		return r
	}
	track := slices.Index(t.isTrackTaken, false)
	if track < 0 {
		track = len(t.isTrackTaken)
		t.isTrackTaken = append(t.isTrackTaken, false)
	}
	t.isTrackTaken[track] = true

	usual, moved := w.pcf.Types[r.eventType], region{firstTrack + uint64(track), uint64(ref), r.state}
	w.nameValue(moved.eventType, 0, "End")
	w.nameValue(moved.eventType, moved.value, usual.Values[r.value])
	described := w.pcf.Type(moved.eventType)
	described.Label = fmt.Sprint("Overlapping call ", track+1)
	described.AddRegion(moved.value, usual.Regions[r.value])
	return moved
}
