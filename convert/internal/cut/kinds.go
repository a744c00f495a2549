package cut

import (
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/convert/internal/lower"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// DropKinds is convert.DropKinds.
func DropKinds(kinds ...model.Kind) *flow.Table {
	gone := relate.Whole(model.KindSet{}.With(kinds...))
	if gone.Has(model.Enter) {
		gone = gone.With(model.ParameterString, model.ParameterInt, model.ParameterUint)
	}
	t := &flow.Table{Cause: kindFiltered, Concurrent: true, Start: declareCut}
	if slices.ContainsFunc(kinds, func(k model.Kind) bool { return !k.IsDefinition() && !k.IsDerived() }) {
		dropDerived(t)
	}
	for k := range model.Kinds() {
		if gone.Has(k) {
			t.On[k] = drop
		}
	}
	switch {
	case gone.Has(model.IsendComplete) && !gone.Has(model.Isend):
		dropRequests(t, gone)
	case gone.Has(model.CollectiveRequest) && !gone.Has(model.RequestTest):
		dropCollectiveTests(t)
	}
	return t
}

func drop(r *flow.Record) error {
	r.Drop()
	return nil
}

// dropRequests treats messages as for an output without requests: they become blocking ones, and a
// cancelled send goes.
func dropRequests(t *flow.Table, gone model.KindSet) {
	needs := consume.Everything()
	needs.Kinds = needs.Kinds.Without(model.Isend, model.Irecv)
	var rules *flow.Table
	t.ByProcess = true
	t.Start = func(defs *model.Definitions) error {
		rules = &lower.For(defs, needs, new(model.Ledger)).Table
		return declareCut(defs)
	}
	for _, k := range []model.Kind{model.Isend, model.IsendComplete, model.IrecvRequest, model.Irecv, model.Recv, model.RequestCancelled} {
		t.On[k] = func(r *flow.Record) error {
			err := rules.On[k](r)
			if gone.Has(k) {
				r.Drop()
			}
			return err
		}
	}
}

// dropCollectiveTests drops non-blocking collectives with their tests, whose kind messages use too.
func dropCollectiveTests(t *flow.Table) {
	type requests = relate.Pending[uint64, struct{}]
	var open flow.PerLocation[requests]
	t.Start = func(defs *model.Definitions) error {
		open = flow.NewPerLocation[requests](defs)
		return declareCut(defs)
	}
	follow := func(r *flow.Record) error {
		at, request := r.Event.Location, r.Event.Collective().Request
		open.At(at).End(request, at)
		if r.Event.Kind == model.CollectiveRequest {
			open.At(at).Begin(request, at, struct{}{})
		}
		return drop(r)
	}
	t.On[model.CollectiveRequest], t.On[model.CollectiveComplete] = follow, follow
	t.On[model.RequestTest] = func(r *flow.Record) error {
		if at := r.Event.Location; open.At(at).Find(r.Event.Message().Request, at) != nil {
			r.Drop()
		}
		return nil
	}
}
