package write

import "github.com/tracecvt/tracecvt/model"

// Why a definition is not written.
var (
	emptyNode    = model.Cause{Code: "node-empty", Reason: "no process runs on it, and OTF has nodes only as groups of processes"}
	emptyProcess = model.Cause{Code: "process-empty", Reason: "it has no location"}
	otherGroup   = model.Cause{Code: "group-kind", Reason: "its members are of a kind that OTF cannot group"}
)

// What a definition, or the header, loses.
var (
	nodeAsGroup = model.Cause{
		Code: "node-as-group", Fields: "class parent",
		Reason: "written as a group of processes, without class and parent",
	}
	regionDetails = model.Cause{
		Code: "region-details", Fields: "canonical_name description role paradigm flags end_line",
		Reason: "OTF keeps only the name, group and first line of a function",
	}
	oneGroup           = model.Cause{Code: "one-function-group", Fields: "regions", Reason: "a function is only in the first of its groups"}
	counterDescription = model.Cause{Code: "counter-description", Fields: "description", Reason: "OTF counters have no description"}
	counterMode        = model.Cause{
		Code: "counter-mode", Fields: "mode",
		Reason: "an OTF counter is accumulated or absolute, and has one of four scopes in time",
	}
	metricScope = model.Cause{
		Code: "metric-scope", Fields: "scope",
		Reason: "its values are given to the location that recorded them, not to its scope",
	}
	commDetails = model.Cause{
		Code: "comm-details", Fields: "parent remote group",
		Reason: "OTF communicators have no parent and no remote group",
	}
	noWindows     = model.Cause{Code: "no-windows", Fields: "name flags", Reason: "OTF has no windows; its transfers name its communicator"}
	fileDetails   = model.Cause{Code: "file-details", Fields: "scope directory", Reason: "OTF keeps only the name of a file"}
	handleDetails = model.Cause{
		Code: "handle-details", Fields: "name paradigm flags comm parent",
		Reason: "OTF keeps only the file of a handle",
	}
	markerDetails = model.Cause{Code: "marker-details", Fields: "duration scope", Reason: "OTF markers are moments of a process or a group"}
	otherSeverity = model.Cause{Code: "marker-severity", Fields: "severity", Reason: "OTF has no such severity; written as unknown"}
	rangeClamped  = model.Cause{Code: "time-range-clamped", Reason: "the declared range of times ends past the last tick, and was cut there"}
	earlyDate     = model.Cause{Code: "date-out-of-range", Reason: "the date of the trace is before 1970, which OTF cannot state"}
)

// Why an event is not written.
var (
	noValues     = model.Cause{Code: "no-values", Reason: "it has no value of a defined counter"}
	alreadyBegun = model.Cause{Code: "process-begun", Reason: "its process has already begun"}
	notYetEnded  = model.Cause{Code: "process-goes-on", Reason: "its process goes on until the program ends"}
	notNative    = model.Cause{Code: "unknown-record", Reason: "it is not a record of OTF"}
)

// What an event loses, or how it changes.
var (
	timeMoved = model.Cause{
		Code: "time-moved", Fields: "time order",
		Reason: "its time is out of order or reserved in OTF; moved to the nearest that fits",
	}
	noLocation = model.Cause{
		Code: "no-location", Fields: "location",
		Reason: "OTF has no records about the whole trace; written for the first process",
	}
	boundaryAdded = model.Cause{Code: "boundary-added", Reason: "added, since viewers expect one for each process"}
	onlyBoundary  = model.Cause{
		Code: "boundary-details", Fields: "name values exit_status comm sequence",
		Reason: "OTF keeps only the time at which a process or thread begins or ends",
	}
	unknownPeer = model.Cause{
		Code: "peer-unknown", Fields: "peer rank",
		Reason: "its peer is a rank without a location; written as process 0",
	}
	unknownRoot = model.Cause{
		Code: "root-unknown", Fields: "root rank",
		Reason: "its root is a rank without a location; written as process 0",
	}
	noBegin = model.Cause{
		Code: "begin-missing", Fields: "request duration",
		Reason: "its begin is missing; written as a whole operation without a duration",
	}
	counterPerScope = model.Cause{
		Code: "counter-per-scope", Fields: "metric",
		Reason: "its location records the counter for several scopes, so each got a counter named after it",
	}
	excessValues   = model.Cause{Code: "excess-values", Fields: "values", Reason: "it has more values than its metric has counters"}
	valueChanged   = model.Cause{Code: "value-changed", Fields: "values", Reason: "a value does not fit the type of its counter"}
	otherFileOp    = model.Cause{Code: "file-operation-clamped", Fields: "op flags", Reason: "OTF has no such file operation or flag"}
	otherDirection = model.Cause{
		Code: "direction-clamped", Fields: "direction",
		Reason: "OTF has no such direction of a transfer; written as a get",
	}
	manyAttributes  = model.Cause{Code: "attributes-cut", Fields: "attributes", Reason: "it has more than 1024 attributes"}
	noSourceLine    = model.Cause{Code: "no-source-line", Fields: "attributes", Reason: "its record in OTF has no place for a source location"}
	noKey           = model.Cause{Code: "attribute-without-key", Fields: "attributes", Reason: "an attribute has no key"}
	attributeAsName = model.Cause{
		Code: "attribute-as-name", Fields: "attributes",
		Reason: "an attribute that refers to a definition keeps only the name of it",
	}
)

// OTF lets no record follow the end of a process.
var (
	endMoved   = model.Cause{Code: "end-moved", Fields: "time order", Reason: "records follow it, so it was moved behind them"}
	endedAgain = model.Cause{Code: "ended-again", Reason: "OTF ends a process once, and this one has a later end"}
)
