package read

import "testing"

func TestClockOffsets(t *testing.T) {
	const base = 1 << 60
	points := clockOffsets{{base + 100, 10, 0.5}, {base + 200, 60, -1}, {base + 300, -40, 0}}
	for local, want := range map[uint64]uint64{
		0: base - 40, 100: 110 + base, 101: 111 + base, 103: 115 + base, 200: 260 + base, 250: 260 + base, 900: 260 + base,
	} {
		if got := points.apply(base + local); got != want {
			t.Errorf("time %d becomes %d, want %d", local, got, want)
		}
	}
	if points[:1].changeTimes() {
		t.Error("a lone offset counts")
	}
}
