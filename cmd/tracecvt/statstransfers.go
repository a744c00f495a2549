package main

import (
	"cmp"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt/analysis/result"
)

func (c *statsCommand) transferTable(title string, transfers []result.Transfer) *statsTable {
	t := newStatsTable(title, len(transfers), "calls", "time", "bytes", "rate", "operation")
	for _, r := range firstRows(transfers, c.top) {
		name, rate := r.Operation+remark(r.Library != "", r.Library), "-"
		if r.Failed > 0 {
			name += ", " + number(r.Failed) + " failed"
		}
		if r.Rate > 0 {
			rate = humanize.IBytes(uint64(min(r.Rate, math.MaxInt64))) + "/s"
		}
		t.add(r.Time, number(r.Calls), duration(r.Time), humanize.IBytes(r.Bytes), rate, name)
	}
	return t
}

func (c *statsCommand) fileTable(p *result.Profile) *statsTable {
	t := newStatsTable("Files", len(p.Files), "calls", "time", "read", "written", "file")
	for _, r := range firstRows(p.Files, c.top) {
		t.add(r.Time, number(r.Calls), duration(r.Time), humanize.IBytes(r.Read), humanize.IBytes(r.Written), cmp.Or(r.Name, "?")+remark(r.Library != "", r.Library))
	}
	return t
}

// counterTable shows a total or else the spread: the least value of a growing total says nothing.
func (c *statsCommand) counterTable(p *result.Profile) *statsTable {
	t := newStatsTable("Counters", len(p.Counters), "samples", "total", "min", "mean", "max", "counter")
	for _, r := range firstRows(p.Counters, c.top) {
		if r.Total != nil {
			t.add(0, number(r.Samples), quantity(*r.Total), "-", "-", "-", counterTitle(r.Counter))
		} else {
			t.add(0, number(r.Samples), "-", quantity(r.Least), quantity(r.Mean), quantity(r.Most), counterTitle(r.Counter))
		}
	}
	return t
}

// quantity spells the value of a counter, with six digits unless it is a large whole number.
func quantity(f float64) string {
	if size := math.Abs(f); size >= 1e5 && size < 1e18 || f == math.Trunc(f) && size < 1e5 {
		return humanize.Comma(int64(math.Round(f)))
	}
	return strconv.FormatFloat(f, 'g', 6, 64)
}
