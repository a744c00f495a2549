package write

import "github.com/tracecvt/tracecvt/model"

// What the files lose.
var (
	timeRounded = model.Cause{Code: "time-rounded", Fields: "time duration stop", Reason: "time rounded down to whole nanoseconds"}
	timeClamped = model.Cause{Code: "time-clamped", Fields: "time duration stop order", Reason: "time is too large in nanoseconds, and became the largest there is"}
	timeForward = model.Cause{Code: "time-moved-forward", Fields: "time order", Reason: "time moved forward to that of the thread's previous event"}
	timeShifted = model.Cause{Code: "time-shifted", Fields: "time stop", Reason: "times count from the first event, because they are too large in nanoseconds"}
	onlyInCopy  = model.Cause{Code: "only-in-copy", Reason: "recorded events without meaning of their own are kept only in an unchanged copy"}
	writtenAnew = model.Cause{Code: "written-anew", Reason: "the trace was changed or repaired, so it is written anew and not as the recorded events"}
)

// What only the converter loses, since an extension record is exact.
var (
	onlyExtension = model.Cause{Code: "only-in-extension", Reason: "kept only in an extension record, which EZTrace's own tools skip"}
	callMended    = model.Cause{Code: "call-mended-for-converter", Reason: "EZTrace's own tools see calls ended or resumed so that they nest; extension records have them as recorded"}
	sizeClamped   = model.Cause{Code: "size-clamped-for-converter", Reason: "EZTrace's own tools see a size of at most 2^31-1 bytes; an extension record has the true one"}
	tagCut        = model.Cause{Code: "tag-cut-for-converter", Reason: "EZTrace's own tools see 31 bits of the tag; an extension record has all"}
	valueChanged  = model.Cause{Code: "value-changed-for-converter", Reason: "EZTrace's own tools see the nearest unsigned integer; an extension record has the true value"}
	nameChanged   = model.Cause{Code: "name-changed-for-converter", Reason: "EZTrace's own tools see a name shortened, or without quotes and control characters; an extension record has the true one"}
)
