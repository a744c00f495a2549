package tracecvt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Cut says which part of a trace to keep, in the words of the flags of the same names. The zero
// value keeps everything. Each element of a list may be a list with commas.
type Cut struct {
	Time           string   // a window, counted from the trace's start: "1.5s..2s", "..300ms", "40%..60%"
	Ranks          []string // with all their threads: "0-3,7"
	Locations      []string // ids, or patterns of names
	Regions        []string // patterns of the regions whose calls are kept: "MPI_*,main"
	ExcludeRegions []string // patterns of the regions whose calls are removed
	Drop           []string // kinds of events, or their classes: "metrics,ThreadFork"
	// KeepOrigin keeps the source's time origin, and in tables, viewers and analyses its rank numbers.
	KeepOrigin bool
	// CorrectClocks delays each process until no message arrives before it was sent.
	CorrectClocks bool
	// AlignClocks shifts each process as a whole, by the offset and drift that its messages show.
	AlignClocks bool
	// Resolution overrides the ticks a second that the trace declares: "1000000", "2.4e9".
	Resolution string
	// Repair mends what a check calls an error. In [Options] it implies Salvage.
	Repair bool
}

// parsedCut is a Cut with its syntax checked.
type parsedCut struct {
	*Cut
	from, to   convert.Moment
	ranks      []numbers
	kinds      []model.Kind
	resolution uint64
}

// Validate checks all that does not depend on a trace. Its errors match formats.ErrUsage.
func (c *Cut) Validate() error {
	_, err := c.parse()
	return err
}

func (c *Cut) parse() (p *parsedCut, err error) {
	p = &parsedCut{Cut: c}
	if c.Time != "" {
		p.from, p.to, err = parseWindow(c.Time)
		if err != nil {
			return nil, fault.Usagef("--time %q: %w%s", c.Time, err, text.DidYouMean(mendWindow(c.Time)))
		}
	}
	if c.Resolution != "" {
		p.resolution, err = parseResolution(c.Resolution)
		if err != nil {
			return nil, fault.Usagef("--resolution %q: %w", c.Resolution, err)
		}
	}
	lists := [][]string{c.Ranks, c.Locations, c.Regions, c.ExcludeRegions, c.Drop}
	for i, flag := range []string{"ranks", "locations", "regions", "exclude-regions", "drop"} {
		if slices.ContainsFunc(lists[i], func(list string) bool { return len(text.SplitList(list)) == 0 }) {
			return nil, fault.Usagef("--%s: the list is empty", flag)
		}
	}
	for _, item := range text.SplitList(c.Ranks...) {
		ranks, ok := parseNumbers(item)
		if !ok {
			return nil, fault.Usagef("--ranks %q: expected ranks and ascending ranges, such as 0-3,7%s", item, text.DidYouMean(mendRanks(item)))
		}
		p.ranks = append(p.ranks, ranks)
	}
	p.kinds, err = parseKinds(text.SplitList(c.Drop...))
	return p, err
}

// Tables returns fresh tables that make the cut in one trace, to follow those of the options.
func (c *Cut) Tables(ctx context.Context, source model.Source, options convert.Options) ([]*convert.Table, error) {
	parsed, err := c.parse()
	if err != nil {
		return nil, err
	}
	tables, err := parsed.tables(ctx, source, options)
	_, namesAFile := errors.AsType[*model.DamageError](err)
	if trace, ok := source.(*formats.Trace); ok && err != nil && !namesAFile {
		return nil, fmt.Errorf("%s: %w", trace.Name, err)
	}
	return tables, err
}

func (c *parsedCut) tables(ctx context.Context, source model.Source, options convert.Options) (_ []*convert.Table, err error) {
	var missed misses
	var wanted []bool
	if len(c.Ranks)+len(c.Locations) > 0 {
		wanted, err = c.chooseLocations(source.Definitions(), &missed)
		if err != nil {
			return nil, err
		}
	}
	// Clocks are corrected on the whole trace, so that every cut of it shows the same times.
	steps := []struct {
		isAsked bool
		name    string
		make    func() (*convert.Table, error)
	}{
		{c.resolution != 0, "--resolution", func() (*convert.Table, error) { return convert.SetResolution(c.resolution), nil }},
		{c.Repair, "--repair", func() (*convert.Table, error) { return convert.Repair(ctx, source, options) }},
		{c.AlignClocks, "--align-clocks", func() (*convert.Table, error) { return convert.AlignClocks(ctx, source, options) }},
		{c.CorrectClocks, "--correct-clocks", func() (*convert.Table, error) { return convert.CorrectClocks(ctx, source, options) }},
		{c.KeepOrigin, "--keep-origin", func() (*convert.Table, error) { return convert.KeepOrigin(ctx, source, options) }},
		{wanted != nil, "on or tied to a location outside " + c.locationFlags(), func() (*convert.Table, error) {
			return convert.KeepLocations(ctx, source, options, func(loc topology.Loc) bool { return wanted[loc] })
		}},
		{c.Time != "", "outside --time", func() (*convert.Table, error) { return convert.KeepTime(ctx, source, options, c.from, c.to) }},
		{len(c.Regions)+len(c.ExcludeRegions) > 0, "of a region left out by " + c.regionFlags(), func() (*convert.Table, error) {
			return convert.KeepRegions(c.chooseRegions(source.Definitions(), &missed)), nil
		}},
		{len(c.kinds) > 0, "removed by --drop", func() (*convert.Table, error) { return convert.DropKinds(c.kinds...), nil }},
		{!c.KeepOrigin && (wanted != nil || c.Time != ""), "", func() (*convert.Table, error) { return c.originWarnings(source.Definitions()), nil }},
	}
	given := len(options.Tables)
	options.Tables = slices.Clip(options.Tables)
	for _, step := range steps {
		if step.isAsked {
			table, err := step.make()
			if err != nil {
				return nil, err
			}
			table.Name = step.name
			options.Tables = append(options.Tables, table)
		}
	}
	if len(missed) > 0 {
		options.Tables = append(options.Tables, missed.table())
	}
	return options.Tables[given:], nil
}

func (c *Cut) locationFlags() string {
	return flagsGiven("--ranks", c.Ranks, "--locations", c.Locations)
}

func (c *Cut) regionFlags() string {
	return flagsGiven("--regions", c.Regions, "--exclude-regions", c.ExcludeRegions)
}

func flagsGiven(one string, ofOne []string, other string, ofOther []string) string {
	switch {
	case len(ofOther) == 0:
		return one
	case len(ofOne) == 0:
		return other
	default:
		return one + " or " + other
	}
}

// misses are the warnings about the parts of a selection that match nothing.
type misses []string

func (m *misses) add(flag, item, thing string) {
	*m = append(*m, fmt.Sprintf("%s %q matches no %s", flag, item, thing))
}

// table gives the warnings at the first location, since only handlers reach the ledger.
func (m misses) table() *convert.Table {
	t := new(convert.Table)
	var pending misses
	t.Start = func(*model.Definitions) error {
		pending = m // an analysis may make several runs, and keeps the ledger of the last
		return nil
	}
	t.On[model.DefLocation] = func(r *convert.Record) error {
		for _, warning := range pending {
			fault.SelectsNothing(r.Ledger, warning)
		}
		pending = nil
		return nil
	}
	return t
}
