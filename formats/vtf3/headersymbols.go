package vtf3

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/internal/naming"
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
		t.byName[name] = &activity{token: t.tokens.claim(wanted, wanted > 0 && wanted <= math.MaxInt32)}
	}
	return t.byName[name]
}

func (h *header) writeSymbols() {
	categories, activities := naming.Categories(h.defs), activityTable{byName: map[string]*activity{}}
	for ref, group := range h.defs.Groups.All() {
		name := h.defs.Text(group.Name)
		if group.Type != model.GroupRegions || len(group.Regions) == 0 {
			continue
		}
		if h.keptGroups[ref] = true; h.isCopy {
			activities.named(name, group.ID)
		}
		if slices.ContainsFunc(group.Regions, func(r regionRef) bool { return categories[r] != name }) {
			h.ledger.Lose(model.DefGroup, "a VTF3 symbol belongs to one activity only")
		}
	}
	h.states = slices.Repeat([]state{noState}, h.defs.Regions.Len()+1)
	for ref, region := range h.defs.Regions.All() {
		if region.State == model.Undefined {
			categories[ref] = undefinedActivity
		}
		a := activities.named(categories[ref], 0)
		h.writeActivity(a, categories[ref])
		h.writeSymbol(ref, a, categories[ref])
	}
	// Only the binary encoding defines an activity apart from its symbols.
	for ref, group := range h.defs.Groups.All() {
		if name := h.defs.Text(group.Name); group.Type == model.GroupRegions && !h.keptGroups[ref] && h.isSameEncoding {
			before := len(h.bytes)
			h.writeActivity(activities.named(name, group.ID), name)
			h.keptGroups[ref] = len(h.bytes) > before
		}
	}
}

func (h *header) writeActivity(a *activity, name string) {
	if !a.isWritten {
		r := h.define(model.DefGroup, codeActivity, name)
		r.to.activity, a.isWritten = a.token, true
		h.put(r)
	}
}

func (h *header) writeSymbol(ref regionRef, a *activity, category string) {
	region, name := h.defs.Regions.At(ref), naming.Region(h.defs, ref)
	wanted := uint64(ref)
	if h.isCopy || region.State == model.Undefined {
		wanted = region.ID
	}
	if h.states[ref] = (state{a.token, a.numbers.claim(wanted, true)}); region.State == model.Undefined {
		return
	}
	r := h.define(model.DefRegion, codeSymbol, name)
	if r.to = h.states[ref]; h.hasFile(region) {
		r.source = place{h.sourceFiles[region.File], int32(region.BeginLine), true}
	}
	if !h.isCopy || region.State == model.Declared || name != stateName(category, r.to.number) {
		h.put(r)
	}
	if h.exceedsSymbol(region, name, category) {
		h.lose("a VTF3 symbol has only a name, an activity and a first line")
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
