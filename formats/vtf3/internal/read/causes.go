package read

import "github.com/tracecvt/tracecvt/model"

// What the decoder enters in the ledger.
var (
	negativeTimes = model.Cause{
		Code: "negative-time", Fields: "time",
		Reason: "times are negative, so all are moved until the earliest is 0",
	}
	rateRounded = model.Cause{
		Code:   "clock-rate-rounded",
		Reason: "the clock's rate is rounded to whole ticks a second, since the times are too large for finer ticks",
	}
	noCPUCount = model.Cause{
		Code:   "no-cpu-count",
		Reason: "the number of CPUs is not declared, so it is taken from the events",
	}
	timeRounded = model.Cause{
		Code: "time-rounded", Fields: "time duration",
		Reason: "a time with a long fraction or a negative duration is rounded",
	}
	notTheCaller = model.Cause{
		Code:   "not-the-caller",
		Reason: "UPTO names a state that is not the caller; one call is left all the same",
	}
	surplusFields = model.Cause{Code: "surplus-fields", Reason: "a line has further fields, which are not understood"}
	sourceTokens  = model.Cause{
		Code: "source-token", Fields: "attributes",
		Reason: "libvtf3's tokens for source locations cannot be resolved",
	}
	inferredLayout = model.Cause{
		Code:   "inferred-layout",
		Reason: "libvtf3's newer binary records are read with an inferred layout, which this file fits",
	}
	inferredMeaning  = model.Cause{Code: "inferred-meaning", Reason: "libvtf3's newer lines are read with an inferred meaning"}
	unknownExtension = model.Cause{
		Code:   "unknown-extension",
		Reason: "the file is extended in a version that this release does not know, so its counters and threads stay comments",
	}
	notMarkedUnmerged = model.Cause{
		Code:   "unsorted",
		Reason: "the events are not in time order, though the file is not marked UNMERGED",
	}
)
