package convert

import (
	"cmp"
	"io"
	"slices"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// lowerMarkers turns markers, which stand among the definitions, into Comment events.
func lowerMarkers(l *lowering) {
	if !l.takes(model.DefMarker) && l.takes(model.Comment) {
		l.usesUp[model.DefMarker] = writtenAs[model.Comment]
		l.usesUp[model.DefMarkerClass] = "its name heads the text of its markers"
	}
}

// markerFlow returns the stream of those comments, if there are any.
func (l *lowering) markerFlow(ledger *model.Ledger) []flow {
	if l.usesUp[model.DefMarker] == "" {
		return nil
	}
	var comments model.Batch
	var locations []location
	for _, marker := range l.defs.Markers.All() {
		var at location
		if marker.Scope.Target == model.DefLocation {
			at = location(marker.Scope.Bits)
		} else if marker.Scope.Type == model.TypeRef {
			ledger.Lose(model.DefMarker, "a comment is about one location or the whole trace; written for the whole")
		}
		if marker.Duration != 0 {
			ledger.Lose(model.DefMarker, "a comment has no duration")
		}
		text := marker.Text
		if class := l.defs.MarkerClasses.At(marker.Class); class.Category != "" {
			text = class.Category + ": " + text
		}
		e := comments.Add(model.Comment, at, marker.Time)
		e.Origin = model.Added
		comments.SetData(e, []byte(text))
		locations = append(locations, at)
	}
	if len(locations) == 0 {
		return nil
	}
	slices.SortStableFunc(comments.Events, func(a, b model.Event) int { return cmp.Compare(a.Time, b.Time) })
	return []flow{{locations: locations, open: func(budget) (model.Reader, error) { return oneBatch{batch: &comments}, nil }}}
}

type oneBatch struct {
	scratch.Empty
	batch *model.Batch
}

func (o oneBatch) Read(b *model.Batch) error {
	appendAll(b, o.batch, o.batch.Events)
	return io.EOF
}
