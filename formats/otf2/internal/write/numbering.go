package write

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// numbering decides the order of the definitions and their ids. A copy keeps both as far as it
// can. Otherwise ids ascend from 0, and a definition follows those that it refers to.
type numbering struct {
	all       *model.Definitions
	from      origin
	order     []entry
	ids       [256][]uint64 // by kind and reference; undefined for what is not written
	spaces    [256]idSpace
	isOrdered [256][]bool
	worlds    *[256]model.Ref[model.Group]
	strings   ids.UsedStrings // nil in a plain copy, which keeps them all
}

// entry names a definition.
type entry struct {
	kind  model.Kind
	index uint32
}

// idSpace hands out the ids of one space.
type idSpace struct {
	renumbered bool
	hasAdded   bool // it has definitions that are not the source's
	hasKept    bool // free knows the ids of the source's definitions
	free       ids.Numbering[uint64]
}

func newNumbering(defs *model.Definitions, from origin, leading []model.Value) *numbering {
	n := &numbering{all: defs, from: from}
	if !from.isOTF2 || defs.Header.IsCut || provenance.Of(defs).IsEdited {
		n.strings = ids.NewUsedStrings(defs)
	}
	n.arrange(leading)
	n.chooseRenumbered()
	n.assign(n.order)
	// References to what the source never defined stay so, under ids that nothing else has.
	for index, def := range defs.All() {
		if in := spaceOf(def); in != 0 && !n.isOrdered[def.Kind()][index] {
			n.assign([]entry{{def.Kind(), index}})
		}
	}
	return n
}

// numberAdded takes in the definitions that were added since the numbering was made.
func (n *numbering) numberAdded() {
	done := len(n.order)
	n.arrange(nil)
	n.assign(n.order[done:])
}

// spaceOf returns the space in which a definition has an id, or 0.
func spaceOf(def model.Definition) schema.Space {
	l := schema.LayoutsByKind[def.Kind()]
	if native, ok := def.(*model.Native); ok && native.Owner == 0 && native.Code < uint32(len(schema.DefinitionLayouts)) {
		l = schema.DefinitionLayouts[native.Code]
		if l != nil && l.Kind != model.DefNative {
			return 0
		}
	}
	if l == nil {
		return 0
	}
	return l.Space
}

// arrange appends the definitions that are not in the order yet.
func (n *numbering) arrange(leading []model.Value) {
	n.worlds = topology.Worlds(n.all)
	var entries []entry
	for kind := model.DefString; kind.IsDefinition(); kind++ {
		for len(n.ids[kind]) <= n.all.Len(kind) {
			n.ids[kind] = append(n.ids[kind], wire.Undefined)
		}
		n.isOrdered[kind] = append(n.isOrdered[kind], make([]bool, n.all.Len(kind)+1-len(n.isOrdered[kind]))...)
		for index := 1; index <= n.all.Len(kind); index++ {
			if !n.isOrdered[kind][index] {
				entries = append(entries, entry{kind, uint32(index)})
			}
		}
	}
	if n.from.isOTF2 {
		// An Order of 0 wraps around, to the end.
		slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(n.identity(a).Order-1, n.identity(b).Order-1) })
	}
	for _, e := range entries {
		if e.kind > model.DefNode {
			n.placeAll(leading)
			leading = nil
		}
		n.place(e)
	}
}

func (n *numbering) identity(e entry) *model.Def { return n.all.At(e.kind, e.index).Identity() }

// placeAll places what these references name. What the source of a copy has placed stays there.
func (n *numbering) placeAll(refs []model.Value) {
	for _, ref := range refs {
		e := entry{ref.Target, uint32(ref.Bits)}
		if ref.Type == model.TypeRef && e.index != 0 && !n.isOrdered[e.kind][e.index] && (!n.from.isCopy || n.identity(e).Order == 0) {
			n.place(e)
		}
	}
}

func (n *numbering) place(e entry) {
	def := n.all.At(e.kind, e.index)
	state := def.Identity().State
	isWritten := schema.LayoutsByKind[e.kind] != nil && (state != model.Undefined || !n.from.isCopy) ||
		e.kind == model.DefNative && state != model.Undefined && n.from.isOTF2
	if !isWritten || n.isOrdered[e.kind][e.index] || state == model.Removed {
		return
	}
	n.isOrdered[e.kind][e.index] = true
	if group, ok := def.(*model.Group); ok && countsInWorld(group) {
		n.placeAll([]model.Value{n.worlds[group.Paradigm].Value()})
	}
	for _, f := range e.kind.Fields() {
		if f.Type == model.TypeRef || f.Type == model.TypeNone {
			n.placeAll(f.Values(def))
		}
	}
	n.order = append(n.order, e)
}

// chooseRenumbered finds the spaces whose ids would not ascend without gaps if they were kept.
// The ids of locations and strings need not.
func (n *numbering) chooseRenumbered() {
	for kind := model.DefString; kind.IsDefinition(); kind++ {
		for index := 1; index <= n.all.Len(kind); index++ {
			if def := n.all.At(kind, uint32(index)); !n.from.isCopy || def.Identity().State == model.Removed {
				n.spaces[spaceOf(def)].renumbered = true
			}
		}
	}
	n.spaces[model.DefLocation].renumbered = !n.from.isOTF2
	for _, e := range n.order {
		def := n.all.At(e.kind, e.index)
		switch space := &n.spaces[spaceOf(def)]; {
		case def.Identity().State == model.Implied:
			space.hasAdded = true
		case space.hasAdded && e.kind != model.DefLocation && e.kind != model.DefString:
			space.renumbered = true
		}
	}
}

func (n *numbering) assign(entries []entry) {
	for _, e := range entries {
		def := n.all.At(e.kind, e.index)
		in, identity := spaceOf(def), def.Identity()
		switch {
		case in == 0:
		case !n.spaces[in].renumbered && identity.State != model.Implied:
			n.ids[e.kind][e.index] = identity.ID
		case in == model.DefLocation && n.from.isOTF2:
			// A location that was salvaged without its definition keeps the number of its file.
			n.ids[e.kind][e.index] = n.free(in).Claim(identity.ID, true)
		default:
			n.ids[e.kind][e.index] = n.free(in).Next()
		}
	}
}

// free returns a numbering that knows which ids are taken.
func (n *numbering) free(in schema.Space) *ids.Numbering[uint64] {
	s := &n.spaces[in]
	if !s.hasKept && !s.renumbered {
		s.hasKept = true
		for index := 1; index <= n.all.Len(schema.KindIn(in)); index++ {
			if def := n.all.At(schema.KindIn(in), uint32(index)); spaceOf(def) == in && def.Identity().State != model.Implied {
				s.free.Keep(def.Identity().ID)
			}
		}
	}
	return &s.free
}

// promise returns the index and fixes the id of the definition of a kind that is added next,
// so that events can refer to it before it is known whether any does.
func (n *numbering) promise(kind model.Kind) uint32 {
	n.ids[kind] = append(n.ids[kind], n.free(kind).Peek())
	return uint32(len(n.ids[kind]) - 1)
}

// identify is an identifier.
func (n *numbering) identify(ref model.Value) uint64 {
	n.strings.Mark(ref)
	if byRef := n.ids[ref.Target]; ref.Bits < uint64(len(byRef)) {
		return byRef[ref.Bits]
	}
	return wire.Undefined
}

// staysUndefined reports whether an id that the source did not define is still without a definition.
func (n *numbering) staysUndefined(in schema.Space) bool {
	return n.from.isCopy && !n.spaces[in].renumbered && !n.spaces[in].hasAdded
}
