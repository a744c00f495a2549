package convert

import (
	"cmp"

	"github.com/tracecvt/tracecvt/model"
)

// handleDefinitions runs the definitions through the caller's tables. It returns the tables
// for the events: those, each followed by the clean-up of what it removed.
func (r *run) handleDefinitions() ([]*Table, error) {
	var tables []*Table
	var gone removals
	for _, table := range r.Tables {
		if table.Start != nil {
			if err := table.Start(r.defs); err != nil {
				return nil, err
			}
		}
		record := Record{Defs: r.defs, Ledger: r.ledger, table: table}
		for record.Index, record.Def = range r.defs.All() {
			if handler := table.On[record.Def.Kind()]; handler != nil {
				if err := handler(&record); err != nil {
					return nil, err
				}
			}
		}
		tables = append(tables, table)
		before := gone.clone()
		if gone.prune(r.defs) {
			r.accountRemovals(&before, &gone, table.reason())
			tables = append(tables, gone.clone().table(table.reason()))
		}
	}
	return tables, nil
}

func (gone *removals) clone() (copied removals) {
	for k, flags := range gone {
		copied[k] = append([]bool(nil), flags...)
	}
	return copied
}

func (r *run) accountRemovals(before, after *removals, reason string) {
	var removed tally
	for index, def := range r.source.Definitions().All() {
		ref := model.Value{Type: model.TypeRef, Target: def.Kind(), Bits: uint64(index)}
		if def.Identity().State == model.Declared && after.has(ref) && !before.has(ref) {
			removed.settle(model.Filtered, def.Kind(), reason)
		}
	}
	removed.flush(r.ledger)
}

// accountDefinitions enters the definitions that the source declares into the ledger.
func (r *run) accountDefinitions(l *lowering) {
	var written [256]int64
	var lost tally
	for index, def := range r.source.Definitions().All() {
		k := def.Kind()
		if def.Identity().State != model.Declared {
			continue
		}
		r.read[k].Add(1)
		switch {
		case r.defs.At(k, index).Identity().State == model.Removed:
		case l.takes(k), k == model.DefString: // strings go where the records that use them go
			written[k]++
		case l.usesUp[k] != "":
			lost.settle(model.Rewritten, k, l.usesUp[k])
		default:
			lost.settle(model.Dropped, k, cmp.Or(l.whyDropped[k], noEquivalent))
		}
	}
	lost.flush(r.ledger)
	for k := range model.Kinds() {
		r.ledger.Count(model.Balance{Kind: k, Written: written[k]})
	}
}
