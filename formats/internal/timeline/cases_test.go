package timeline_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/table"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// subject is a trace with a known answer. Each call of a method reads it anew.
type subject struct {
	*testing.T
	source  model.Source
	options convert.Options
}

func openSubject(t *testing.T, path string, salvage bool) subject {
	trace := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{Salvage: salvage}, path))
	t.Cleanup(func() { _ = trace.Close() })
	return subject{t, trace, convert.Options{Salvage: salvage}}
}

func openCase(t *testing.T, name string) subject {
	return openSubject(t, testkit.Repo(t, "testdata", "cases", name), name == "stray-leave")
}

func (s subject) stats() *result.Profile {
	return testkit.Must(analysis.Stats(s.Context(), s.source, s.options))
}

func (s subject) encode(format model.Format, name string) output {
	return encodeWith(s, format, name, s.source, s.options)
}

// checkTable compares some columns of a table, in both formats. Whole numbers have no point.
func (s subject) checkTable(name, columns string, want ...string) {
	s.Helper()
	for _, format := range bothFormats {
		all := readTable(s.T, format, s.encode(format, name).Bytes)
		var got []string
		for _, row := range all[1:] {
			var cells []string
			for column := range strings.FieldsSeq(columns) {
				cells = append(cells, strings.TrimSuffix(row[slices.Index(all[0], column)], ".0"))
			}
			got = append(got, strings.Join(cells, " "))
		}
		testkit.SameItems(s, name+" in "+format.Name, want, got)
	}
}

// inViewers runs a check on what each viewer shows.
func (s subject) inViewers(check func(viewer string, shown *testkit.Picture)) {
	for _, format := range viewers {
		check(format.Name, readViewer(s.T, format, s.encode(format, "").Bytes))
	}
}

// checkDrawnCalls takes each call as "rank name start end".
func (s subject) checkDrawnCalls(want ...string) {
	s.inViewers(func(viewer string, shown *testkit.Picture) {
		var got []string
		for _, c := range shown.Calls {
			got = append(got, fmt.Sprintf("%d %s %d %d", c.Rank, c.Name, c.Start, c.End))
		}
		testkit.SameItems(s, "calls in "+viewer, want, got)
	})
}

// checkRegions takes each region of the profile as "name calls inclusive exclusive".
func (s subject) checkRegions(want ...string) {
	s.Helper()
	var got []string
	for _, r := range s.stats().Regions {
		got = append(got, fmt.Sprintf("%s %d %d %d", r.Name, r.Calls, r.Inclusive, r.Exclusive))
	}
	testkit.SameItems(s, "regions in stats", want, got)
}

// checkReported wants stats to have just these notes on repairs and losses, and every output to have them too.
func (s subject) checkReported(codes ...string) {
	s.Helper()
	testkit.SameItems(s, "notes of stats", codes, repairCodes(s.stats().Notes))
	for _, format := range encoders {
		got := repairCodes(s.encode(format, "calls").Ledger.Notes())
		for _, code := range codes {
			if !slices.Contains(got, code) {
				s.Errorf("%s has the notes %q, but not %s", format.Name, got, code)
			}
		}
	}
}

func repairCodes(notes []model.Note) (codes []string) {
	for _, note := range notes {
		if note.Effect == model.Repaired || note.Effect == model.Dropped || note.Effect == model.FieldLost {
			codes = append(codes, note.Code)
		}
	}
	return codes
}

func TestCasesOfCalls(t *testing.T) {
	const wild = 1<<63 - 1
	for name, want := range map[string]struct {
		calls, regions, codes []string
		drawn                 []string // if they differ from the calls
	}{
		"kernel-overlap": {
			calls:   []string{"0 main 0 1000", "0 k1 100 200", "0 k2 195 600", "0 k3 595 900"},
			regions: []string{"main 1 1000 1000", "k1 1 100 95", "k2 1 405 400", "k3 1 305 305"},
		},
		"hung-rank": {
			calls:   []string{"0 main 0 1000", "0 MPI_Recv 100 1000", "1 main 0 1000"},
			regions: []string{"main 2 2000 1100", "MPI_Recv 1 900 900"},
			codes:   []string{"call-not-closed"},
		},
		"open-calls": {
			calls:   []string{"0 main 0 1000", "0 work 10 20", "1 main 0 1000"},
			regions: []string{"main 2 2000 1990", "work 1 10 10"},
			codes:   []string{"call-not-closed"},
		},
		"leave-renamed": {
			calls:   []string{"0 task 0 100", "0 task 1000 1100", "0 task 2000 2100", "0 other 3000 3100"},
			regions: []string{"task 3 300 300", "other 1 100 100"},
			codes:   []string{"call-renamed"},
		},
		"stray-leave": {
			calls:   []string{"0 main 0 30", "0 work 20 30"},
			regions: []string{"main 1 30 20", "work 1 10 10"},
			codes:   []string{"call-not-entered", "call-not-closed"},
		},
		"task-switch": {
			calls:   []string{"0 parallel 0 1000", "0 taskA 100 400", "0 yield 190 310", "0 taskB 200 900", "0 yield 290 410"},
			regions: []string{"taskB 1 600 580", "parallel 1 200 200", "taskA 1 200 180", "yield 2 40 40"},
			drawn: []string{
				"0 parallel 0 100", "0 taskA 100 200", "0 yield 190 200", "0 taskB 200 300", "0 yield 290 300",
				"0 taskA 300 400", "0 yield 300 310", "0 taskB 400 900", "0 yield 400 410", "0 parallel 900 1000",
			},
		},
		"wrapped-time-last": {
			calls:   []string{"0 a 1000 2000", "1 a 0 5000", fmt.Sprint("0 b 3000 ", wild)},
			regions: []string{"a 2 6000 6000", fmt.Sprint("b 1 ", wild-3000, wild-3000)},
			codes:   []string{"time-clamped"},
		},
		"wrapped-time-first": {
			calls:   []string{"0 a 2000 2000", "0 b 3000 4000", "1 a 0 5000"},
			regions: []string{"a 2 5000 5000", "b 1 1000 1000"},
			codes:   []string{"time-wild"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := openCase(t, name)
			s.checkRegions(want.regions...)
			s.checkTable("calls", "rank region start_ns end_ns", want.calls...)
			if want.drawn == nil {
				want.drawn = want.calls
			}
			s.checkDrawnCalls(want.drawn...)
			s.checkReported(want.codes...)
		})
	}
}

func TestCasesOfDepthAndExclusiveTime(t *testing.T) {
	openCase(t, "leave-renamed").checkTable("calls", "depth", "0", "0", "0", "0")
	openCase(t, "task-switch").checkTable("calls", "region depth exclusive_ns",
		"taskB 0 580", "parallel 0 200", "taskA 0 180", "yield 1 20", "yield 1 20")
}

func TestCasesOfMessages(t *testing.T) {
	for name, want := range map[string]struct {
		messages, codes []string
		bytes           uint64
	}{
		"irecv-order":    {messages: []string{"90 390 8", "190 290 8000"}, bytes: 8008},
		"cancelled-send": {messages: []string{"5000 5100 8", "6000 6100 16"}, bytes: 24, codes: []string{"send-cancelled"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := openCase(t, name)
			if p := s.stats(); p.Messages != 2 || p.Bytes != want.bytes || p.Ranks[1].ReceivedBytes != want.bytes {
				t.Errorf("stats has %d messages of %d bytes: %+v", p.Messages, p.Bytes, p.Ranks)
			}
			s.checkTable("messages", "send_ns recv_ns bytes", want.messages...)
			s.checkTable("messages", "send_ns recv_ns recv_bytes", want.messages...)
			s.inViewers(func(viewer string, shown *testkit.Picture) {
				var got []string
				for _, a := range shown.Arrows {
					got = append(got, fmt.Sprint(a.Sent, a.Arrived, a.Bytes))
				}
				testkit.SameItems(t, "arrows in "+viewer, want.messages, got)
			})
			s.checkReported(want.codes...)
		})
	}
}

// checkText counts a text in the output for each viewer that writes text.
func (s subject) checkText(count int, inChrome, inPaje string) {
	s.Helper()
	for _, format := range viewers[1:] {
		text := inPaje
		if format.Name == chrome.Format.Name {
			text = inChrome
		}
		if got := strings.Count(string(s.encode(format, "").Bytes), text); got != count {
			s.Errorf("%s has %s %d times, want %d", format.Name, text, got, count)
		}
	}
}

func TestCasesOfCollectives(t *testing.T) {
	s := openCase(t, "intercomm-root")
	s.checkTable("collectives", "rank root", "0 ", "1 1", "2 1", "3 1")
	s.checkText(3, `"root":1,`, " root=1 ")

	s = openCase(t, "intercomm-barrier")
	s.checkTable("collectives", "rank start_ns end_ns", "0 100 200", "1 5000 5100", "2 100 5100", "3 100 5100")
	s.checkText(2, `"duration_ns":5000}`, ` duration_ns=5000"`)
	if got := s.stats().Collectives; len(got) != 1 || got[0].Time != 10200 {
		t.Errorf("stats has %+v", got)
	}
}

// overlapping returns an MPI_Iallreduce on each rank, with calls between it and its wait. Events are 10 ns apart.
func overlapping(ranks, calls int) *testkit.Trace {
	t := testkit.NewTrace(ranks)
	for at := range t.Defs.Locations.All() {
		t.Call(model.Enter, at, 0, "MPI_Iallreduce")
		t.Add(model.CollectiveRequest, at, 10).Collective().Request = 1
		t.Call(model.Leave, at, 20, "MPI_Iallreduce")
		now, work := uint64(30), t.Region("work")
		for range calls {
			t.Add(model.Enter, at, now).Call().Region = work
			t.Add(model.Leave, at, now+10).Call().Region = work
			now += 20
		}
		t.Call(model.Enter, at, now, "MPI_Wait")
		*t.Add(model.CollectiveComplete, at, now+10).Collective() = model.CollectiveArgs{Op: model.OpAllreduce, Comm: 1, Request: 1}
		t.Call(model.Leave, at, now+20, "MPI_Wait")
	}
	return t
}

func TestNonBlockingCollectiveLastsToItsCompletion(t *testing.T) {
	testkit.Oracle(t)
	const ranks = 1024
	trace := overlapping(ranks, 200)
	trace.Merged = true
	slices.SortStableFunc(trace.Events, func(a, b model.Event) int { return cmp.Compare(a.Time, b.Time) })
	s := subject{T: t, source: trace}
	if got := s.stats().Collectives; len(got) != 1 || got[0].Time != 4_126_720 {
		t.Errorf("stats has %+v", got)
	}
	s.checkTable("collectives", "start_ns end_ns", slices.Repeat([]string{"10 4040"}, ranks)...)
	s.checkText(ranks, `"duration_ns":4030}`, ` duration_ns=4030"`)
}

func (s subject) checkDrawnSamples(want ...testkit.Sample) {
	s.inViewers(func(viewer string, shown *testkit.Picture) {
		testkit.SameItems(s, "samples in "+viewer, want, shown.Samples)
	})
}

func TestCasesOfCounters(t *testing.T) {
	s := openCase(t, "counter-last")
	s.checkDrawnSamples([]testkit.Sample{{Time: 0, Value: 10}, {Time: 1000, Value: 200}, {Time: 2000, Value: 10}, {Time: 3000, Value: 10}}...)
	s.checkText(0, "10^-3", "10^-3")
	s.checkTable("metrics", "time_ns value unit", "1000 10000 10^-3 W", "2000 200000 10^-3 W", "3000 10000 10^-3 W")

	s = openCase(t, "scopes-same-name")
	first, second := "10 node/package 0/core 0", "90 node/package 1/core 0"
	s.checkTable("metrics", "value scope", first, second, first, second)
	for _, format := range viewers {
		for _, title := range []string{"power of node/package 0/core 0", "power of node/package 1/core 0"} {
			if !strings.Contains(string(s.encode(format, "").Bytes), title) {
				t.Errorf("%s lacks the series %q", format.Name, title)
			}
		}
	}
}

func TestCaseOfWholeValuesBeforeFractions(t *testing.T) {
	s := openCase(t, "whole-then-fraction")
	if csv := string(s.encode(table.CSV, "metrics").Bytes); !strings.Contains(csv, "\n0,0,power,0,40.0,W,\n") {
		t.Errorf("the CSV begins %.100q", csv)
	}
	for _, format := range bothFormats {
		path := s.encode(format, "metrics").save(t, "metrics"+format.Endings[0])
		query := fmt.Sprintf("select value from '%s' order by time_ns desc limit 2", path)
		if got := testkit.Run(t, "duckdb", "-csv", "-noheader", "-c", query); !slices.Equal(strings.Fields(got), []string{"2.5", "0.4"}) {
			t.Errorf("DuckDB reads the last values in %s as %q", format.Name, got)
		}
	}
}

func TestCaseOfIOThatAnotherThreadCompletes(t *testing.T) {
	s := openCase(t, "io-other-thread")
	s.checkText(2, `"bytes":512,"match":1}`, ` bytes=512 match=1"`)
}
