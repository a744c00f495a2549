package timeline

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// Name stands for a text that occurs many times. Names are dense and start at 1, so that an
// encoder can prepare each once in a [slab.Table]. Their number is bounded by the definitions.
type Name uint32

// Cache holds something for each of a set of dense indexes, for one goroutine at a time.
type Cache[I ~uint32, T any] []T

// At returns the place for an index, which is zero at first. It is valid until the next call.
func (c *Cache[I, T]) At(index I) *T {
	for int(index) >= len(*c) {
		*c = append(*c, *new(T))
	}
	return &(*c)[index]
}

// names gives each text a [Name] when it is first used. All texts are UTF-8, and none is empty.
type names struct {
	texts       slab.Table[Name, string]
	quoted      slab.Table[Name, string]
	byText      slab.Map[string, Name]
	definitions [256]slab.Table[uint32, Name] // by kind
	regions     slab.Table[model.Ref[model.Region], Label]
	operations  slab.Table[uint32, Name]
	kinds       slab.Table[uint32, *kindNames]
	paradigms   []string // by region
	locations   func() []string
	keys        uniqueTexts[struct{}]
}

// Label is what a slice or an instant is called.
type Label struct{ Name, Category Name }

func (t *Trace) prepareNames() {
	t.paradigms, t.keys = naming.Paradigms(t.Defs), uniqueTexts[struct{}]{}
	t.locations = sync.OnceValue(func() []string {
		all := t.Topology.UniqueNames()
		all[0] = wholeTraceName
		return all
	})
	t.texts.Set(0, "")
	for _, word := range words {
		t.Intern(word)
	}
}

// Text returns the text of a name.
func (t *Trace) Text(name Name) string { return *t.texts.Get(name) }

// Intern returns the name of a text.
func (t *Trace) Intern(s string) Name {
	return t.byText.At(t.Slab, s, func() Name {
		name := Name(len(t.byText.Entries) + 1)
		t.texts.Set(name, t.Clean(model.DefString, s))
		return name
	})
}

var notUTF8 = model.Cause{Code: "not-utf8", Fields: "text data attributes", Reason: `bytes that are not UTF-8 are spelled \xNN`}

// Clean makes a text from a record of the given kind fit for output.
func (t *Trace) Clean(kind model.Kind, s string) string {
	valid := text.UTF8(s)
	if valid != s {
		t.Ledger.Add(model.FieldLost, kind, notUTF8)
	}
	// Perfetto takes an empty name for a fault, and Paje's readers misread it.
	return cmp.Or(valid, "(empty)")
}

// Region returns the name and the category of a region.
func (t *Trace) Region(region model.Ref[model.Region]) Label {
	return t.regions.At(t.Slab, region, func() Label {
		return Label{t.Intern(naming.Region(t.Defs, region)), t.Intern(t.paradigms[region])}
	})
}

// Comm returns the name of a communicator, or 0 for none.
func (t *Trace) Comm(comm model.Ref[model.Comm]) Name { return t.Of(model.DefComm, uint32(comm)) }

// Operation returns the name of a collective operation, such as MPI_Bcast.
func (t *Trace) Operation(c *model.CollectiveArgs) Name {
	if c.Name != 0 {
		return t.Of(model.DefOperation, uint32(c.Name))
	}
	return t.operations.At(t.Slab, uint32(c.Op), func() Name { return t.Intern(naming.CollectiveName(c.Op)) })
}

// Of returns the name of a definition, or 0 for none.
func (t *Trace) Of(kind model.Kind, index uint32) Name {
	if index == 0 {
		return 0
	}
	return t.definitions[kind].At(t.Slab, index, func() Name { return t.Intern(t.describe(kind, index)) })
}

func (t *Trace) describe(kind model.Kind, index uint32) string {
	def := t.Defs.At(kind, index)
	switch def := def.(type) {
	case *model.String:
		return def.Text
	case *model.Location:
		return t.LocationName(Loc(index))
	case *model.SourceLine:
		return fmt.Sprint(t.Defs.Text(def.File), ":", def.Line)
	case *model.Context:
		return naming.Region(t.Defs, def.Region)
	case *model.Handle:
		if file := naming.Handle(t.Defs, def); file != "" {
			return file
		}
	}
	name := fmt.Sprint(strings.ToLower(strings.TrimPrefix(kind.String(), "Def")), " ", index)
	for _, field := range kind.Fields() {
		if field.Name == "name" && field.Target == model.DefString {
			name = cmp.Or(t.Defs.Text(model.Ref[model.String](field.Values(def)[0].Bits)), name)
		}
	}
	if kind == model.DefAttribute {
		// A viewer keeps only one value for a key.
		return t.keys.take(struct{}{}, name)
	}
	return name
}

// LocationName returns a name that no other location has.
func (t *Trace) LocationName(at Loc) string { return t.locations()[at] }

// uniqueTexts numbers the texts that come up more than once within a scope.
type uniqueTexts[Scope comparable] map[scopedText[Scope]]int

type scopedText[Scope comparable] struct {
	scope Scope
	text  string
}

func (u uniqueTexts[Scope]) take(scope Scope, s string) string {
	key := scopedText[Scope]{scope, s}
	u[key]++
	if u[key] > 1 {
		return u.take(scope, fmt.Sprint(s, " #", u[key]))
	}
	return s
}
