// Package convention has what the decoder and the encoder must agree on beyond the bytes, so
// that a copy gives back the same records: private data, made-up names, and flat exchanges.
package convention

import (
	"math"

	"github.com/tracecvt/tracecvt/internal/relate"
)

// The names of the two formats.
const (
	ASCIIName  = "vtf3"
	BinaryName = "vtf3-binary"
)

// PeriodSetting names the clock period among a header's storage settings, so that a copy keeps
// a period that is not the inverse of a whole number.
const PeriodSetting = "clock_period"

// RateOf returns the ticks per second that a clock period stands for.
func RateOf(period float64) uint64 { return uint64(min(math.Round(1/period), 1<<63)) }

// LeftByFlat returns how many calls a flat exchange to target leaves, which is all for no state.
// A state that is not open is entered instead, and the result is -1.
func LeftByFlat(calls *relate.Regions, target relate.Region) int {
	if target == 0 {
		return calls.Depth()
	}
	if depth := calls.Find(target); depth >= 0 {
		return calls.Depth() - 1 - depth
	}
	return -1
}
