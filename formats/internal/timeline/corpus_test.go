package timeline_test

import (
	"math"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/formats/table"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

func openReal(t *testing.T, folder string) subject {
	testkit.Oracle(t)
	return openSubject(t, testkit.Corpus(t, folder)[0], false)
}

// checkDrawnTime sums the slices whose name fits, in each viewer.
func (s subject) checkDrawnTime(want int64, fits func(name string) bool) {
	s.inViewers(func(viewer string, shown *testkit.Picture) {
		var sum int64
		for _, c := range shown.Calls {
			if fits(c.Name) {
				sum += c.End - c.Start
			}
		}
		if sum != want {
			s.Errorf("%s shows %d ns, want %d", viewer, sum, want)
		}
	})
}

func TestAPEXShowsItsWork(t *testing.T) {
	// In the listing of otf2-print, each thread's enters and leaves alternate. This is the time between them.
	const work = 429_629_000
	s := openReal(t, "otf2/apex-hpx-phylanx")
	if got := s.stats().Time; got != work {
		t.Errorf("stats has %d ns", got)
	}
	for _, format := range bothFormats {
		var sum int64
		for _, row := range rows(t, format, "calls", s.source)[1:] {
			sum += digits(row[4]) - digits(row[3])
		}
		if sum != work {
			t.Errorf("%s has %d ns", format.Name, sum)
		}
	}
	s.checkDrawnTime(work, func(string) bool { return true })
}

func TestReadsBeneathMPIAreNoCompute(t *testing.T) {
	if got := openReal(t, "otf/vt513-mpiio-darray").stats().Imbalance; math.Abs(got-1.07) > 0.01 {
		t.Errorf("the imbalance is %v", got)
	}
}

func TestDeviceAndWaitingAreNoCompute(t *testing.T) {
	p := openReal(t, "otf2/scorep9-hip-power-metrics").stats()
	r := p.Ranks[0]
	if r.Compute+r.Waiting > p.Duration || r.Compute > 1e9 || r.Device < 6e9 || r.Compute+r.Waiting+r.Device != p.Time {
		t.Errorf("in a run of %d ns: %+v", p.Duration, r)
	}
}

func TestSuspendedTasksGainNoTime(t *testing.T) {
	s := openReal(t, "scorep84/omp-tasks")
	regions := s.stats().Regions
	parent := regions[slices.IndexFunc(regions, func(r result.Region) bool { return r.Name == "parent" })]
	if parent.Calls != 6 || parent.Inclusive < 48e6 || parent.Inclusive > 52e6 {
		t.Errorf("stats has %+v", parent)
	}
	s.checkDrawnTime(int64(parent.Inclusive), func(name string) bool { return name == "parent" })
	var exclusive int64
	for _, row := range rows(t, table.CSV, "calls", s.source) {
		if row[2] == "parent" {
			exclusive += digits(row[6])
		}
	}
	if exclusive != int64(parent.Exclusive) {
		t.Errorf("the table has %d ns of exclusive time, and stats %d", exclusive, parent.Exclusive)
	}
}

func TestRealReceivesMatchInPostingOrder(t *testing.T) {
	s := openReal(t, "scorep84/irecv-order")
	messages := rows(t, table.CSV, "messages", s.source)[1:]
	if len(messages) != 9 || slices.ContainsFunc(messages, func(row []string) bool { return row[6] != row[7] }) {
		t.Errorf("want 9 messages, each received with the size that it was sent with: %q", messages)
	}
	s.inViewers(func(viewer string, shown *testkit.Picture) {
		testkit.SameItems(t, "arrows in "+viewer, arrowsOfRows(t, messages), shown.Arrows)
	})
	s.checkReported()
}

func TestFailedWritesShowNoBytes(t *testing.T) {
	openReal(t, "otf/vt513-mpiio-darray").checkText(0, `"bytes":4294967295`, "bytes=4294967295")
	s := openReal(t, "scorep84/io")
	s.checkText(0, "18446744073709551615", "18446744073709551615")
	s.checkText(1, `"bytes":777,`, "bytes=777 ") // what was asked for, at the begin
}

func TestPAPICountersRise(t *testing.T) {
	s := openReal(t, "eztrace/papi")
	var totals []int64
	for _, row := range rows(t, table.CSV, "metrics", s.source)[1:] {
		totals = append(totals, digits(row[4]))
	}
	if len(totals) < 3 || !slices.IsSorted(totals) || totals[2] != 3336+75513+66505 {
		t.Errorf("the table has %v", totals)
	}
	s.inViewers(func(viewer string, shown *testkit.Picture) {
		var drawn []int64
		for _, sample := range shown.Samples {
			drawn = append(drawn, int64(sample.Value))
		}
		if !slices.Equal(slices.Compact(drawn), totals) {
			t.Errorf("%s shows %v", viewer, drawn)
		}
	})
}
