//go:build linux

package main

import "testing"

func TestWhatIsInProportion(t *testing.T) {
	small := measurement{cpuSeconds: 0.1, peakMiB: 20}
	for name, test := range map[string]struct {
		shape oddShape
		large measurement
		want  bool
	}{
		"linear time":            {oddShape{n: 10_000}, measurement{cpuSeconds: 1.2, peakMiB: 50}, true},
		"quadratic time":         {oddShape{n: 10_000}, measurement{cpuSeconds: 10, peakMiB: 50}, false},
		"a square of events":     {oddShape{n: 100, isSquare: true}, measurement{cpuSeconds: 10, peakMiB: 50}, true},
		"memory for events":      {oddShape{n: 10_000}, measurement{cpuSeconds: 1, peakMiB: 150}, false},
		"memory for definitions": {oddShape{n: 10_000, keptKiB: 1}, measurement{cpuSeconds: 1, peakMiB: 150}, true},
	} {
		if got := test.shape.isInProportion(small, test.large); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
