package diff

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// Mismatch says that an output differs from its input by more than the ledger declares.
type Mismatch struct {
	Found, Declared int64
	What            string
	First           Difference // A is the input and B the output
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("%s: %d %s, and the ledger declares %d; the first is at %q: given [%s], read back [%s]",
		m.First.Class, m.Found, m.What, m.Declared, m.First.Location, m.First.A, m.First.B)
}

// subjects tell from a reason's words which fields it is about, so that a clamped size does not
// excuse a wrong peer. A reason that has none of them may be about any field.
var subjects = []struct {
	words  *regexp.Regexp
	fields []string
}{
	{regexp.MustCompile(`\b(attribute|key)`), []string{attributes}},
	{regexp.MustCompile(`\b(time|tick|duration|moved)`), []string{"time", "duration", "stop", onlyInA, onlyInB}},
	{regexp.MustCompile(`\b(size|byte|length)`), []string{"bytes", "sent", "received"}},
	{regexp.MustCompile(`\btag`), []string{"tag"}},
	{regexp.MustCompile(`\b(peer|root|rank|sender|receiver|communicator|group)`), []string{"peer", "root", "comm"}},
	{regexp.MustCompile(`\b(operation|name)`), []string{"op", "name", "region", "metric"}},
	{regexp.MustCompile(`\b(value|counter)`), []string{"value", onlyInA}},
}

func isAbout(reason, field string) bool {
	vague := true
	for _, subject := range subjects {
		if subject.words.MatchString(reason) {
			if vague = false; slices.Contains(subject.fields, field) {
				return true
			}
		}
	}
	return vague && field != onlyInA && field != onlyInB
}

// undeclared returns a *Mismatch for the first kind of difference that the notes do not cover.
func undeclared(found tallies, notes []model.Note, defs *model.Definitions) error {
	order := func(x, y aspect) int {
		return cmp.Or(earlier(found[x].first, found[y].first), cmp.Compare(x.class, y.class), cmp.Compare(x.field, y.field))
	}
	for _, a := range slices.SortedFunc(maps.Keys(found), order) {
		t := found[a]
		m := &Mismatch{Found: t.count, First: t.first, What: "with another " + a.field}
		if what, ok := map[string]string{onlyInA: "missing from the output", onlyInB: "only in the output"}[a.field]; ok {
			m.What = what
		}
		for _, note := range notes {
			if note.Kind.Class() == a.class && excuses(note, a.field) {
				m.Declared += note.Count * recordsPer(note.Kind, defs)
			}
		}
		if m.Found > m.Declared && !renamesDeclared(t.renames, notes) {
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
	case model.FieldLost:
		return isAbout(note.Reason, field)
	case model.Repaired, model.Rewritten:
		return field == onlyInB
	default:
		return false
	}
}

// recordsPer returns how many records of the canonical form one event can become.
func recordsPer(kind model.Kind, defs *model.Definitions) int64 {
	switch kind {
	case model.Point, model.Collective:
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
func renamesDeclared(renames map[change]bool, notes []model.Note) bool {
	var declared int64
	for c := range renames {
		kinds := []model.Kind{c.target, model.DefString}
		if c.target == model.DefMetric {
			kinds = append(kinds, model.DefCounter)
		}
		for _, note := range notes {
			if note.Effect.IsLoss() && slices.Contains(kinds, note.Kind) && isAbout(note.Reason, c.field) {
				declared += note.Count
			}
		}
		break // all have the same target
	}
	return len(renames) > 0 && int64(len(renames)) <= declared
}
