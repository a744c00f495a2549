package summary

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// entry is the notes that one sentence is about.
type entry struct {
	wording
	rank  int // of its wording
	notes []model.Note
}

func (e *entry) count() (sum int64) {
	for _, n := range e.notes {
		sum += n.Count
	}
	return sum
}

// sentence is what an entry says, in forms from the fullest to the shortest.
type sentence struct {
	label   label
	forms   []string
	advice  string
	example string   // is added where the line has room
	command []string // in lines of its own
	entries []*entry
	lines   []string
}

func (s sentence) isForemost() bool { return s.entries[0].rank < len(foremost) }

func (s sentence) isLoss() bool {
	return slices.ContainsFunc(s.entries, func(e *entry) bool { return e.notes[0].Effect.IsLoss() })
}

var placeholder = regexp.MustCompile(`\{[^}]*\}`)

func (s *Summary) sentenceOf(e *entry) sentence {
	said := sentence{label: e.label, entries: []*entry{e}}
	switch {
	case e.counterAdvice != "" && slices.ContainsFunc(e.notes, func(n model.Note) bool { return n.Kind == model.MetricSample }):
		said.advice = e.counterAdvice
	case !strings.Contains(e.advice, "{keeper}") || s.keeper(e.notes) != "":
		said.advice = s.fill(e.advice, e, 0)
	}
	if !strings.Contains(e.text, "{example}") && !said.isForemost() {
		said.example = text.Printable(e.notes[0].Example)
	}
	if e.codes == tooLarge {
		said.command = s.Split.lines()
	}
	template := e.text
	if why, hasWhy := strings.CutPrefix(template, "{events}: "); hasWhy {
		template = "{events}: " + glued(why)
	}
	const mostItems = 8
	for items := min(len(e.notes), mostItems); items >= 0; items-- {
		said.forms = append(said.forms, s.fill(template, e, items))
	}
	return said
}

// fill puts the notes into a text of a wording. A list names at most so many items.
func (s *Summary) fill(template string, e *entry, items int) string {
	return placeholder.ReplaceAllStringFunc(template, func(key string) string {
		switch key {
		case "{to}":
			return text.Printable(formatName(s.To))
		case "{keeper}":
			return s.keeper(e.notes)
		case "{tables}":
			return strings.Join(distinct(e.notes, func(n model.Note) string { return tableOf(n.Kind) }), "|")
		case "{example}":
			return text.Printable(e.notes[0].Example)
		case "{events}":
			return listEvents(e.notes, items)
		case ownWords:
			return listReasons(e, items)
		default:
			return counted(e.count(), strings.Trim(key, "{}"))
		}
	})
}

// listEvents counts the events by their nouns, the most frequent first.
func listEvents(notes []model.Note, most int) string {
	counts := map[string]int64{}
	for _, n := range notes {
		counts[nounOf(n.Kind)] += n.Count
	}
	nouns := distinct(notes, func(n model.Note) string { return nounOf(n.Kind) })
	slices.SortStableFunc(nouns, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	var items []string
	var rest int64
	for i, noun := range nouns {
		if i < most {
			items = append(items, glued(counted(counts[noun], noun)))
		} else {
			rest += counts[noun]
		}
	}
	switch {
	case most == 0:
		return counted(rest, "event")
	case rest > 0:
		items = append(items, counted(rest, "other"))
	}
	return english.WordSeries(items, "and")
}

// listReasons gives the notes' own words, which may differ: a reason can name a file or a rank.
func listReasons(e *entry, most int) string {
	reasons := distinct(e.notes, func(n model.Note) string { return text.Printable(n.Reason) })
	listed := min(max(most, 1), len(reasons))
	list := strings.Join(reasons[:listed], "; ")
	switch {
	case len(reasons) > listed:
		return list + " " + glued(fmt.Sprintf("(and %d more)", len(reasons)-listed))
	case e.notes[0].Kind != 0:
		return listEvents(e.notes, most) + ": " + list
	case len(reasons) == 1 && e.count() > 1:
		return list + " (" + humanize.Comma(e.count()) + glue + "times)"
	default:
		return list
	}
}

// distinct returns each word once, in the order of the notes.
func distinct(notes []model.Note, word func(model.Note) string) (words []string) {
	isListed := map[string]bool{}
	for _, n := range notes {
		w := word(n)
		if !isListed[w] {
			words = append(words, w)
			isListed[w] = true
		}
	}
	return words
}
