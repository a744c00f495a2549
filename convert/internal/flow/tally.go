package flow

import "github.com/tracecvt/tracecvt/model"

// tally counts for one goroutine, so that the shared ledger is touched once for many events.
type tally []tallyLine

type tallyLine struct {
	model.Note
	settles bool // the records have left the pipeline, so they also enter the balance
}

func (t *tally) add(effect model.Effect, kind model.Kind, cause *model.Cause, settles bool) {
	for i := range *t {
		if l := &(*t)[i]; l.Kind == kind && l.Reason == cause.Reason && l.Effect == effect {
			l.Count++
			return
		}
	}
	*t = append(*t, tallyLine{cause.Note(effect, kind, 1, ""), settles})
}

func (t *tally) note(effect model.Effect, kind model.Kind, cause *model.Cause) {
	t.add(effect, kind, cause, false)
}

// settle counts a record as filtered, dropped or rewritten.
func (t *tally) settle(effect model.Effect, kind model.Kind, cause *model.Cause) {
	t.add(effect, kind, cause, true)
}

func (t *tally) flush(ledger *model.Ledger) {
	for _, line := range *t {
		ledger.Note(line.Note)
		if !line.settles {
			continue
		}
		balance := model.Balance{Kind: line.Kind}
		switch line.Effect {
		case model.Filtered:
			balance.Filtered = line.Count
		case model.Rewritten:
			balance.Rewritten = line.Count
		default:
			balance.Dropped = line.Count
		}
		ledger.Count(balance)
	}
	*t = (*t)[:0]
}
