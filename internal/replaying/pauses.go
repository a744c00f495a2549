package replaying

import "github.com/tracecvt/tracecvt/model"

// pauseComments stand for Measurement records in a format that has none. Released files have
// these words, so they never change.
var pauseComments = [...]string{model.MeasurementOn: "tracecvt: measurement on", model.MeasurementOff: "tracecvt: measurement off"}

// PauseComment returns the comment that stands for a Measurement record, or "" for an unknown mode.
func PauseComment(mode uint8) string {
	if int(mode) >= len(pauseComments) {
		return ""
	}
	return pauseComments[mode]
}

// PauseMode returns the mode of the Measurement record that an event stands for, or 0. That is a
// [PauseComment], or either end of the call that VampirTrace records for a pause.
func PauseMode(defs *model.Definitions, b *model.Batch, e *model.Event) uint8 {
	switch {
	case e.Kind == model.Comment && e.Location != 0:
		for mode, comment := range pauseComments {
			if comment == string(b.Data(e)) {
				return uint8(mode)
			}
		}
	case e.Kind == model.Enter && isPause(defs, e):
		return model.MeasurementOff
	case e.Kind == model.Leave && isPause(defs, e):
		return model.MeasurementOn
	}
	return 0
}

func isPause(defs *model.Definitions, e *model.Event) bool {
	region := defs.Regions.At(e.Call().Region)
	return region.Paradigm == model.ParadigmMeasurement && defs.Text(region.Name) == "tracing off"
}
