//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// save writes a trace as in.otf2.
func (w workshop) save(trace *testkit.Trace) {
	w.Helper()
	out, err := formats.Create(w.path("in.otf2"), formats.CreateOptions{})
	w.check(err)
	_, err = convert.Copy(w.Context(), out, trace, convert.Options{})
	w.check(err)
	w.check(out.Commit())
}

func (w workshop) expectLines(count int, pattern, script string) {
	w.Helper()
	w.expect(0, "", fmt.Sprintf(`n=$(%s | grep -c '%s'); test $n = %d || { echo "$n lines" >&2; false; }`, script, pattern, count))
}

func TestManyPendingOperationsCompleteThroughOTF(t *testing.T) {
	const n = 10_000
	w, trace := newWorkshop(t, 1, 0), testkit.NewTrace(2)
	file := trace.Defs.Files.Add(model.File{Name: trace.Defs.Intern("data")})
	handle, window := trace.Defs.Handles.Add(model.Handle{File: file}), trace.Defs.Windows.Add(model.Window{Comm: 1})
	for i := range uint64(n) {
		*trace.Add(model.IoOperationBegin, 1, i).Io() = model.IoArgs{Handle: handle, Match: i, Bytes: 9}
		*trace.Add(model.RmaPut, 2, i).Rma() = model.RmaArgs{Window: window, Match: i, Peer: 1, Bytes: 8}
	}
	for i := range uint64(n) {
		*trace.Add(model.IoOperationComplete, 1, n+i).Io() = model.IoArgs{Handle: handle, Match: i, Bytes: 9}
		*trace.Add(model.RmaOpCompleteNonBlocking, 2, n+i).Rma() = model.RmaArgs{Window: window, Match: i}
	}
	w.save(trace)
	w.expect(0, "", "tracecvt convert -q in.otf2 t.otf && tracecvt convert -q t.otf back.otf2 && tracecvt dump back.otf2 >back.txt")
	for _, kind := range []string{"IoOperationBegin.*bytes=9", "IoOperationComplete.*bytes=9", "RmaPut", "RmaOpCompleteNonBlocking"} {
		w.expectLines(n, kind, "cat back.txt")
	}
}

// The text of the first regions is prepared, and that of the later ones spelled each time.
func TestCallsOfEarlyAndLateRegionsMix(t *testing.T) {
	w, trace := newWorkshop(t, 1, 0), testkit.NewTrace(1)
	early := trace.Region("early")
	for range 1 << 17 {
		trace.Defs.Regions.Add(model.Region{})
	}
	late := trace.Region("late")
	for i, region := range []model.Ref[model.Region]{early, late, early} {
		trace.Add(model.Enter, 1, uint64(i)).Call().Region = region
	}
	for i, region := range []model.Ref[model.Region]{early, late, early} {
		trace.Add(model.Leave, 1, uint64(3+i)).Call().Region = region
	}
	w.save(trace)
	const calls = `tracecvt convert -q in.otf2 t.vtf && tracecvt dump t.vtf | sed -nE 's/.*(Enter|Leave) region="([a-z]*).*/\1 \2/p' | xargs`
	w.expectLines(1, "^Enter early Enter late Enter early Leave early Leave late Leave early$", calls)
}

// All messages are in flight at once. The benchmark has 600 ranks.
func TestAllToAllKeepsEveryArrow(t *testing.T) {
	const ranks = 150
	w, trace := newWorkshop(t, 1, 0), testkit.NewTrace(ranks)
	for at := topology.Loc(1); at <= ranks; at++ {
		for peer := topology.Loc(1); peer <= ranks; peer++ {
			trace.Message(model.Send, at, uint64(peer), peer, 0, 8)
		}
		for peer := topology.Loc(1); peer <= ranks; peer++ {
			trace.Message(model.Recv, at, uint64(ranks+peer), peer, 0, 8)
		}
	}
	w.save(trace)
	w.expectLines(ranks*ranks, `"ph":"f"`, "tracecvt convert -q in.otf2 t.json && cat t.json")
	w.expectLines(1, "no faults", "tracecvt check in.otf2")
}

// Left to itself, the C library reserves so much for each thread that the heap gets a tenth of the limit.
func TestALimitOnAddressSpaceLeavesRoomForTheHeap(t *testing.T) {
	if runtime.GOOS != "linux" || testkit.Race {
		t.Skip("needs /proc, and the race detector reserves terabytes")
	}
	w := newWorkshop(t, 2, 15_000)
	w.whileReading("ulimit -v 2000000; GOMAXPROCS=2 exec tracecvt stats -", func(p *os.Process) {
		w.expect(0, "", fmt.Sprintf("awk '/VmSize/ && $2 > 1500000 { print > \"/dev/stderr\"; exit 1 }' /proc/%d/status", p.Pid))
	})
}

func TestRegionsOneAtATimeAreTheSameJSON(t *testing.T) {
	for _, regions := range [][]result.Region{{}, {{Name: `"regions": [<a>`}}, {{Name: "a"}, {Name: "b", Calls: 2}}} {
		profile := &result.Profile{Regions: regions, Paradigms: []result.Paradigm{{Name: `"regions": [`}}}
		var got, want bytes.Buffer
		if err := errors.Join(printProfileJSON(&got, profile), printJSON(&want, profile, "  ")); err != nil {
			t.Fatal(err)
		}
		if got.String() != want.String() {
			t.Errorf("got\n%s\nwant\n%s", &got, &want)
		}
	}
}
