package lower

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/model"
)

var (
	classInText    = model.Cause{Code: "marker-class-in-text", Reason: "its name heads the text of its markers"}
	markerScope    = model.Cause{Code: "marker-scope", Fields: "scope", Reason: "a comment is about one location or the whole trace; written for the whole"}
	markerDuration = model.Cause{Code: "marker-duration", Fields: "duration", Reason: "a comment has no duration"}
)

// markers turns markers, which stand among the definitions, into Comment events.
func markers(l *lowering) {
	if l.takes(model.DefMarker) || !l.takes(model.Comment) {
		return
	}
	l.UsesUp[model.DefMarker] = flow.WrittenAs(model.Comment)
	l.UsesUp[model.DefMarkerClass] = classInText
	for _, marker := range l.defs.Markers.All() {
		var at flow.Location
		if marker.Scope.Target == model.DefLocation {
			at = flow.Location(marker.Scope.Bits)
		} else if marker.Scope.Type == model.TypeRef {
			l.ledger.Add(model.FieldLost, model.DefMarker, markerScope)
		}
		if marker.Duration != 0 {
			l.ledger.Add(model.FieldLost, model.DefMarker, markerDuration)
		}
		text := marker.Text
		if class := l.defs.MarkerClasses.At(marker.Class); class.Category != "" {
			text = class.Category + ": " + text
		}
		e := l.Added.Add(model.Comment, at, marker.Time)
		e.Origin = model.Added
		l.Added.SetData(e, []byte(text))
	}
	slices.SortStableFunc(l.Added.Events, func(a, b model.Event) int { return cmp.Compare(a.Time, b.Time) })
}
