package main

import (
	"strings"
	"testing"
)

func TestStatsTableOnATerminal(t *testing.T) {
	table := newStatsTable("Regions", 3, "calls", "region")
	table.add(80, "1,000", "main")
	table.add(12, "7", "\x1b[2Jtwo\nlines")
	var got strings.Builder
	table.print(&got, true)
	const want = `
Regions
  calls              region
  1,000  ██████████  main
      7  █▌          \x1b[2Jtwo\nlines
  and 1 more (see --top)
`
	if got.String() != want {
		t.Errorf("got%s\nwant%s", &got, want)
	}
}
