package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

const markup = `</script><img src=x onerror="alert(1)">&amp;'`

// writeSteps writes a run of ten steps of a second. In the first 0.6 s of each, a location is in a
// function that is named after it and the step. Rank 7 has three more threads, and rank 0 sends to rank 1.
func writeSteps(t *testing.T, path string) {
	const start, second = 5e12, 1e9
	trace := testkit.NewTrace(8)
	for i := range 3 {
		trace.Defs.Locations.Add(model.Location{Name: trace.Defs.Intern(fmt.Sprint("worker ", i)), Type: model.LocationThread, Process: 8})
	}
	trace.Defs.Processes.At(1).Name = trace.Defs.Intern(markup)
	for at := topology.Loc(1); at <= 11; at++ {
		trace.Call(model.Enter, at, start, markup)
		for step := range uint64(10) {
			name := fmt.Sprintf("at%d_step%d", at-1, step)
			trace.Call(model.Enter, at, start+step*second, name)
			trace.Call(model.Leave, at, start+step*second+0.6*second, name)
		}
		if at == 1 {
			trace.Message(model.Send, 1, start+10*second, 2, 0, 2048)
		}
		trace.Call(model.Leave, at, start+10*second, markup)
	}
	out := testkit.Must(formats.Create(path, formats.CreateOptions{}))
	defer out.Close()
	testkit.Must(convert.Copy(t.Context(), out, trace, convert.Options{}))
	if err := out.Commit(); err != nil {
		t.Fatal(err)
	}
}

// runBox runs the page's command in another folder, and returns the steps that Perfetto then shows, each with its start in ms.
func runBox(t *testing.T, browser *testkit.Browser) string {
	t.Helper()
	shell := exec.Command("sh", "-c", browser.Text("#command"))
	shell.Dir = t.TempDir()
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", shell, err, output)
	}
	cut := testkit.Must(filepath.Glob(filepath.Join(shell.Dir, "*.pftrace")))
	answer := csv.NewReader(strings.NewReader(testkit.Run(t, "perfetto-sql", cut[0], "select name || '@' || (ts / 1000000) from slice where name glob 'at*' order by 1")))
	return strings.Join(slices.Concat(testkit.Must(answer.ReadAll())[1:]...), " ")
}

func TestTheOverviewInABrowser(t *testing.T) {
	testkit.Oracle(t)
	t.Parallel()
	dir, input := t.TempDir(), filepath.Join(`-it's a "$run"`, "traces.otf2")
	writeSteps(t, filepath.Join(dir, input))
	browser := testkit.NewBrowser(t)
	load := func(flags ...string) {
		runCommand(t, dir, slices.Concat([]string{"overview", "--force", "./" + input, "run.html"}, flags)...)
		browser.Load(filepath.Join(dir, "run.html"))
	}
	hover := func(plot string, x, y float64, want ...string) {
		t.Helper()
		browser.Hover(plot, x, y)
		for _, part := range want {
			if tip := browser.Text("#tip"); !strings.Contains(tip, part) {
				t.Errorf("%s at %v, %v says %q, want %q", plot, x, y, tip, part)
			}
		}
	}
	drag := func(fromX, fromY, toX, toY float64, want string) {
		t.Helper()
		browser.Drag("#timeline", fromX, fromY, toX, toY)
		if got := runBox(t, browser); got != want {
			t.Errorf("%s\ngives %s, want %s", browser.Text("#command"), got, want)
		}
	}

	load()
	hover("#timeline", 0.43, 2.5/11, "at2_step4\nrank 2\n4.", "100%")
	hover("#timeline", 0.48, 0.5/11, markup+"\nrank 0 (</script>")
	hover("#timeline", 0.93, 9.5/11, "at9_step9\nrank 7: worker 1")
	hover("#totals", 0.5, 0.5, "rank 5", "% "+markup)
	hover("#activity", 0.48, 0.5, "100.0% "+markup)
	hover("#matrix", 1.5/8, 0.5/8, "rank 0 → rank 1\n2 KiB; messages: 1")
	if !strings.Contains(browser.Text("table"), markup) || browser.Evaluate(`document.querySelector("[onerror]") === null`) != true {
		t.Error("a name did not stay text")
	}
	drag(0.58, 3.5/11, 0.38, 2.5/11, "at2_step4@4000 at2_step5@5000 at3_step4@4000 at3_step5@5000")
	drag(0.08, 8.5/11, 0.18, 9.5/11, "at8_step1@1000 at9_step1@1000")

	load("--time", "4s..8s", "--ranks", "1,3-5", "--exclude-regions", "at3_step6,no such name")
	hover("#timeline", 0.3, 1.5/4, "at3_step5\nrank 3\n5.")
	drag(0.2, 0.5/4, 0.7, 1.5/4, "at1_step5@5000 at1_step6@6000 at3_step5@5000")
	if entries := testkit.Must(os.ReadDir(dir)); len(entries) != 2 {
		t.Errorf("something is left behind: %v", entries)
	}
}
