package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// column is declared once, by the table that has it.
type column struct {
	name string
	kind columnKind
	// cell returns the value for the row at hand: a number, a text or null.
	cell     func() model.Value
	nullable bool
	// group is what --columns calls a further column and those that go with it. A default column has none.
	group string
}

type columnKind uint8

const (
	smallColumn columnKind = iota // 32 bits, signed
	intColumn
	timeColumn // an intColumn whose values are close to those of the row before
	sizeColumn // 64 bits, unsigned. Subtracting two wraps around, so no new column is one.
	numberColumn
	textColumn    // of names
	literalColumn // of texts that are too many for names
)

// The groups that cost more than their cells.
const (
	attributesGroup = "attributes"
	countersGroup   = "counters"
	sourceGroup     = "source"
	waitGroup       = "wait"
)

func always(name string, kind columnKind, cell func() model.Value) column {
	return column{name: name, kind: kind, cell: cell}
}

func orNull(name string, kind columnKind, cell func() model.Value) column {
	return column{name: name, kind: kind, cell: cell, nullable: true}
}

func further(group, name string, kind columnKind, cell func() model.Value) column {
	return column{name: name, kind: kind, cell: cell, nullable: true, group: group}
}

// choose returns the default columns, and those that a value of --columns names by themselves or by their groups.
func choose(all []column, table, list string) ([]column, error) {
	words := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	var choices []string
	for _, c := range all {
		if c.group != "" && !slices.Contains(choices, c.group) {
			choices = append(choices, c.group)
		}
	}
	for _, word := range words {
		if word != "all" && !slices.ContainsFunc(all, func(c column) bool { return c.name == word || c.group == word }) {
			return nil, fmt.Errorf("the %s table has no column %q: --columns takes %s%s", table, word, strings.Join(append(choices, "all"), ", "), suggest(word, choices))
		}
	}
	return slices.DeleteFunc(all, func(c column) bool {
		return c.group != "" && !slices.ContainsFunc(words, func(word string) bool { return word == "all" || word == c.name || word == c.group })
	}), nil
}

var null model.Value

func text(name timeline.Name) model.Value {
	if name == 0 {
		return null
	}
	return model.Value{Type: model.TypeRef, Bits: uint64(name)}
}

// word is text for a string of which there are few, and null for an empty one.
func (w *encoder) word(s string) model.Value {
	if s == "" {
		return null
	}
	return text(w.Intern(s))
}

// place returns the columns with which most tables begin. An event without a location has the rank -1.
func (w *encoder) place(at *timeline.Loc) []column {
	return []column{
		always("rank", smallColumn, func() model.Value { return w.rank(*at) }),
		always("thread", smallColumn, func() model.Value { return w.thread(*at) }),
	}
}

func (w *encoder) rank(at timeline.Loc) model.Value {
	return timeline.Int(int64(w.Topology.Number(at)))
}

func (w *encoder) thread(at timeline.Loc) model.Value {
	return timeline.Int(int64(w.Topology.Thread(at)))
}

// peer is the rank of a location that an event names, and may not know.
func (w *encoder) peer(at timeline.Loc) model.Value {
	if at == 0 {
		return null
	}
	return w.rank(at)
}

// names returns the further columns that name a thread and its process. Either may be unknown, as 0.
func (w *encoder) names(prefix string, thread, process *timeline.Loc) []column {
	named := func(group string, at *timeline.Loc, name func(timeline.Loc) string) column {
		var cells timeline.Cache[timeline.Loc, model.Value]
		return further(group, prefix+group, textColumn, func() model.Value {
			cell := cells.At(*at)
			if *cell == null && *at != 0 {
				*cell = w.word(name(*at))
			}
			return *cell
		})
	}
	return []column{
		named("location", thread, func(at timeline.Loc) string { return w.Topology.ThreadName(at) }),
		named("location_type", thread, w.locationType),
		named("process", process, func(at timeline.Loc) string { return w.Topology.Processes[w.Topology.Rank(at)].Name }),
		named("node", process, w.node),
	}
}

func (w *encoder) locationType(at timeline.Loc) string {
	switch {
	case relate.IsDevice(w.Defs, at):
		return "device"
	case w.Defs.Locations.At(at).Type == model.LocationMetric:
		return "metric"
	default:
		return "thread"
	}
}

func (w *encoder) node(at timeline.Loc) string {
	process := w.Defs.Processes.At(w.Topology.Processes[w.Topology.Rank(at)].Ref)
	return w.Text(w.Of(model.DefNode, uint32(process.Node)))
}

// region returns the name of a call, or null for none.
func (w *encoder) region(region relate.Region) model.Value {
	if region == 0 {
		return null
	}
	return text(w.Region(region).Name)
}

// site is the call in which a record lies.
type site struct{ region, caller relate.Region }

func (w *encoder) siteColumns(s *site) []column {
	return []column{
		further("region", "region", textColumn, func() model.Value { return w.region(s.region) }),
		further("caller", "caller", textColumn, func() model.Value { return w.region(s.caller) }),
	}
}

// attributes returns the column that has a row's attributes as a JSON object.
func (w *encoder) attributes(prefix string, args *[]timeline.Arg) column {
	var object []byte
	return further(attributesGroup, prefix+attributesGroup, literalColumn, func() model.Value {
		if len(*args) == 0 {
			return null
		}
		object = w.AppendObject(object[:0], *args)
		return w.chunk.literals.AddBytes(object)
	})
}

var sizeClamped = model.Cause{Code: "size-clamped", Fields: "bytes", Reason: "a size does not fit a signed column, and counts as 2^63-1"}

// signed returns a size of a record of the kind.
func (w *encoder) signed(kind model.Kind, size uint64) model.Value {
	if size > math.MaxInt64 {
		w.Ledger.Add(model.FieldLost, kind, sizeClamped)
	}
	return timeline.Int(int64(min(size, math.MaxInt64)))
}
