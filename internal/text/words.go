package text

import (
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/hbollon/go-edlib"
)

// vowelSound matches the words of ours that are spoken with a vowel first: "otf2", "UPTO" and
// "RmaPut", but not "UserEvent".
var vowelSound = regexp.MustCompile(`(?i)^([aeio]|u[np]|rma|mpi)`)

// A returns the name of a format or of a kind of record with its indefinite article.
func A(name string) string {
	if vowelSound.MatchString(name) {
		return "an " + name
	}
	return "a " + name
}

// Count spells a number of things, such as "1 event" or "1,200 events". The noun is "thing", or "singular|plural".
func Count[N int | int64 | uint64](n N, noun string) string {
	one, many, isIrregular := strings.Cut(noun, "|")
	switch {
	case n == 1:
		return "1 " + one
	case !isIrregular:
		many = one + "s"
	}
	return humanize.Comma(int64(n)) + " " + many
}

// longestTyped bounds the work of comparing, since names from a trace can have any length.
const longestTyped = 200

// Nearest returns the name that a mistyped word most likely stands for, or "" if none is near. It
// ignores case, and of equally near names it takes the first.
func Nearest(word string, names []string) (nearest string) {
	if len(word) > longestTyped {
		return ""
	}
	word = strings.ToLower(word)
	least := len(word)/3 + 1
	for _, name := range names {
		if max(len(name)-len(word), len(word)-len(name)) >= least {
			continue
		}
		distance := edlib.OSADamerauLevenshteinDistance(word, strings.ToLower(name))
		if distance < least {
			nearest, least = name, distance
		}
	}
	return nearest
}

// Likeliest is [Nearest], or else the shortest name that the word is a part of.
func Likeliest(word string, names []string) string {
	const shortestPart = 3
	likeliest := Nearest(word, names)
	if likeliest != "" || len(word) < shortestPart {
		return likeliest
	}
	word = strings.ToLower(word)
	for _, name := range names {
		if (likeliest == "" || len(name) < len(likeliest)) && strings.Contains(strings.ToLower(name), word) {
			likeliest = name
		}
	}
	return likeliest
}

// DidYouMean ends a message with a suggestion, as a shell takes it. It is empty if that is.
func DidYouMean(suggestion string) string {
	if suggestion == "" {
		return ""
	}
	return " (did you mean " + Shell(suggestion) + "?)"
}
