package timeline_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// expect works out what a table holds of a source that has no tasks. It leaves the pairing of calls
// to the pipeline; the property test does not.
func expect(t testing.TB, source model.Source) *testkit.Picture {
	return pictureOf(t, source, func(_ *model.Counter, v float64) float64 { return v })
}

// expectDrawn is expect for a viewer, and for counters that do not describe the past.
func expectDrawn(t testing.TB, source model.Source) *testkit.Picture {
	return pictureOf(t, source, func(c *model.Counter, v float64) float64 { return v / math.Pow10(-int(c.Exponent)) }).Forward()
}

func pictureOf(t testing.TB, source model.Source, scale func(*model.Counter, float64) float64) *testkit.Picture {
	t.Helper()
	trace := new(testkit.Trace)
	needs := model.Needs{Kinds: consume.Related, Monotonic: true, Calls: model.CallsPaired}
	testkit.Must(convert.Copy(t.Context(), trace.Sink(needs), source, convert.Options{}))
	p, clock, places := new(testkit.Picture), trace.Defs.Clock, topology.New(trace.Defs)
	type call struct {
		at     timeline.Loc
		region model.Ref[model.Region]
	}
	open, messages := map[call][]int64{}, testkit.Messages{}
	for i := range trace.Events {
		e := &trace.Events[i]
		at := testkit.Place{Rank: places.Rank(e.Location), Thread: places.Thread(e.Location)}
		now, key := clock.Nanoseconds(e.Time-clock.Origin(trace.Events[0].Time)), call{e.Location, e.Call().Region}
		if e.Kind == model.Enter || e.Kind == model.Point {
			open[key] = append(open[key], now)
		}
		switch e.Kind {
		case model.Leave, model.Point:
			name, top := cmp.Or(text.UTF8(naming.Region(trace.Defs, key.region)), "(empty)"), len(open[key])-1
			p.Calls = append(p.Calls, testkit.Call{Place: at, Name: name, Start: open[key][top], End: now})
			open[key] = open[key][:top]
		case model.Send, model.Recv, model.Irecv, model.IrecvRequest:
			messages.Add(e, at, places.Rank(e.Message().Peer), now)
		case model.MetricSample:
			for i, v := range trace.Values(e) {
				if counter := trace.Defs.Metrics.At(e.Metric().Metric).Counters[i]; timeline.IsFinite(v) {
					p.Samples = append(p.Samples, testkit.Sample{Rank: at.Rank, Time: now, Value: scale(trace.Defs.Counters.At(counter), v.Float())})
				}
			}
		}
	}
	p.Arrows = messages.Arrows()
	return p
}

// output is an encoder's output.
type output struct {
	Bytes  []byte
	Ledger *model.Ledger
}

// encode converts a source. The table matters only to the formats that have one.
func encode(t testing.TB, format model.Format, table string, source model.Source) output {
	t.Helper()
	return encodeWith(t, format, table, source, convert.Options{})
}

func encodeWith(t testing.TB, format model.Format, table string, source model.Source, options convert.Options) output {
	t.Helper()
	var out bytes.Buffer
	sink := testkit.Must(format.Create(model.Output{Stream: &out, Options: map[string]string{"table": table}, Jobs: 1}))
	ledger := testkit.Must(convert.Copy(t.Context(), sink, source, options))
	for _, b := range ledger.Balances() {
		if b.Read != b.Written+b.Rewritten+b.Filtered+b.Dropped || min(b.Written, b.Rewritten, b.Added) < 0 {
			t.Errorf("the ledger does not balance: %+v", b)
		}
	}
	return output{out.Bytes(), ledger}
}

// readViewer returns what the output for a viewer shows.
func readViewer(t *testing.T, format model.Format, data []byte) *testkit.Picture {
	switch format.Name {
	case "perfetto":
		return testkit.ReadPerfetto(t, data)
	case "chrome":
		return readChrome(t, data)
	default:
		return &readPaje(t, data).Picture
	}
}

// save writes the output to a temporary file and returns its path.
func (r output) save(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, r.Bytes, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// checkNotes compares the ledger's notes, each as "effect Kind count", with the wanted ones.
func (r output) checkNotes(t testing.TB, want ...string) {
	t.Helper()
	var got []string
	for _, n := range r.Ledger.Notes() {
		got = append(got, fmt.Sprint(n.Effect, " ", cmp.Or(n.Kind.String(), "-"), " ", n.Count))
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("notes (-want +got):\n%s\n%+v", diff, r.Ledger.Notes())
	}
}

// corpus has an MPI run in each format that can be read. The first has counters.
var corpus = []string{"otf2/scorep7-mpi-papi", "otf/vt514-partdiff-jacobi", "vtf3/tau-allgather", "eztrace/mpi-nonblocking"}

// onCorpus runs a test on each of a few real traces.
func onCorpus(t *testing.T, test func(*testing.T, model.Source)) {
	testkit.Oracle(t)
	for _, folder := range corpus {
		t.Run(folder, func(t *testing.T) {
			trace := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, testkit.Corpus(t, folder)...))
			defer trace.Close()
			test(t, trace)
		})
	}
}

// digits reads a decimal number as if it had no point. It returns -1 for anything else.
func digits(decimal string) int64 {
	n, err := strconv.ParseInt(strings.Replace(decimal, ".", "", 1), 10, 64)
	if err != nil {
		return -1
	}
	return n
}
