// Package news chooses the notes of a ledger that belong beside the answer of an analysis.
package news

import "github.com/tracecvt/tracecvt/model"

// Profiled are the kinds, as read, that a profile is made of.
var Profiled = model.KindSet{}.With(
	model.Enter, model.Leave, model.Point, model.ContextEnter, model.ContextLeave, model.ContextSample,
	model.DetachedEnter, model.DetachedLeave, model.ThreadTaskSwitch, model.OmpTaskSwitch,
	model.Send, model.Recv, model.Isend, model.Irecv,
	model.Collective, model.CollectiveBegin, model.CollectiveEnd, model.CollectiveRequest, model.CollectiveComplete)

// Of keeps the notes that bear on an answer made from the given kinds. That other kinds were left
// out or simplified is no news, and neither is what the caller has filtered.
func Of(notes []model.Note, used model.KindSet) []model.Note {
	kept := []model.Note{}
	for _, note := range notes {
		switch note.Effect {
		case model.Missing, model.Warning:
			kept = append(kept, note)
		case model.Dropped, model.FieldLost, model.Repaired:
			if note.Kind == 0 || used.Has(note.Kind) {
				kept = append(kept, note)
			}
		}
	}
	return kept
}
