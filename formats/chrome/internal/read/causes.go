package read

import "github.com/tracecvt/tracecvt/model"

// What the decoder tells the ledger.
var (
	unknownPhase   = model.Cause{Code: "unknown-phase", Reason: "events of a phase that is not read, such as samples, objects and memory dumps"}
	unreadSection  = model.Cause{Code: "section-not-read", Reason: "a section beside the events that is not read: samples, or a system trace"}
	textAsCounter  = model.Cause{Code: "counter-not-a-number", Reason: "values of a counter that are no numbers"}
	repeatedRank   = model.Cause{Code: "rank-in-several-files", Reason: "files of a rank that an earlier file has too, which are read as one process"}
	exactTimes     = model.Cause{Code: "exact-times", Fields: "time", Reason: "timed by rocprof's BeginNs and EndNs, and not by its whole microseconds"}
	memoryCounters = model.Cause{Code: "memory-counters", Reason: "added for the totals in PyTorch's [memory] events"}
	guessedSender  = model.Cause{Code: "sender-inferred", Fields: "peer", Reason: "a receive without an id is given the oldest open send to its rank with its tag"}
	guessedGroup   = model.Cause{
		Code:   "collective-group-assumed",
		Reason: "collective operations whose group is not recorded, and is taken to be all ranks; their sizes are those of their input",
	}
	unknownType = model.Cause{Code: "element-type-unknown", Reason: "operations on elements of an unknown type, whose sizes are given as 0"}
	timedOnHost = model.Cause{Code: "collective-on-host", Reason: "collective operations whose kernel is not known, and which have the time of their launch"}
)
