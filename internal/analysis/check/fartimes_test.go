package check_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func TestFarTimes(t *testing.T) {
	const second, hour, year = uint64(time.Second), uint64(time.Hour), 8760 * uint64(time.Hour)
	every := func(start, step uint64, count int) (times []uint64) {
		for i := range uint64(count) {
			times = append(times, start+i*step)
		}
		return times
	}
	for name, test := range map[string]struct {
		times []uint64
		want  string
	}{
		"never set":                   {[]uint64{0, year, year + 1, year + second}, "warning time-far x1 0@0"},
		"wrapped":                     {[]uint64{1, 2, 3, math.MaxUint64, math.MaxUint64}, "warning time-far x2 0@18446744073709551615"},
		"garbage of many sizes":       {append(every(0, 1, 4000), every(year, 72*hour, 3000)...), "warning time-far x3000 0@31536000000000000"},
		"an hour's sleep at the end":  {[]uint64{1, 2, 3, hour}, ""},
		"a week's wait after an hour": {append(every(0, second, 3600), 168*hour), ""},
		"a sample every two days":     {every(0, 48*hour, 3000), ""},
		"one long call":               {[]uint64{0, 48 * hour}, ""},
	} {
		m := testkit.NewTrace(1)
		for _, time := range test.times {
			m.Call(model.Point, 1, time, "a")
		}
		got, _, _ := strings.Cut(strings.Join(lines(run(t, m)), "\n"), " Point")
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
