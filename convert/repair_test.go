package convert_test

import (
	"math"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func repaired(t *testing.T, source model.Source, options convert.Options) (*convert.Table, error) {
	return convert.Repair(t.Context(), source, options)
}

func TestRepairMovesFewTimes(t *testing.T) {
	const year, wrapped = 32e15, math.MaxUint64 - 7
	for name, test := range map[string]struct {
		times, want []uint64
		moved       int64
	}{
		"sound":                 {[]uint64{1, 2, 2, 9}, []uint64{1, 2, 2, 9}, 0},
		"a step back":           {[]uint64{10, 30, 29, 50}, []uint64{10, 30, 30, 50}, 1},
		"a dip":                 {[]uint64{10, 20, 30, 1, 40}, []uint64{10, 20, 30, 30, 40}, 1},
		"a spike":               {[]uint64{10, 900, 30, 40}, []uint64{10, 30, 30, 40}, 1},
		"a burst":               {[]uint64{10, 700, 800, 900, 50, 60, 70, 80, 90, 95}, []uint64{10, 50, 50, 50, 50, 60, 70, 80, 90, 95}, 3},
		"a spike, then a dip":   {[]uint64{10, 900, 1, 40, 50, 60}, []uint64{10, 10, 10, 40, 50, 60}, 2},
		"wrapped at both ends":  {[]uint64{wrapped, 20, 30, wrapped}, []uint64{20, 20, 30, 30}, 2},
		"half of it is far":     {[]uint64{20, year}, []uint64{20, 20}, 1},
		"another epoch":         {[]uint64{year, year + 5}, []uint64{year, year + 5}, 0},
		"never set, in another": {[]uint64{0, year, year + 5}, []uint64{year, year, year + 5}, 1},
	} {
		for _, isMerged := range []bool{false, true} {
			trace := testkit.NewTrace(2)
			trace.Merged = isMerged
			for _, time := range test.times {
				trace.Call(model.Point, 1, time, "a")
			}
			for time := range uint64(20) {
				trace.Call(model.Point, 2, time, "a")
			}
			result, ledger := filtered(t, trace, repaired)
			var moved int64
			for _, note := range ledger.Notes() {
				moved += note.Count
			}
			if got := timesOf(result)[1]; !slices.Equal(got, test.want) || moved != test.moved {
				t.Errorf("%s: got %v, and the ledger says %+v", name, got, ledger.Notes())
			}
		}
	}
}

func TestRepairEndsOpenCallsAtASoundTime(t *testing.T) {
	trace := fromZero(2)
	trace.Call(model.Enter, 1, 10, "open")
	trace.Call(model.Enter, 2, 20, "a")
	trace.Call(model.Leave, 2, 30, "a")
	trace.Call(model.Point, 2, 1<<62, "b")
	trace.Defs.Clock.Length = 1 << 62
	result, _ := filtered(t, trace, repaired)
	expectStory(t, result, "1@10 Enter open, 2@20 Enter a, 1@30 Leave open, 2@30 Leave a, 2@30 Point")
	if clock := result.Defs.Clock; clock.Start != 10 || clock.Length != 20 {
		t.Errorf("the clock is %+v", clock)
	}
}
