package write

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// activity is a category of regions on its way into the file.
type activity struct {
	token     int32
	numbers   tokens
	isWritten bool
}

type activityTable struct {
	byName map[string]*activity
	tokens tokens
}

func (t *activityTable) named(name string, wanted uint64) *activity {
	if t.byName[name] == nil {
		t.byName[name] = &activity{token: t.tokens.Claim(int32(wanted), wanted > 0 && wanted <= math.MaxInt32), numbers: newTokens()}
	}
	return t.byName[name]
}

func (h *header) writeSymbols() {
	categories := naming.Categories(h.defs)
	activities := activityTable{byName: map[string]*activity{}, tokens: newTokens()}
	for ref, group := range h.defs.Groups.All() {
		name := h.defs.Text(group.Name)
		if group.Type != model.GroupRegions || len(group.Regions) == 0 {
			continue
		}
		h.keptGroups[ref] = true
		if h.isCopy {
			activities.named(name, group.ID)
		}
		if slices.ContainsFunc(group.Regions, func(r relate.Region) bool { return categories[r] != name }) {
			h.ledger.Add(model.FieldLost, model.DefGroup, oneActivity)
		}
	}
	h.states = slices.Repeat([]wire.State{wire.NoState}, h.defs.Regions.Len()+1)
	for ref, region := range h.defs.Regions.All() {
		if region.State == model.Undefined {
			categories[ref] = convention.UndefinedActivity
		}
		a := activities.named(categories[ref], 0)
		h.writeActivity(a, categories[ref])
		h.writeSymbol(ref, a, categories[ref])
	}
	// Only the binary encoding defines an activity apart from its symbols.
	for ref, group := range h.defs.Groups.All() {
		if name := h.defs.Text(group.Name); group.Type == model.GroupRegions && !h.keptGroups[ref] && h.isSameEncoding {
			before := len(h.Out)
			h.writeActivity(activities.named(name, group.ID), name)
			h.keptGroups[ref] = len(h.Out) > before
		}
	}
}

func (h *header) writeActivity(a *activity, name string) {
	if !a.isWritten {
		r := h.define(model.DefGroup, wire.CodeActivity, name)
		r.To.Activity, a.isWritten = a.token, true
		h.put(r)
	}
}

func (h *header) writeSymbol(ref relate.Region, a *activity, category string) {
	region := h.defs.Regions.At(ref)
	name := naming.Region(h.defs, ref)
	wanted := uint64(ref)
	if h.isCopy || region.State == model.Undefined {
		wanted = region.ID
	}
	h.states[ref] = wire.State{Activity: a.token, Number: a.numbers.Claim(int32(wanted), true)}
	if region.State == model.Undefined {
		return
	}
	r := h.define(model.DefRegion, wire.CodeSymbol, name)
	r.To = h.states[ref]
	if h.hasFile(region) {
		r.Source = wire.Place{File: h.sourceFiles[region.File], Line: int32(region.BeginLine), IsSet: true}
	}
	if !h.isCopy || region.State == model.Declared || name != convention.StateName(category, r.To.Number) {
		h.put(r)
		h.hasSymbols = true
	}
	if h.exceedsSymbol(region, name, category) {
		h.lose(regionDetails)
	}
}

// exceedsSymbol reports whether a region says more than a decoder can tell from its symbol.
func (h *header) exceedsSymbol(region *model.Region, name, category string) bool {
	paradigm, role := naming.Classify(name, category)
	canonical := h.defs.Text(region.CanonicalName)
	return canonical != "" && canonical != name || h.defs.Text(region.Description) != "" ||
		region.Flags != 0 || region.EndLine > region.BeginLine || region.BeginLine != 0 && !h.hasFile(region) ||
		region.Paradigm != model.ParadigmUnknown && region.Paradigm != paradigm ||
		region.Role != model.RoleUnknown && region.Role != role
}
