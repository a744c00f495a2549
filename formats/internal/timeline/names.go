package timeline

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Name stands for a text that occurs many times. Names are dense and start at 1, so that an
// encoder can prepare each once in a [Cache]. Their number is bounded by the definitions.
type Name uint32

// Cache holds something for each of a set of dense indexes.
type Cache[I ~uint32, T any] []T

// At returns the place for an index, which is zero at first. It is valid until the next call.
func (c *Cache[I, T]) At(index I) *T {
	for int(index) >= len(*c) {
		*c = append(*c, *new(T))
	}
	return &(*c)[index]
}

// Names gives each text a [Name] when it is first used. All texts are UTF-8, and none is empty.
type Names struct {
	defs     *model.Definitions
	topology *topology.Topology
	ledger   *model.Ledger

	texts       []string
	byText      map[string]Name
	quoted      Cache[Name, string]
	definitions Cache[uint32, Cache[uint32, Name]] // by kind and index
	regions     []Label
	paradigms   []string // by region
	locations   []string
	operations  [256]Name
	kinds       [256]kindNames
	keys        uniqueTexts[struct{}]
}

// Label is what a slice or an instant is called.
type Label struct{ Name, Category Name }

func newNames(defs *model.Definitions, t *topology.Topology, ledger *model.Ledger) Names {
	n := Names{
		defs: defs, topology: t, ledger: ledger, texts: []string{""}, byText: map[string]Name{},
		regions: make([]Label, defs.Regions.Len()+1), paradigms: naming.Paradigms(defs), keys: uniqueTexts[struct{}]{},
	}
	for _, word := range words {
		n.Intern(word)
	}
	return n
}

// Text returns the text of a name.
func (n *Names) Text(name Name) string { return n.texts[name] }

// Intern returns the name of a text.
func (n *Names) Intern(s string) Name {
	name := n.byText[s]
	if name == 0 {
		name = Name(len(n.texts))
		n.texts = append(n.texts, n.Clean(model.DefString, s))
		n.byText[s] = name
	}
	return name
}

var notUTF8 = model.Cause{Code: "not-utf8", Fields: "text data attributes", Reason: `bytes that are not UTF-8 are spelled \xNN`}

// Clean makes a text from a record of the given kind fit for output.
func (n *Names) Clean(kind model.Kind, s string) string {
	valid := text.UTF8(s)
	if valid != s {
		n.ledger.Add(model.FieldLost, kind, notUTF8)
	}
	// Perfetto takes an empty name for a fault, and Paje's readers misread it.
	return cmp.Or(valid, "(empty)")
}

// Region returns the name and the category of a region.
func (n *Names) Region(region model.Ref[model.Region]) Label {
	if label := n.regions[region]; label.Name != 0 {
		return label
	}
	return n.addRegion(region)
}

func (n *Names) addRegion(region model.Ref[model.Region]) Label {
	n.regions[region] = Label{n.Intern(naming.Region(n.defs, region)), n.Intern(n.paradigms[region])}
	return n.regions[region]
}

// Comm returns the name of a communicator, or 0 for none.
func (n *Names) Comm(comm model.Ref[model.Comm]) Name { return n.Of(model.DefComm, uint32(comm)) }

// Operation returns the name of a collective operation, such as MPI_Bcast.
func (n *Names) Operation(c *model.CollectiveArgs) Name {
	if c.Name != 0 {
		return n.Of(model.DefOperation, uint32(c.Name))
	}
	if n.operations[c.Op] == 0 {
		n.operations[c.Op] = n.Intern(naming.CollectiveName(c.Op))
	}
	return n.operations[c.Op]
}

// Of returns the name of a definition, or 0 for none.
func (n *Names) Of(kind model.Kind, index uint32) Name {
	if index == 0 {
		return 0
	}
	name := n.definitions.At(uint32(kind)).At(index)
	if *name == 0 {
		*name = n.Intern(n.describe(kind, index))
	}
	return *name
}

func (n *Names) describe(kind model.Kind, index uint32) string {
	def := n.defs.At(kind, index)
	switch def := def.(type) {
	case *model.String:
		return def.Text
	case *model.Location:
		return n.LocationName(Loc(index))
	case *model.SourceLine:
		return fmt.Sprint(n.defs.Text(def.File), ":", def.Line)
	case *model.Context:
		return naming.Region(n.defs, def.Region)
	case *model.Handle:
		if file := n.defs.Text(n.defs.Files.At(def.File).Name); file != "" {
			return file
		}
	}
	name := fmt.Sprint(strings.ToLower(strings.TrimPrefix(kind.String(), "Def")), " ", index)
	for _, field := range kind.Fields() {
		if field.Name == "name" && field.Target == model.DefString {
			name = cmp.Or(n.defs.Text(model.Ref[model.String](field.Values(def)[0].Bits)), name)
		}
	}
	if kind == model.DefAttribute {
		// A viewer keeps only one value for a key.
		return n.keys.take(struct{}{}, name)
	}
	return name
}

// LocationName returns a name that no other location has.
func (n *Names) LocationName(at Loc) string {
	if n.locations == nil {
		n.locations = n.topology.UniqueNames()
		n.locations[0] = wholeTraceName
	}
	return n.locations[at]
}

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
