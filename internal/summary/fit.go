package summary

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	mostLines   = 6
	mostColumns = 100
	// textColumns is what the indentation and the label leave of a line.
	textColumns = mostColumns - len("  repaired ")
	// glue is a space at which no line is broken. Printable text has no such character.
	glue = "\x00"
	gap  = "..."
)

func glued(s string) string   { return strings.ReplaceAll(s, " ", glue) }
func unglued(s string) string { return strings.ReplaceAll(s, glue, " ") }

// width gives each character at least a column, since terminals differ in which they combine.
func width(s string) (columns int) {
	for _, r := range s {
		columns += max(uniseg.StringWidth(string(r)), 1)
	}
	return columns
}

// clip takes out the middle of a text that is too wide. The end of a path or an error says most.
func clip(s string, columns int) string {
	if width(s) <= columns {
		return s
	}
	runes := []rune(s)
	head := leading(runes, (columns-len(gap))/4)
	slices.Reverse(runes)
	tail := []rune(leading(runes, columns-len(gap)-width(head)))
	slices.Reverse(tail)
	return head + gap + string(tail)
}

func leading(runes []rune, columns int) string {
	for i, r := range runes {
		columns -= width(string(r))
		if columns < 0 {
			return string(runes[:i])
		}
	}
	return string(runes)
}

// wrap breaks a text into lines at its spaces, and clips a word that is wider than one.
func wrap(s string) (lines []string) {
	for word := range strings.SplitSeq(s, " ") {
		last := len(lines) - 1
		if last >= 0 && width(lines[last])+1+width(word) <= textColumns {
			lines[last] += " " + word
		} else {
			lines = append(lines, clip(word, textColumns))
		}
	}
	return lines
}

// layOut gives the sentences their lines and puts them in the order of their labels. Those that
// the room does not hold go to the remainder.
func layOut(said []sentence, rest *remainder, room int) []sentence {
	commands := 0
	for _, s := range said {
		commands += len(s.command)
	}
	// To name what is lost matters more than a sentence that is not among the foremost.
	wantsTwo := slices.ContainsFunc(said, func(s sentence) bool { return s.isForemost() && s.isLoss() && len(s.fit(true)) > 1 })
	spare := room - len(said) - commands - rest.lines()
	for spare < 0 || spare == 0 && wantsTwo && !said[len(said)-1].isForemost() {
		last := len(said) - 1
		rest.add(said[last].entries)
		said = said[:last]
		spare = room - len(said) - commands - rest.lines()
	}
	for i, s := range said {
		if s.command != nil {
			said[i].lines = slices.Concat(s.forms[:1], s.command)
			continue
		}
		said[i].lines = s.fit(spare > 0)
		spare -= len(said[i].lines) - 1
	}
	slices.SortStableFunc(said, func(a, b sentence) int { return a.label.gravity() - b.label.gravity() })
	return said
}

func (s *sentence) ending() string {
	if s.advice == "" {
		return ""
	}
	return glued(" (" + s.advice + ")")
}

// fit returns the fullest form of the sentence that fits into one line, or into two if it may have them.
func (s *sentence) fit(mayHaveTwo bool) []string {
	exemplified := s.forms[0] + " (" + s.example + ")" + s.ending()
	if s.example != "" && width(exemplified) <= textColumns {
		return []string{exemplified}
	}
	for _, form := range s.forms {
		lines := wrap(form + s.ending())
		if len(lines) == 1 || len(lines) == 2 && mayHaveTwo {
			return lines
		}
	}
	shortest := s.forms[len(s.forms)-1]
	var lines []string
	if mayHaveTwo {
		wrapped := wrap(shortest)
		lines, shortest = wrapped[:1], strings.Join(wrapped[1:], " ")
	}
	room := textColumns - width(s.ending())
	if s.label == missing { // a path comes first, and what is wrong comes last
		return append(lines, clip(shortest, room)+s.ending())
	}
	return append(lines, leading([]rune(shortest), room-len(gap))+gap+s.ending())
}

// join makes one sentence of two that have the same label and the same way out, if it fits a line.
func (s *sentence) join(next sentence) (isJoined bool) {
	isOneTopic := s.advice != "" || s.label == replay || s.label == removed
	both := s.forms[0] + "; " + next.forms[0]
	if !isOneTopic || s.label != next.label || s.advice != next.advice || width(both+s.ending()) > textColumns {
		return false
	}
	s.forms, s.example, s.entries = []string{both}, "", append(s.entries, next.entries...)
	return true
}
