package convert

import "github.com/tracecvt/tracecvt/model"

// tally counts for one goroutine, so that the shared ledger is touched once for many events.
type tally []tallyLine

type tallyLine struct {
	model.Note
	settles bool // the records have left the pipeline, so they also enter the balance
}

func (t *tally) add(line tallyLine) {
	for i := range *t {
		if l := &(*t)[i]; l.Kind == line.Kind && l.Reason == line.Reason && l.Effect == line.Effect {
			l.Count++
			return
		}
	}
	line.Count = 1
	*t = append(*t, line)
}

func (t *tally) note(effect model.Effect, kind model.Kind, reason string) {
	t.add(tallyLine{Note: model.Note{Effect: effect, Kind: kind, Reason: reason}})
}

// settle counts a record as filtered, dropped or rewritten.
func (t *tally) settle(effect model.Effect, kind model.Kind, reason string) {
	t.add(tallyLine{model.Note{Effect: effect, Kind: kind, Reason: reason}, true})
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
