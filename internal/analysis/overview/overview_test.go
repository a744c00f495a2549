package overview

import (
	"bytes"
	"fmt"
	"image/png"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func read(t *testing.T, source model.Source, jobs int) *Overview {
	t.Helper()
	return testkit.Must(Read(t.Context(), source, convert.Options{Jobs: jobs, Salvage: true}, true))
}

func pageOf(t *testing.T, o *Overview) string {
	t.Helper()
	var page strings.Builder
	if err := o.WritePage(&page, "title", nil, nil); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func call(trace *testkit.Trace, at topology.Loc, from, to uint64, region string) {
	trace.Call(model.Enter, at, from, region)
	trace.Call(model.Leave, at, to, region)
}

func TestACellShowsWhatDominatesIt(t *testing.T) {
	// A column has 1000 ticks.
	trace := testkit.NewTrace(2)
	for i := range uint64(5) {
		call(trace, 2, 180_000*i, 180_000*(i+1), fmt.Sprint("long", i))
	}
	call(trace, 1, 0, 300, "long0")
	call(trace, 1, 300, 1000, "long1")
	trace.Call(model.Enter, 1, 1000, "MPI_Recv")
	call(trace, 1, 1100, 1900, "long0")
	trace.Call(model.Leave, 1, 2000, "MPI_Recv")
	call(trace, 1, 2000, 2400, "MPI_Recv")
	call(trace, 1, 2400, 2650, "short")
	call(trace, 1, 2650, 3000, "shorter")
	call(trace, 1, 3500, 3501, "short")
	o := read(t, trace, 1)
	var got []string
	for _, w := range o.picture("").winners[0][:5] {
		got = append(got, fmt.Sprintf("%s %.2f", o.name(w.subject), w.share))
	}
	want := []string{"long1 0.70", "MPI_Recv 1.00", "other functions, such as shorter 0.60", "short 0.00", "no call 0.00"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestCountersShowAsTheirModeSays(t *testing.T) {
	for _, c := range []struct {
		mode model.CounterMode
		last uint64
		want []string
	}{
		{model.CounterAccumulated, 16, []string{"", "100", "400"}},
		{model.CounterAccumulated, 2, []string{"", "10", "40"}}, // it falls, and so is a level
		{model.CounterAbsolute | model.CounterAtPoint, 16, []string{"", "10", "40"}},
		{model.CounterAbsolute | model.CounterSinceLast, 16, []string{"10", "40", "160"}},
		{model.CounterRelative | model.CounterSinceLast, 16, []string{"33.3", "133", "533"}},
		{model.CounterRelative | model.CounterUntilNext, 16, []string{"", "33.3", "133"}},
	} {
		trace := testkit.NewTrace(1)
		trace.Defs.Clock.Resolution = 1000
		counter := trace.Defs.Counters.Add(model.Counter{Name: trace.Defs.Intern("c"), Mode: c.mode, Base: model.BaseDecimal, Exponent: 1})
		metric := trace.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{counter}})
		call(trace, 1, 0, 1, "f")
		for i, value := range []uint64{1, 4, c.last} {
			e := trace.Add(model.MetricSample, 1, 300*uint64(i+1))
			e.Metric().Metric = metric
			trace.SetValues(e, []model.Value{{Type: model.TypeUint64, Bits: value}})
		}
		curves, _ := read(t, trace, 1).curves.views()
		texts := curves[0].Texts
		if got := []string{texts[len(texts)/6], texts[len(texts)/2], texts[5*len(texts)/6]}; !slices.Equal(got, c.want) {
			t.Errorf("%v: %q, want %q", c.mode, got, c.want)
		}
	}
}

// crowded has much of everything that takes room on a page, and names that grow when they are escaped.
func crowded(ranks, calls int) *testkit.Trace {
	random, long := rand.New(rand.NewPCG(1, 2)), strings.Repeat("<\x01&", 300)
	trace := testkit.NewTrace(ranks)
	trace.Merged = true
	defs := trace.Defs
	for ref, process := range defs.Processes.All() {
		process.Name = defs.Intern(fmt.Sprint(ref, long))
	}
	var counters []model.Ref[model.Counter]
	for i := range 3000 {
		defs.Regions.Add(model.Region{Name: defs.Intern(fmt.Sprint([]string{"MPI_", "f", "omp_set_lock "}[i%3], i, long))})
		counters = append(counters, defs.Counters.Add(model.Counter{Name: defs.Intern(fmt.Sprint(i, long)), Mode: model.CounterAbsolute}))
	}
	metric := defs.Metrics.Add(model.Metric{Counters: counters[:30]})
	for i := range calls {
		for at := topology.Loc(1); int(at) <= ranks; at++ {
			now := uint64(i * 999_000 / calls)
			if i > 0 {
				trace.Add(model.Leave, at, now)
			}
			trace.Add(model.Enter, at, now).Call().Region = relate.Region(1 + random.IntN(3000))
			if i%4 == 0 {
				trace.Message(model.Send, at, now, topology.Loc(1+random.IntN(ranks)), 0, random.Uint64()>>random.IntN(64))
			}
			if at <= 2 {
				e, values := trace.Add(model.MetricSample, at, now), make([]model.Value, 30)
				for i := range values {
					values[i] = model.Value{Type: model.TypeInt64, Bits: random.Uint64()}
				}
				e.Metric().Metric = metric
				trace.SetValues(e, values)
			}
		}
	}
	return trace
}

func TestAPageStaysSmall(t *testing.T) {
	testkit.Oracle(t)
	for _, shape := range [][2]int{{mostRows, mostColumns}, {10_000, 3}} {
		if size := len(pageOf(t, read(t, crowded(shape[0], shape[1]), 2))); size > 5e6 {
			t.Errorf("%d ranks: the page has %d bytes", shape[0], size)
		}
	}
}

func TestThePageDoesNotDependOnJobsOrStreams(t *testing.T) {
	trace := crowded(2*mostRows+1, 2)
	merged := pageOf(t, read(t, trace, 1))
	trace.Merged = false
	if pageOf(t, read(t, trace, 4)) != merged {
		t.Error("the pages differ")
	}
}

func TestTracesWithNextToNothingAreDrawn(t *testing.T) {
	instant, endless := testkit.NewTrace(1), testkit.NewTrace(2)
	call(instant, 1, 5, 5, "f")
	endless.Defs.Clock.Resolution = 1
	call(endless, 1, 0, math.MaxInt64, "f")
	for _, trace := range []*testkit.Trace{testkit.NewTrace(0), testkit.NewTrace(3), instant, endless} {
		var picture bytes.Buffer
		if err := read(t, trace, 1).WritePNG(&picture, "title"); err != nil {
			t.Fatal(err)
		}
		if width := testkit.Must(png.Decode(&picture)).Bounds().Dx(); width < plotWidth {
			t.Errorf("the picture is %d wide", width)
		}
		if page := pageOf(t, read(t, trace, 1)); strings.Contains(page, "NaN") || strings.Contains(page, "ZgotmplZ") {
			t.Errorf("a broken value in %s", page)
		}
	}
}

// The profile is summed by other code, and agrees with the reference tools.
func TestTheTimelineAddsUpToTheProfile(t *testing.T) {
	testkit.Oracle(t)
	for _, pattern := range []string{"otf2/scorep*", "otf2/lo2s*", "otf/vt51*", "scorep84/*/traces.otf2", "eztrace/mpi-h*", "chrome/clang19"} {
		for _, path := range testkit.Corpus(t, pattern) {
			trace := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, path))
			defer trace.Close()
			o := read(t, trace, 2)
			var drawn, drawnMPI, mpi float64
			for y, totals := range o.picture("").totals {
				if r := o.rows[y]; r.depth == 0 {
					length := float64(len(r.locations)) * float64(o.axis.step) * float64(o.axis.columns())
					drawn += totals.sum() * length
					for _, c := range append([]class{class(relate.InMPI)}, families[relate.InMPI]...) {
						drawnMPI += totals[c] * length
					}
				}
			}
			for _, rank := range o.profile.Ranks {
				mpi += float64(rank.MPI)
			}
			time := float64(o.profile.Time)
			if slack := 1e-3 * max(time, float64(o.profile.Duration)); math.Abs(drawn-time) > slack || mpi > 0 && math.Abs(drawnMPI-mpi) > slack {
				t.Errorf("%s: %g ns are drawn and %g of them as MPI, want %g and %g", path, drawn, drawnMPI, time, mpi)
			}
		}
	}
}

func TestAShellTakesEachWordAsItIs(t *testing.T) {
	for _, word := range []string{"plain/path.otf2", "", "two words", `it's "$HOME" \ * ~ !1 ; #`, "=ls", "größe", "line\nbreak'1", "\xff\u202e"} {
		got := testkit.Must(exec.Command(testkit.Tool(t, "bash"), "-c", "printf '[%s]' "+text.Shell(word)).Output())
		if string(got) != "["+word+"]" {
			t.Errorf("%s gives %q, want %q", text.Shell(word), got, word)
		}
	}
}

// The matrices are those of Machado, Oliveira and Fernandes (2009) for full severity, in linear RGB.
func TestTheColourBlindCanTellTheClassesApart(t *testing.T) {
	for sight, matrix := range map[string][3][3]float64{
		"protanopia":   {{0.152, 1.053, -0.205}, {0.115, 0.786, 0.099}, {-0.004, -0.048, 1.052}},
		"deuteranopia": {{0.367, 0.861, -0.228}, {0.280, 0.673, 0.047}, {-0.012, 0.043, 0.969}},
		"tritanopia":   {{1.256, -0.077, -0.179}, {-0.078, 0.931, 0.148}, {0.005, 0.691, 0.304}},
	} {
		seen := make([][3]float64, noCall+1)
		for c := range seen {
			r, g, b, _ := palette[c].RGBA()
			for i, row := range matrix {
				for j, part := range []uint32{r, g, b} {
					seen[c][i] += row[j] * math.Pow(float64(part)/0xffff, 2.2)
				}
				seen[c][i] = 255 * math.Pow(min(max(seen[c][i], 0), 1), 1/2.2)
			}
			for other, s := range seen[:c] {
				if distance := math.Hypot(math.Hypot(s[0]-seen[c][0], s[1]-seen[c][1]), s[2]-seen[c][2]); distance < 35 {
					t.Errorf("with %s, the colours %d and %d are %.0f apart", sight, other, c, distance)
				}
			}
		}
	}
}
