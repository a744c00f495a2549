package flow

import (
	"fmt"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/model"
)

// handleDefinitions runs the definitions through the caller's tables. It returns the tables
// for the events: those, each followed by the clean-up of what it removed and the check of what it made.
func (r *run) handleDefinitions() ([]*Table, error) {
	var tables []*Table
	var gone Removals
	if provenance.Of(r.defs).Traces != nil { // the run closes the open calls of a merge, so what it delivers is one trace
		provenance.Set(r.defs, func(f *provenance.Facts) { f.Traces = nil })
	}
	for _, table := range r.Tables {
		if err := r.define(table); err != nil {
			return nil, err
		}
		provenance.Set(r.defs, func(f *provenance.Facts) { f.IsEdited = true })
		tables = append(tables, table)
		before := gone.clone()
		if gone.Prune(r.defs) {
			r.accountRemovals(&before, &gone, table.cause())
			tables = append(tables, gone.clone().table(table.cause()))
		}
		if !table.IsForeign {
			continue
		}
		r.followRenamings()
		references := fault.NewReferences(r.defs)
		if err := references.Definitions(r.defs); err != nil {
			return nil, table.mistake(err)
		}
		if table.handlesEvents() {
			tables = append(tables, table.check(references))
		}
	}
	return tables, nil
}

func (r *run) define(table *Table) error {
	if table.Start != nil {
		if err := table.Start(r.defs); err != nil {
			return err
		}
	}
	record := Record{Defs: r.defs, Ledger: r.ledger, table: table}
	for record.Index, record.Def = range r.defs.All() {
		if handler := table.On[record.Def.Kind()]; handler != nil {
			if err := handler(&record); err != nil {
				return err
			}
		}
	}
	return nil
}

// followRenamings keeps a region's old name from living on as a canonical name that only repeated it.
func (r *run) followRenamings() {
	source := r.source.Definitions()
	for ref, was := range source.Regions.All() {
		region := r.defs.Regions.At(ref)
		isRepeated := was.CanonicalName != 0 && source.Text(was.CanonicalName) == source.Text(was.Name)
		isLeftBehind := region.CanonicalName == was.CanonicalName && r.defs.Text(was.CanonicalName) == source.Text(was.Name)
		if isRepeated && isLeftBehind && r.defs.Text(region.Name) != source.Text(was.Name) {
			region.CanonicalName = region.Name
		}
	}
}

func (t *Table) mistake(err error) error {
	if t.Cause.Reason == "" {
		return fmt.Errorf("after a handler table: %w", err)
	}
	return fmt.Errorf("after the handler table %q: %w", t.Cause.Reason, err)
}

// check returns a table that fails at the first event that t has left with a bad reference.
func (t *Table) check(references *fault.References) *Table {
	check := &Table{Concurrent: true}
	for k := range check.On { // a handler may have set any kind
		check.On[k] = func(r *Record) error {
			if err := references.Event(r.Batch, r.Event); err != nil {
				return t.mistake(err)
			}
			return nil
		}
	}
	return check
}

func (gone *Removals) clone() (copied Removals) {
	for k, flags := range gone {
		copied[k] = append([]bool(nil), flags...)
	}
	return copied
}

func (r *run) accountRemovals(before, after *Removals, cause model.Cause) {
	var removed tally
	for index, def := range r.source.Definitions().All() {
		ref := model.Value{Type: model.TypeRef, Target: def.Kind(), Bits: uint64(index)}
		if def.Identity().State == model.Declared && after.has(ref) && !before.has(ref) {
			removed.settle(model.Filtered, def.Kind(), &cause)
		}
	}
	removed.flush(r.ledger)
}

// accountDefinitions enters the definitions that the source declares into the ledger.
func (r *run) accountDefinitions(out *outlet) {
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
		case out.accepts[k], k == model.DefString: // strings go where the records that use them go
			written[k]++
		case out.UsesUp[k].Code != "":
			lost.settle(model.Rewritten, k, &out.UsesUp[k])
		default:
			lost.settle(model.Dropped, k, new(out.whyDropped(k)))
		}
	}
	lost.flush(r.ledger)
	for k := range model.Kinds() {
		r.ledger.Count(model.Balance{Kind: k, Written: written[k]})
	}
}
