package tracecvt

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/model"
)

func parseWindow(text string) (from, to convert.Moment, err error) {
	first, last, found := strings.Cut(text, "..")
	if !found || strings.HasPrefix(last, ".") { // 1s...5s could end at 0.5s or at 5s
		return from, to, errors.New("expected FROM..TO, such as 1.5s..2s, ..300ms or 40%..60%")
	}
	from, err = parseMoment(first, convert.Moment{})
	if err != nil {
		return from, to, err
	}
	to, err = parseMoment(last, convert.Moment{Fraction: 1})
	if err != nil {
		return from, to, err
	}
	if from != to && from.Offset >= to.Offset && from.Fraction >= to.Fraction {
		err = errors.New("the window ends before it starts")
	}
	return from, to, err
}

func parseMoment(text string, omitted convert.Moment) (convert.Moment, error) {
	text = strings.ReplaceAll(text, " ", "")
	if text == "" {
		return omitted, nil
	}
	if number, isShare := strings.CutSuffix(text, "%"); isShare {
		if percent, err := strconv.ParseFloat(number, 64); err == nil && percent >= 0 && percent <= 100 {
			return convert.Moment{Fraction: percent / 100}, nil
		}
		return omitted, fmt.Errorf("%q is not a share between 0%% and 100%%", text)
	}
	if offset, err := time.ParseDuration(text); err == nil && offset >= 0 {
		return convert.Moment{Offset: offset}, nil
	}
	return omitted, fmt.Errorf("%q is not a time from the start with a unit (ns, us, ms, s, m, h or %%)", text)
}

// numbers is a range with both ends included.
type numbers struct {
	first, last uint64
	text        string
}

// parseNumbers reads 7, 0-3, or 4- for all from 4 on.
func parseNumbers(text string) (numbers, bool) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	} else if last == "" {
		last = strconv.FormatUint(math.MaxUint64, 10)
	}
	low, lowErr := strconv.ParseUint(first, 10, 64)
	high, highErr := strconv.ParseUint(last, 10, 64)
	return numbers{low, high, text}, lowErr == nil && highErr == nil && low <= high
}

// droppable yields the kinds that --drop can name: the events, and markers.
func droppable(yield func(model.Kind) bool) {
	for k := range model.Kinds() {
		if k.Class() != model.DefString.Class() && !yield(k) {
			return
		}
	}
}

// DropClasses lists the families of kinds that Cut.Drop can name.
func DropClasses() []string {
	var classes []string
	for k := range droppable {
		if !slices.Contains(classes, k.Class()) {
			classes = append(classes, k.Class())
		}
	}
	return classes
}

func parseKinds(names []string) (kinds []model.Kind, err error) {
	for _, name := range names {
		known := len(kinds)
		for k := range droppable {
			if strings.EqualFold(name, k.Class()) || strings.EqualFold(name, k.String()) {
				kinds = append(kinds, k)
			}
		}
		if len(kinds) == known {
			return nil, usagef("--drop %q: expected %s, or a kind of event as dump prints it%s", name, strings.Join(DropClasses(), ", "), nearestKind(name))
		}
	}
	return kinds, nil
}

// split takes lists apart at their commas, except within brackets and after a backslash: C++
// names and the alternatives of a glob have commas of their own.
func split(lists ...string) (items []string) {
	for _, list := range lists {
		depth, start := 0, 0
		for i := 0; i < len(list); i++ {
			switch list[i] {
			case '\\':
				i++
			case '(', '<', '[', '{':
				depth++
			case ')', '>', ']', '}':
				depth = max(depth-1, 0)
			case ',':
				if depth == 0 {
					items = append(items, strings.TrimSpace(list[start:i]))
					start = i + 1
				}
			}
		}
		items = append(items, strings.TrimSpace(list[start:]))
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

func parseResolution(text string) (uint64, error) {
	ticks, _, err := big.ParseFloat(text, 10, 128, big.ToNearestEven)
	if err == nil {
		if whole, accuracy := ticks.Uint64(); whole > 0 && accuracy == big.Exact && ticks.IsInt() {
			return whole, nil
		}
	}
	return 0, errors.New("expected a whole number of ticks a second, such as 1000000 or 2.4e9")
}
