package vtf3

import "math"

// periodSetting names the clock period among a header's storage settings, so that a copy keeps
// a period that is not the inverse of a whole number.
const periodSetting = "clock_period"

// rateOf returns the ticks per second that a clock period stands for.
func rateOf(period float64) uint64 { return uint64(min(math.Round(1/period), 1<<63)) }
