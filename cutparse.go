package tracecvt

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/kinds"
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

func parseKinds(names []string) ([]model.Kind, error) {
	for _, name := range names {
		if len(kinds.Named(name)) == 0 {
			return nil, fault.Usagef("--drop %q: expected %s, or a kind of event as dump prints it%s", name, strings.Join(kinds.DropClasses(), ", "), nearestKind(name))
		}
	}
	return kinds.Named(names...), nil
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
