package split

import (
	"errors"

	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/model"
)

// crossing is the cause for the records that are in no piece.
var crossing = model.Cause{Code: "crosses-edge", Reason: "part of a message or an operation that crosses an edge, and so is in no piece"}

// cancelled keeps what is no message out of the count of those that cross an edge.
var cancelled = model.Cause{Code: "send-cancelled", Reason: "it was cancelled, and its receiver is in another piece"}

// account makes one ledger of those of the store and of the pieces. It finds what crosses an edge
// as what was stored and has reached no piece, so that nothing can vanish uncounted. Each piece has
// definitions of its own, which are summed.
type account struct {
	whole    model.Ledger
	read     [256]int64 // of the source
	stored   float64
	progress func(share float64) // may be nil
}

func (a *account) start(store *model.Ledger) {
	// The pieces say how events are written in the end.
	for _, b := range a.takeNotes(store, func(n model.Note) bool { return n.Code == "written-as" }) {
		a.stored += float64(b.Written)
		if !b.Kind.IsDefinition() {
			a.read[b.Kind] = b.Read
		}
		b.Read, b.Written, b.Added = b.Rewritten+b.Filtered+b.Dropped, 0, 0
		a.whole.Count(b)
	}
}

func (a *account) add(piece *model.Ledger) {
	var written float64
	isElsewhere := func(n model.Note) bool {
		return n.Code == "location-filtered" || n.Code == "other-half-filtered" || n.Code == "outside-window"
	}
	for _, b := range a.takeNotes(piece, isElsewhere) {
		b.Read = b.Written + b.Rewritten + b.Filtered + b.Dropped
		a.whole.Count(b)
		if !b.Kind.IsDefinition() {
			written += float64(b.Read)
		}
	}
	if a.progress != nil {
		a.progress(written / max(a.stored, 1))
	}
}

// takeNotes takes over the notes of a ledger, except some, and returns its balances without the records of those.
func (a *account) takeNotes(from *model.Ledger, except func(model.Note) bool) []model.Balance {
	var rest model.Ledger
	for _, b := range from.Balances() {
		rest.Count(b)
	}
	for _, n := range from.Notes() {
		switch {
		case n.Effect == model.Missing:
			a.whole.Miss(errors.New(n.Reason))
		case !except(n):
			a.whole.Note(n)
		case n.Effect == model.Rewritten:
			rest.Count(model.Balance{Kind: n.Kind, Rewritten: -n.Count})
		default:
			rest.Count(model.Balance{Kind: n.Kind, Filtered: -n.Count})
		}
	}
	return rest.Balances()
}

func (a *account) finish() *model.Ledger {
	var settled [256]model.Balance
	for _, b := range a.whole.Balances() {
		settled[b.Kind] = b
	}
	for _, k := range kinds.Events {
		missing := a.read[k] - settled[k].Read
		if missing >= 0 {
			a.whole.Count(model.Balance{Kind: k, Read: missing, Dropped: missing})
			a.whole.Note(crossing.Note(model.Dropped, k, missing, ""))
			continue
		}
		// A piece has completed requests that the source never does.
		added := min(-missing, settled[k].Written)
		a.whole.Count(model.Balance{Kind: k, Read: missing, Written: -added, Dropped: missing + added, Added: added})
	}
	return &a.whole
}
