package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// Mismatch says that an output differs from its input by more than the ledger declares.
type Mismatch struct {
	Found, Declared int64
	What            string
	First           result.Difference // A is the input and B the output
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("%s: %d %s, and the ledger declares %d; the first is at %q: given [%s], read back [%s]",
		m.First.Class, m.Found, m.What, m.Declared, m.First.Location, m.First.A, m.First.B)
}

// wordings spell the differences that are no change of a field.
var wordings = map[string]string{onlyInA: "missing from the output", onlyInB: "only in the output", unmatchedInB: "no longer matched in the output"}

// shownAs says how a change to what a note names can show in a comparison, besides under its own
// name. Records are compared in their lowered form, where some fields have another one.
var shownAs = map[string][]string{
	"order":    {onlyInA, onlyInB}, // missing in one place, and new in another
	"location": {onlyInA, onlyInB},
	"values":   {"value", onlyInA}, // each value of a sample is compared as a record
	"data":     {"text"},
	"context":  {"region"},
	"name":     {"op"}, // an operation that a format does not know is told by its name
}

// concerns reports whether the fields of a note cover a difference in this field.
func concerns(note model.Note, field string) bool {
	for named := range strings.FieldsSeq(note.Fields) {
		// A duration is compared by its end, which moves with its start or is a record of its own.
		if named == field || slices.Contains(shownAs[named], field) || isTime(note.Kind, named) && isTime(note.Kind, field) {
			return true
		}
	}
	return false
}

func isTime(kind model.Kind, name string) bool {
	field := relate.Field(kind, name)
	return name == "time" || field != nil && (field.Use == model.UseTime || field.Use == model.UseDuration)
}

// timeRounded is the code of the notes about rounding to another clock.
const timeRounded = "time-rounded"

// undeclared returns a *Mismatch for the first kind of difference that the notes do not cover.
func undeclared(r *outcome, notes []model.Note, defs *model.Definitions) error {
	found := r.tallies
	if r.Tolerance > 0 { // which covers the rounding to another clock, and nothing else may hide behind that
		notes = slices.DeleteFunc(notes, func(n model.Note) bool { return n.Code == timeRounded })
	}
	order := func(x, y aspect) int {
		return cmp.Or(earlier(found[x].first, found[y].first), cmp.Compare(x.class, y.class), cmp.Compare(x.field, y.field))
	}
	for _, a := range slices.SortedFunc(maps.Keys(found), order) {
		t := found[a]
		m := &Mismatch{Found: t.count, First: t.first.Difference, What: cmp.Or(wordings[a.field], "with another "+a.field)}
		for _, note := range notes {
			if note.Kind.Class() == a.class && excuses(note, a.field) {
				m.Declared += note.Count * recordsPer(note.Kind, defs)
			}
		}
		if m.Found > m.Declared && !renamesDeclared(a, t, notes) {
			return m
		}
	}
	return nil
}

// excuses reports whether a note on an event accounts for this kind of difference.
func excuses(note model.Note, field string) bool {
	switch note.Effect {
	case model.Dropped:
		return field == onlyInA
	case model.FieldLost, model.Rewritten:
		return concerns(note, field)
	case model.Repaired: // one that names no field has added a whole record
		return concerns(note, field) || note.Fields == "" && field == onlyInB
	default:
		return false
	}
}

// recordsPer returns how many records of the canonical form one event can become.
func recordsPer(kind model.Kind, defs *model.Definitions) int64 {
	switch kind {
	case model.Point, model.Collective, model.FileOperation, model.FileEnd:
		return 2
	case model.MetricSample:
		widest := 1
		for _, metric := range defs.Metrics.All() {
			widest = max(widest, len(metric.Counters))
		}
		return int64(widest)
	default:
		return 1
	}
}

// renamesDeclared reports whether there is a note for each definition that has changed. One such
// note covers all events that refer to its definition.
func renamesDeclared(a aspect, t *tally, notes []model.Note) bool {
	for r := range t.renames {
		// A note on a region or a counter does not allow another one in its place.
		if (t.target == model.DefRegion || t.target == model.DefMetric) && !isMended(r.from, r.to) {
			return false
		}
	}
	kinds := []model.Kind{t.target, model.DefString, namedAfter[t.target]}
	var declared int64
	for _, note := range notes {
		if note.Kind != 0 && slices.Contains(kinds, note.Kind) && renames(note) {
			declared += note.Count
		}
	}
	isPeer := t.target == model.DefLocation && a.class != locations
	return t.target != 0 && !isPeer && int64(len(t.renames)) <= declared
}

// identifying are the fields of definitions by which a reference to them is compared.
var identifying = []string{"name", "text", "file", "line", "region", "counters", "group", "remote", "process"}

// renames reports whether a note on a definition can change what the references to it compare as.
func renames(note model.Note) bool {
	return note.Effect == model.Dropped || slices.ContainsFunc(identifying, func(field string) bool { return excuses(note, field) })
}

// namedAfter gives the kind of definition whose name another kind is compared by.
var namedAfter = map[model.Kind]model.Kind{model.DefMetric: model.DefCounter, model.DefHandle: model.DefFile}

// isMended reports whether a name is another with its awkward characters replaced, or cut to a limit.
func isMended(from, to string) bool {
	const shortestLimit = 200
	whole, left := alphanumeric(from), alphanumeric(to)
	return whole == "" || whole == left || to == text.UTF8(from) || len(to) >= shortestLimit && strings.HasPrefix(whole, left)
}

// alphanumeric keeps the characters that every format can hold.
func alphanumeric(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return r
	}, name)
}
