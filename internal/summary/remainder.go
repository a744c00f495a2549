package summary

import (
	"strings"

	"github.com/tracecvt/tracecvt/model"
)

// remainder counts what has no line of its own.
type remainder struct {
	lostEvents, changes, notes      int64
	definitionDetails, eventDetails int64
}

func (r *remainder) addDetail(n model.Note) {
	switch {
	case !n.Effect.IsLoss():
	case n.Kind == 0 || n.Kind.IsDefinition():
		r.definitionDetails++
	case n.Effect == model.Dropped:
		r.lostEvents += n.Count
	default:
		r.eventDetails++
	}
}

func (r *remainder) add(entries []*entry) {
	for _, e := range entries {
		first := e.notes[0]
		switch {
		case e.label == removed: // the user has asked for it
		case e.label == lost && first.Kind != 0 && !isDefinition(first.Kind):
			r.lostEvents += e.count()
		case e.label == changed || first.Effect.IsLoss():
			r.changes++
		default:
			r.notes++
		}
	}
}

func (r *remainder) lines() int {
	if *r == (remainder{}) {
		return 0
	}
	return 1
}

func (r *remainder) hasOnlyDetails() bool { return r.lostEvents+r.changes+r.notes == 0 }

func (r *remainder) String() string {
	of := "definitions and events"
	switch {
	case r.eventDetails == 0:
		of = "definitions"
	case r.definitionDetails == 0:
		of = "events"
	}
	var items []string
	add := func(n int64, noun string) {
		if n > 0 {
			items = append(items, counted(n, noun))
		}
	}
	add(r.lostEvents, "more lost event")
	add(r.changes, "more change")
	add(r.notes, "more note")
	add(r.definitionDetails+r.eventDetails, "detail of "+of+"|details of "+of)
	line := strings.Join(items, ", ") + " (--verbose)"
	if width("  and "+line) > mostColumns {
		line = strings.NewReplacer("more ", "", " of "+of, "").Replace(line)
	}
	return line
}
