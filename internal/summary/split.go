package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/text"
)

// Split is the command that would write an output in pieces that a viewer can load.
type Split struct {
	Arguments []string // nil if they are not known
	Size      string
}

func (s Split) words() []string {
	arguments := s.Arguments
	if arguments == nil {
		arguments = []string{"IN", "OUT"}
	}
	words := slices.Concat([]string{"tracecvt", "split"}, arguments, []string{"--size", cmp.Or(s.Size, "500MB")})
	for i := range words {
		words[i] = text.Shell(words[i])
	}
	return words
}

func (s Split) String() string { return strings.Join(s.words(), " ") }

// lines returns at most two lines that can be copied into a shell, or else the command in outline.
func (s Split) lines() []string {
	if width(s.String()) <= textColumns {
		return []string{s.String()}
	}
	words := s.words()
	for i := len(words) - 1; i > 0; i-- {
		first, second := strings.Join(words[:i], " ")+` \`, strings.Join(words[i:], " ")
		if max(width(first), width(second)) <= textColumns {
			return []string{first, second}
		}
	}
	return Split{Size: s.Size}.lines()
}
