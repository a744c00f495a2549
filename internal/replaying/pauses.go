package replaying

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// pauseComments, followed by a rank, stand for Measurement records in a format that has none. They
// name the rank because VTF3's comments have no location. Files keep these words, so they never change.
var pauseComments = map[uint8][]byte{
	model.MeasurementOn:  []byte("tracecvt: measurement on, rank "),
	model.MeasurementOff: []byte("tracecvt: measurement off, rank "),
}

// PauseComment returns the comment that stands for a Measurement record, or nil if there is none.
func PauseComment(t *topology.Topology, e *model.Event) []byte {
	words := pauseComments[e.Control().Mode]
	if words == nil || e.Location == 0 {
		return nil
	}
	comment := fmt.Appendf(nil, "%s%d", words, t.Rank(e.Location))
	if thread := t.Thread(e.Location); thread > 0 {
		comment = fmt.Appendf(comment, ", thread %d", thread)
	}
	return comment
}

// PauseOf returns the mode and the location of the Measurement record that an event stands for, or
// the mode 0. That is the [PauseComment] of a main thread, or either end of the call that VampirTrace
// records for a pause. The topology is that of the uncut trace.
func PauseOf(defs *model.Definitions, t *topology.Topology, b *model.Batch, e *model.Event) (mode uint8, at topology.Loc) {
	switch {
	case e.Kind == model.Comment:
		return pauseInComment(t, b.Data(e), e.Location)
	case e.Kind == model.Enter && isPause(defs, e):
		return model.MeasurementOff, e.Location
	case e.Kind == model.Leave && isPause(defs, e):
		return model.MeasurementOn, e.Location
	default:
		return 0, 0
	}
}

func pauseInComment(t *topology.Topology, comment []byte, at topology.Loc) (uint8, topology.Loc) {
	for mode, words := range pauseComments {
		number, isPause := bytes.CutPrefix(comment, words)
		if !isPause {
			continue
		}
		rank, err := strconv.ParseUint(string(number), 10, 31)
		switch {
		case err != nil:
		case at != 0:
			return mode, at
		case int(rank) < len(t.Processes):
			return mode, t.Processes[rank].Locations[0]
		}
	}
	return 0, 0
}

func isPause(defs *model.Definitions, e *model.Event) bool {
	region := defs.Regions.At(e.Call().Region)
	return region.Paradigm == model.ParadigmMeasurement && defs.Text(region.Name) == "tracing off"
}
