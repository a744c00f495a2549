package write

import "github.com/tracecvt/tracecvt/model"

// The causes of notes on definitions.
var (
	noProperties = model.Cause{Code: "no-properties", Reason: "Paraver has no properties of a trace"}
	noTree       = model.Cause{Code: "no-system-tree", Fields: "class parent", Reason: "Paraver has nodes, but nothing above them"}
	asThread     = model.Cause{Code: "location-as-thread", Fields: "type process", Reason: "a device's stream or a sensor is a thread in Paraver"}
	nameMended   = model.Cause{Code: "characters-replaced", Fields: "name", Reason: "a name is made to fit on one line, without space around it"}
	noGroups     = model.Cause{Code: "no-groups", Reason: "Paraver has no groups other than communicators"}
	notOfTasks   = model.Cause{Code: "comm-unused", Reason: "no event names it, and it is no communicator of MPI"}
	commDetails  = model.Cause{Code: "comm-details", Fields: "group remote parent", Reason: "a communicator in Paraver is one list of tasks"}
	manyThreads  = model.Cause{Code: "too-many-threads", Reason: "usual builds of Paraver take at most 65,535 threads: cut the trace with --ranks"}

	regionDetails = model.Cause{
		Code: "region-details", Fields: "canonical_name description role paradigm flags end_line",
		Reason: "a region keeps only its name, its group and its place in the source",
	}
)

// The causes of notes on events.
var (
	timeRounded    = model.Cause{Code: "time-rounded", Fields: "time stop", Reason: "time rounded down to whole nanoseconds"}
	timeClamped    = model.Cause{Code: "time-clamped", Fields: "time stop order", Reason: "a time is beyond 2^63 nanoseconds"}
	noLocation     = model.Cause{Code: "no-location", Reason: "a Paraver event needs a thread"}
	strayLeave     = model.Cause{Code: "stray-leave", Reason: "it ends no open call"}
	halfMessage    = model.Cause{Code: "unmatched-message", Reason: "a message is one record in Paraver, and the other half was not found"}
	postingLeftOut = model.Cause{Code: "posting-left-out", Reason: "a receive is shown where it completes, and not where it is posted"}
	asBlocking     = model.Cause{Code: "receive-as-blocking", Fields: "request", Reason: "Paraver has no requests"}
	oneSize        = model.Cause{Code: "size-of-send", Fields: "bytes", Reason: "a message has one size, that of its send"}
	operationName  = model.Cause{Code: "operation-name", Fields: "name", Reason: "the name of an unusual collective operation is left out"}
	programDetails = model.Cause{Code: "boundary-details", Fields: "name values exit_status", Reason: "Paraver has no name, arguments or exit status of a program"}
	otherAttribute = model.Cause{Code: "attribute-type", Fields: "attributes", Reason: "only whole numbers and one-line texts are kept as a call's attributes"}
	noValues       = model.Cause{Code: "no-values", Reason: "it has no value of a defined counter"}
	excessValues   = model.Cause{Code: "excess-values", Fields: "values", Reason: "it has more values than its metric has counters"}
	notFinite      = model.Cause{Code: "value-not-finite", Fields: "values", Reason: "values that are infinite or not a number are left out"}
	valueChanged   = model.Cause{Code: "value-changed", Fields: "values", Reason: "a value is rounded to 15 digits, or does not fit 64 bits"}
	perScope       = model.Cause{Code: "counter-per-scope", Fields: "metric", Reason: "a counter that one thread records for several scopes gets the scope's name"}
)
