package tracecvt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/internal/text"
)

// The functions here guess what a wrong value of a cut was meant to be, or return "". A guess is
// only ever suggested.

const looseMoment = `(\d*\.?\d+)\s*([a-zµ%]*)`

var looseWindow = regexp.MustCompile(`^(?:` + looseMoment + `)??\s*(?:(\.\.|[-:,\s])\s*(?:` + looseMoment + `)?)?$`)

var spelledOut = strings.NewReplacer(" to ", "..", "seconds", "s", "secs", "s", "sec", "s", "min", "m")

// mendWindow takes one time for the length of a window from the start, and a bare number for
// seconds unless the other end has a unit.
func mendWindow(window string) string {
	match := looseWindow.FindStringSubmatch(spelledOut.Replace(strings.ToLower(window)))
	if match == nil {
		return ""
	}
	unit := cmp.Or(match[2], match[5], "s")
	moment := func(number, own string) string {
		if number == "" {
			return ""
		}
		return number + cmp.Or(own, unit)
	}
	from, to := moment(match[1], match[2]), moment(match[4], match[5])
	if match[3] == "" {
		from, to = "", from
	}
	for _, mended := range []string{from + ".." + to, to + ".." + from} {
		if _, _, err := parseWindow(mended); err == nil && mended != ".." {
			return mended
		}
	}
	return ""
}

var otherRangeSigns = strings.NewReplacer("..", "-", ":", "-", " - ", "-", " ", ",", ";", ",", "[", "", "]", "")

func mendRanks(item string) string {
	mended := otherRangeSigns.Replace(item)
	first, last, _ := strings.Cut(mended, "-")
	for _, guess := range []string{mended, "0" + mended, last + "-" + first} {
		isWrong := func(part string) bool {
			_, ok := parseNumbers(part)
			return !ok
		}
		if !slices.ContainsFunc(strings.Split(guess, ","), isWrong) {
			return guess
		}
	}
	return ""
}

// mendPattern returns a pattern or a name that matches one of the names.
func mendPattern(pattern string, names []string) string {
	fromRegexp := strings.ReplaceAll(strings.Trim(pattern, "^$"), ".*", "*")
	if slices.ContainsFunc(names, compile(fromRegexp)) {
		return fromRegexp
	}
	start, isPrefix := strings.CutSuffix(fromRegexp, "*")
	if isPrefix && !strings.Contains(start, "*") {
		starts := make([]string, len(names))
		for i, name := range names {
			starts[i] = name[:min(len(name), len(start))]
		}
		if nearest := text.Nearest(start, starts); nearest != "" {
			return nearest + "*"
		}
	}
	return text.Likeliest(strings.Trim(fromRegexp, "*"), names)
}

// nearestKind ends the message about an unknown kind.
func nearestKind(name string) string {
	names := kinds.DropClasses()
	for k := range kinds.Droppable {
		names = append(names, k.String())
	}
	return text.DidYouMean(text.Likeliest(name, names))
}
