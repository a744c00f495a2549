// Package summary says what a ledger holds in a few lines and in a user's words. It goes by the
// codes, kinds and effects of the notes, and never by their wording.
package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// Summary is what there is to tell about one run.
type Summary struct {
	Written  *Written // nil if there is no output
	Input    string   // heads the notes of a verb that reads several traces
	From, To string   // the names of the formats; empty for a verb that only reads
	Notes    []model.Note
	Split    Split
	Colour   bool
}

// Written describes an output.
type Written struct {
	Path         string
	Pieces       int // of a split
	Events, Read int64
	Seconds      float64
	Lossless     bool
}

const reading = "in reading %s:\n"

// label is the word that begins a line.
type label string

const (
	missing  label = "missing"
	lost     label = "lost"
	changed  label = "changed"
	merged   label = "merged"
	replay   label = "replay"
	guessed  label = "guessed"
	warning  label = "warning"
	repaired label = "repaired"
	removed  label = "removed"
)

var (
	byGravity = []label{missing, lost, changed, merged, replay, guessed, warning, repaired, removed}
	labelOf   = map[model.Effect]label{
		model.Missing: missing, model.Dropped: lost, model.FieldLost: changed, model.Rewritten: changed,
		model.Warning: warning, model.Repaired: repaired, model.Filtered: removed,
	}
	wordings = slices.Concat(foremost, others)
)

func (l label) gravity() int { return slices.Index(byGravity, l) }

// has reports whether a list of words has one.
func has(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// isKnown reports whether a code has a wording, or a place among the details.
func isKnown(code string) bool {
	return has(details, code) || slices.ContainsFunc(wordings, func(w wording) bool { return has(w.codes, code) })
}

// Brief returns at most six lines of at most 100 columns. A loss that gets no line is counted in the last.
func (s *Summary) Brief() string {
	var out strings.Builder
	entries, rest := s.gather()
	switch {
	case s.Written != nil:
		out.WriteString(Line(s.Written.Path, s.totals()))
	case s.Input != "" && len(entries)+rest.lines() > 0:
		fmt.Fprintf(&out, reading, clip(text.Printable(s.Input), mostColumns-len(reading)))
	}
	room := mostLines - strings.Count(out.String(), "\n")
	said := layOut(s.sentences(entries), &rest, room)
	for _, sentence := range said {
		s.write(&out, sentence.label, sentence.lines...)
	}
	switch {
	case rest.lines() == 0:
	case rest.hasOnlyDetails() && !slices.ContainsFunc(said, sentence.isLoss):
		fmt.Fprintf(&out, "  %-8s only %s\n", lost, &rest)
	default:
		fmt.Fprintf(&out, "  and %s\n", &rest)
	}
	return unglued(out.String())
}

// Line returns a line about a file, with as much of its path as there is room for.
func Line(path, news string) string {
	const leastPath = 20
	news = clip(": "+text.Printable(unglued(news)), mostColumns-leastPath)
	return clip(text.Printable(path), mostColumns-width(news)) + news + "\n"
}

func (s *Summary) totals() string {
	const formatColumns = 36
	w := s.Written
	line := counted(w.Read, "event")
	if w.Events != w.Read {
		line = humanize.Comma(w.Events) + " of " + line
	}
	if w.Pieces > 0 {
		line += " in " + counted(int64(w.Pieces), "piece")
	}
	line += fmt.Sprintf(", %s, in %.2f s", clip(text.Printable(formatName(s.From)+" to "+formatName(s.To)), formatColumns), w.Seconds)
	if w.Lossless {
		line += ", nothing lost"
	}
	return line
}

var colours = map[label]string{missing: "\x1b[31m", lost: "\x1b[31m", warning: "\x1b[33m"}

func (s *Summary) write(out *strings.Builder, l label, lines ...string) {
	head := fmt.Sprintf("%-8s", l)
	if s.Colour && colours[l] != "" {
		head = colours[l] + head + "\x1b[0m"
	}
	fmt.Fprintf(out, "  %s %s\n", head, strings.Join(lines, "\n"+strings.Repeat(" ", mostColumns-textColumns)))
}

// gather puts the notes into entries, those that matter most first, and counts the details.
func (s *Summary) gather() (entries []*entry, rest remainder) {
	type key struct {
		rank  int
		label label
		topic string
	}
	gathered := map[key]*entry{}
	for _, n := range s.Notes {
		k := key{rank: slices.IndexFunc(wordings, func(w wording) bool { return w.fits(n, s.To) })}
		w := wording{text: ownWords}
		switch {
		case s.isMoot(n):
			continue
		case k.rank >= 0:
			w = wordings[k.rank]
		case isKnown(n.Code):
			rest.addDetail(n)
			continue
		default:
			k.rank, k.topic = len(wordings), n.Reason
		}
		if w.text == ownWords {
			k.topic += n.Code
		}
		w.label = cmp.Or(w.label, labelOf[n.Effect], warning)
		k.label = w.label
		if gathered[k] == nil {
			gathered[k] = &entry{wording: w, rank: k.rank}
			entries = append(entries, gathered[k])
		}
		gathered[k].notes = append(gathered[k].notes, n)
	}
	slices.SortStableFunc(entries, func(a, b *entry) int {
		return cmp.Or(min(a.rank, len(foremost))-min(b.rank, len(foremost)), a.label.gravity()-b.label.gravity(), a.rank-b.rank)
	})
	return entries, rest
}

// isMoot holds for the attributes of events that a table leaves out anyway. No column would keep them.
func (s *Summary) isMoot(n model.Note) bool {
	return n.Code == "no-attributes" && slices.ContainsFunc(s.Notes, func(other model.Note) bool {
		return other.Kind == n.Kind && has("in-no-table in-another-table", other.Code)
	})
}

func (w *wording) fits(n model.Note, to string) bool {
	isDetail := isDefinition(n.Kind) && n.Effect != model.Warning
	isOfKind := w.kinds == nil && !isDetail || slices.Contains(w.kinds, n.Kind)
	return isOfKind && (w.effect == "" || w.effect == n.Effect) && (w.to == "" || has(w.to, to)) && has(w.codes, n.Code)
}

func (s *Summary) sentences(entries []*entry) (said []sentence) {
	for _, e := range entries {
		next := s.sentenceOf(e)
		if len(said) == 0 || !said[len(said)-1].join(next) {
			said = append(said, next)
		}
	}
	return said
}
