package write

import "github.com/tracecvt/tracecvt/model"

// What the encoder enters in the ledger.
var (
	noDescription = model.Cause{
		Code:   "no-trace-description",
		Reason: "VTF3 has no description, machine name or properties of a trace",
	}
	periodRounded  = model.Cause{Code: "clock-rate-rounded", Reason: "the clock rate has more digits than a clock period holds"}
	dateOutOfRange = model.Cause{Code: "date-out-of-range", Reason: "the date of the trace is outside the years that VTF3 holds"}
	dateCut        = model.Cause{Code: "date-cut", Reason: "the date of the trace is cut to whole seconds"}
	otherEncoding  = model.Cause{
		Code:   "other-encoding",
		Reason: "a record that is not understood cannot change between ASCII and binary",
	}
	operationDetails = model.Cause{Code: "operation-details", Fields: "role", Reason: "VTF3 has only the name of a collective operation"}
	fileDetails      = model.Cause{
		Code: "file-details", Fields: "name paradigm parent flags scope directory",
		Reason: "a VTF3 file has only a name and a communicator",
	}
	noGroups     = model.Cause{Code: "no-groups", Reason: "VTF3 has no groups other than activities and communicators"}
	noAttributes = model.Cause{Code: "no-attributes", Fields: "attributes", Reason: "VTF3 has no attributes other than a source line"}
	noSystemTree = model.Cause{
		Code: "no-system-tree", Fields: "class parent",
		Reason: "of the system tree, VTF3 has only the names of the nodes that hold CPUs",
	}
	threadAsCPU = model.Cause{
		Code: "thread-as-process", Fields: "type process",
		Reason: "VTF3 has no threads or devices, so each becomes a CPU apart from its rank",
	}
	oneName     = model.Cause{Code: "one-name", Fields: "name", Reason: "a CPU has one name for both its process and its thread"}
	noMembers   = model.Cause{Code: "no-members", Reason: "a VTF3 communicator needs a list of members"}
	commDetails = model.Cause{
		Code: "comm-details", Fields: "name group remote parent",
		Reason: "a VTF3 communicator has only a number and one list of CPUs",
	}
	oneActivity   = model.Cause{Code: "one-group", Fields: "regions", Reason: "a VTF3 symbol belongs to one activity only"}
	regionDetails = model.Cause{
		Code: "region-details", Fields: "canonical_name description role paradigm flags begin_line end_line",
		Reason: "a VTF3 symbol has only a name, an activity and a first line",
	}
	noLocation  = model.Cause{Code: "no-location", Reason: "a VTF3 event needs a CPU"}
	unknownSize = model.Cause{Code: "unknown-size", Fields: "bytes sent received", Reason: "an unknown size is written as 0"}
	sizeClamped = model.Cause{Code: "size-clamped", Fields: "bytes sent received", Reason: "a size is cut to 2,147,483,647 bytes"}
	unknownPeer = model.Cause{
		Code: "unknown-peer", Fields: "peer root rank",
		Reason: "a rank that belongs to no known location is written as no CPU",
	}
	movedToRank = model.Cause{
		Code: "moved-to-rank", Fields: "location order",
		Reason: "a thread's message or collective operation is moved to the CPU of its rank, so that it stays matched",
	}
	movedToBegin = model.Cause{
		Code: "moved-to-begin", Fields: "location order",
		Reason: "the end of an I/O operation is moved to the CPU of the thread that began it",
	}
	peerAsRank     = model.Cause{Code: "peer-as-rank", Fields: "peer", Reason: "a peer that is a thread becomes the CPU of its rank"}
	noIoFlags      = model.Cause{Code: "no-io-flags", Fields: "flags", Reason: "VTF3 does not mark I/O as collective or non-blocking"}
	ioWithoutBegin = model.Cause{
		Code:   "io-without-begin",
		Reason: "the end of an I/O operation has no begin to give its direction",
	}
	otherIo           = model.Cause{Code: "other-io", Reason: "VTF3 has no I/O other than reads and writes"}
	commentWithoutCPU = model.Cause{Code: "comment-without-location", Fields: "location", Reason: "a VTF3 comment belongs to no CPU"}
	noSuchRecord      = model.Cause{Code: "no-such-record", Reason: "VTF3 has no such record"}
	notExtended       = model.Cause{Code: "not-extended", Reason: "--" + OptionExtend + " would keep the "}
	otherScope        = model.Cause{Code: "other-scope", Fields: "scope", Reason: "a metric's scope is no location, process, node or group"}
	noNumber          = model.Cause{Code: "no-number", Fields: "values", Reason: "a counter's value that is no number is left empty"}
	highCPUs          = model.Cause{Code: "high-cpu", Reason: "other VTF3 readers take a CPU above 65,535 for a thread"}
	innermostLeft     = model.Cause{
		Code: "innermost-left", Fields: "region",
		Reason: "VTF3 can only leave the innermost call, which is left in place of the one named",
	}
)
