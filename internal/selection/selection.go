// Package selection turns what a user says about a cut into the handler tables that make it.
package selection

import (
	"context"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Spec is a cut in the words of the command line. Each element of a list may be a list with commas.
type Spec struct {
	Time                    string
	Ranks, Locations        []string
	Regions, ExcludeRegions []string
	Drop                    []string
	CorrectClocks           bool
}

// cut is a Spec with its syntax checked.
type cut struct {
	*Spec
	from, to convert.Moment
	ranks    []numbers
	kinds    []model.Kind
}

// Validate checks all that does not depend on a trace.
func (s *Spec) Validate() error {
	_, err := s.parse()
	return err
}

func (s *Spec) parse() (c *cut, err error) {
	c = &cut{Spec: s}
	if s.Time != "" {
		c.from, c.to, err = parseWindow(s.Time)
		if err != nil {
			return nil, fmt.Errorf("--time %q: %w", s.Time, err)
		}
	}
	lists := [][]string{s.Ranks, s.Locations, s.Regions, s.ExcludeRegions, s.Drop}
	for i, flag := range []string{"ranks", "locations", "regions", "exclude-regions", "drop"} {
		if slices.ContainsFunc(lists[i], func(list string) bool { return len(split(list)) == 0 }) {
			return nil, fmt.Errorf("--%s: the list is empty", flag)
		}
	}
	for _, item := range split(s.Ranks...) {
		ranks, ok := parseNumbers(item)
		if !ok {
			return nil, fmt.Errorf("--ranks %q: expected ranks and ascending ranges, such as 0-3,7", item)
		}
		c.ranks = append(c.ranks, ranks)
	}
	c.kinds, err = parseKinds(split(s.Drop...))
	return c, err
}

// Tables returns fresh tables that make the cut in one trace, to follow those of the options.
func (s *Spec) Tables(ctx context.Context, source model.Source, options convert.Options) ([]*convert.Table, error) {
	c, err := s.parse()
	if err != nil {
		return nil, err
	}
	var missed misses
	var wanted []bool
	if len(s.Ranks)+len(s.Locations) > 0 {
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
		{s.CorrectClocks, "--correct-clocks", func() (*convert.Table, error) { return convert.CorrectClocks(ctx, source, options) }},
		{wanted != nil, "on or tied to a location outside " + c.locationFlags(), func() (*convert.Table, error) {
			return convert.KeepLocations(ctx, source, options, func(loc topology.Loc) bool { return wanted[loc] })
		}},
		{s.Time != "", "outside --time", func() (*convert.Table, error) { return convert.KeepTime(ctx, source, options, c.from, c.to) }},
		{len(s.Regions)+len(s.ExcludeRegions) > 0, "of a region left out by " + c.regionFlags(), func() (*convert.Table, error) {
			return convert.KeepRegions(c.chooseRegions(source.Definitions(), &missed)), nil
		}},
		{len(c.kinds) > 0, "removed by --drop", func() (*convert.Table, error) { return convert.DropKinds(c.kinds...), nil }},
	}
	given := len(options.Tables)
	options.Tables = slices.Clip(options.Tables)
	for _, step := range steps {
		if step.isAsked {
			table, err := step.make()
			if err != nil {
				return nil, err
			}
			table.Name, options.Tables = step.name, append(options.Tables, table)
		}
	}
	if len(missed) > 0 {
		options.Tables = append(options.Tables, missed.table())
	}
	return options.Tables[given:], nil
}

func (s *Spec) locationFlags() string {
	return flagsGiven("--ranks", s.Ranks, "--locations", s.Locations)
}

func (s *Spec) regionFlags() string {
	return flagsGiven("--regions", s.Regions, "--exclude-regions", s.ExcludeRegions)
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
	t.On[model.DefLocation] = func(r *convert.Record) error {
		for _, warning := range m {
			r.Ledger.Warn(warning, 1, "")
		}
		m = nil
		return nil
	}
	return t
}
