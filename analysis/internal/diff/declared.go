package diff

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/analysis/result"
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

// subjects tell from a reason's words which fields it is about, so that a clamped size does not
// excuse a wrong peer. A reason that has none of them may be about any field.
var subjects = []struct {
	words  *regexp.Regexp
	fields []string
}{
	{regexp.MustCompile(`\b(time|tick|duration)`), []string{"time", "duration", "stop"}},
	// A record that has moved past others shows as missing in one place and as new in another.
	{regexp.MustCompile(`\bmoved (to|forward)`), []string{"time", onlyInA, onlyInB}},
	{regexp.MustCompile(`\b(size|byte|length)`), []string{"bytes", "sent", "received"}},
	{regexp.MustCompile(`\btag`), []string{"tag"}},
	{regexp.MustCompile(`\b(peer|root|rank|sender|receiver|communicator|group)`), []string{"peer", "root", "comm"}},
	{regexp.MustCompile(`\b(operation|name)`), []string{"op", "name", "region", "metric"}},
	{regexp.MustCompile(`\b(value|counter)`), []string{"value", onlyInA}},
}

var (
	aboutAttributes = regexp.MustCompile(`\b(attribute|key|source l)`)
	aboutRounding   = regexp.MustCompile(`\btime.*\brounded`)
)

func isAbout(reason, field string) bool {
	if aboutAttributes.MatchString(reason) {
		return field == attributes
	}
	vague := true
	for _, subject := range subjects {
		if subject.words.MatchString(reason) {
			vague = false
			if slices.Contains(subject.fields, field) {
				return true
			}
		}
	}
	return vague && field != onlyInA && field != onlyInB
}

// undeclared returns a *Mismatch for the first kind of difference that the notes do not cover.
func undeclared(r *outcome, notes []model.Note, defs *model.Definitions) error {
	found := r.tallies
	if r.Tolerance > 0 { // which covers the rounding to another clock, and nothing else may hide behind that
		notes = slices.DeleteFunc(notes, func(n model.Note) bool { return aboutRounding.MatchString(n.Reason) })
	}
	order := func(x, y aspect) int {
		return cmp.Or(earlier(found[x].first, found[y].first), cmp.Compare(x.class, y.class), cmp.Compare(x.field, y.field))
	}
	for _, a := range slices.SortedFunc(maps.Keys(found), order) {
		t := found[a]
		m := &Mismatch{Found: t.count, First: t.first.Difference, What: "with another " + a.field}
		if what, ok := map[string]string{onlyInA: "missing from the output", onlyInB: "only in the output"}[a.field]; ok {
			m.What = what
		}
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
	case model.FieldLost:
		return isAbout(note.Reason, field)
	case model.Repaired:
		return field == onlyInB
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
		if note.Effect.IsLoss() && note.Kind != 0 && slices.Contains(kinds, note.Kind) {
			declared += note.Count
		}
	}
	isPeer := t.target == model.DefLocation && a.class != locations
	return t.target != 0 && !isPeer && int64(len(t.renames)) <= declared
}

// namedAfter gives the kind of definition whose name another kind is compared by.
var namedAfter = map[model.Kind]model.Kind{model.DefMetric: model.DefCounter, model.DefHandle: model.DefFile}

// isMended reports whether a name is another with its awkward characters replaced, or cut to a limit.
func isMended(from, to string) bool {
	const shortestLimit = 200
	plain := func(name string) string { return awkward.ReplaceAllString(name, "") }
	return plain(from) == "" || plain(from) == plain(to) || len(to) >= shortestLimit && strings.HasPrefix(plain(from), plain(to))
}

var awkward = regexp.MustCompile(`[^A-Za-z0-9]+`)
