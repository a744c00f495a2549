package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

func TestEveryPassShowsProgress(t *testing.T) {
	var screen strings.Builder
	p := startProgress(&screen, "converting", nil)
	expect := func(when, pattern string) {
		t.Helper()
		screen.Reset()
		p.draw()
		if !regexp.MustCompile(pattern).MatchString(screen.String()) {
			t.Errorf("%s the line is %q, want %s", when, &screen, pattern)
		}
	}
	const firstPass = `converting: first pass, [1-9][\d.]* kB read \[\d+s\]`

	decoded := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, testkit.Repo(t, "testdata", "eztrace", "mpi-hybrid")))
	defer decoded.Close()
	expect("after a decoder's first pass", firstPass)

	p.clear()
	in := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, testkit.Repo(t, "testdata", "scorep", "after")))
	defer in.Close()
	p = startProgress(&screen, "converting", nil)
	follow := p.follow()
	cut := tracecvt.Cut{Time: "40%..90%"}
	testkit.Must(cut.Tables(t.Context(), in, convert.Options{Progress: follow}))
	expect("after a cut's first pass", firstPass)

	follow(250, 1000)
	expect("in the run", `converting +25%`)
	p.follow()(250, 3000)
	expect("with a second trace", `converting +12%`)
	follow(3500, 1000)
	expect("after the run", `converting: finishing`)

	screen.Reset()
	p.clear()
	if wiped := screen.String(); wiped == "" || strings.TrimSpace(wiped) != "" {
		t.Errorf("the line is wiped with %q", wiped)
	}
}
