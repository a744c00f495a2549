package tau_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// dumpLine takes the name, time, node, thread and parameter from a line of tau_convert -dump.
var dumpLine = regexp.MustCompile(`(?m)^ *\d+ +"(.*) (\d+) +(\d+) +(\d+) +(-?\d+)$`)

// TestCorpus compares with the stored output of tau_convert.
func TestCorpus(t *testing.T) {
	testkit.Oracle(t)
	for name, want := range map[string]struct{ threads, records, sends int64 }{
		"mpi-threads": {8, 1424, 15}, "mpi-threads-merged": {8, 1424, 15}, "mpi-12-ranks-2017": {12, 93996, 4800},
		"merged-2021": {2, 20306, 880}, "one-rank-2025": {1, 604, 8},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testkit.Corpus(t, "tau/"+name)[0]
			trace, ledger := read(t, dir)
			got := want
			got.threads, got.sends = int64(trace.Defs.Locations.Len()), 0
			got.records = int64(len(trace.Events)) + testkit.Noted(ledger, "user-event-zeros", "metadata-as-property", "tracer-marks")
			for i := range trace.Events {
				if trace.Events[i].Kind == model.Send {
					got.sends++
				}
			}
			if got != want || ledger.HasLoss() {
				t.Errorf("got %+v, want %+v; notes %+v", got, want, ledger.Notes())
			}
			wantDumped(t, trace, testkit.Must(filepath.Glob(filepath.Join(dir, "judge", "*.dump.gz"))))
		})
	}
}

// wantDumped wants each event of the dumped threads to be a record there. With the counts, that leaves none out.
func wantDumped(t *testing.T, trace *testkit.Trace, dumps []string) {
	names, threads := map[string][]string{}, map[string]bool{}
	for _, path := range dumps {
		file := testkit.Must(os.Open(path))
		defer file.Close()
		for _, m := range dumpLine.FindAllStringSubmatch(string(testkit.Must(io.ReadAll(testkit.Must(fileio.Decompress(file))))), -1) {
			name, _, _ := strings.Cut(m[1], `"`)
			name, _, _ = strings.Cut(name, " [") // a source position
			if strings.HasPrefix(name, "MESSAGE_") {
				m[5] = "0"
			}
			key := strings.Join(m[2:], " ")
			names[key] = append(names[key], strings.TrimSpace(name))
			threads[m[3]+" "+m[4]] = true
		}
	}
	defs, places, compared := trace.Defs, topology.New(trace.Defs), 0
	for i := range trace.Events {
		e := &trace.Events[i]
		name, parameter := "MESSAGE_"+strings.ToUpper(e.Kind.String()), int64(0)
		switch e.Kind {
		case model.Enter:
			name, parameter = naming.Region(defs, e.Call().Region), 1
		case model.Leave:
			name, parameter = naming.Region(defs, e.Call().Region), -1
		case model.MetricSample:
			name, parameter = defs.Text(defs.Counters.At(defs.Metrics.At(e.Metric().Metric).Counters[0]).Name), int64(trace.Values(e)[0].Bits)
		}
		thread := fmt.Sprint(places.Rank(e.Location), places.Thread(e.Location))
		isDumped := false
		for _, dumped := range names[fmt.Sprint(e.Time, " ", thread, " ", parameter)] {
			isDumped = isDumped || strings.HasPrefix(name, dumped) // the dump cuts names short
		}
		if isDumped {
			compared++
		} else if threads[thread] {
			t.Fatalf("the dump lacks %v %q at %d on %s", e.Kind, name, e.Time, thread)
		}
	}
	if compared == 0 {
		t.Error("nothing was compared")
	}
}
