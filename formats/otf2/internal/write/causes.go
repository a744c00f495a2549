package write

import "github.com/tracecvt/tracecvt/model"

// What the encoder tells the ledger.
var (
	otherScope = model.Cause{Code: "scope-kind", Fields: "scope", Reason: "OTF2 has no scope of this kind"}
	groupMoved = model.Cause{
		Code: "group-moved", Fields: "paradigm flags",
		Reason: "a group with members outside its paradigm's ranks was put in a paradigm of all locations",
	}
	unknownMembers = model.Cause{
		Code: "members-unknown", Fields: "locations unresolved",
		Reason: "members of a group that are unknown were left out",
	}
	propertyRenamed = model.Cause{
		Code:   "property-renamed",
		Reason: "the name of a trace property was put in OTF2's form, such as TOOL::NAME",
	}
	propertyDropped = model.Cause{Code: "property-dropped", Reason: "a trace property was empty, repeated, or too long for the anchor file"}
	otherOwner      = model.Cause{
		Code:   "property-owner",
		Reason: "OTF2 has properties only for nodes, processes, locations, calling contexts and files",
	}
	propertyType = model.Cause{Code: "property-type", Reason: "OTF2 has no type for the value of the property"}
	misshapen    = model.Cause{Code: "record-misshapen", Reason: "its values do not fit its type of record"}
	listCut      = model.Cause{Code: "list-cut", Fields: "values counters properties", Reason: "this OTF2 list holds at most 255 entries"}
	textChanged  = model.Cause{
		Code: "text-changed", Fields: "text data group category",
		Reason: "a text was too long for OTF2 or held a NUL byte",
	}
	asMarker    = model.Cause{Code: "as-marker", Reason: "written as a marker"}
	commGiven   = model.Cause{Code: "comm-given", Fields: "comm rank", Reason: "it had no communicator, and was put in one of all ranks"}
	commChanged = model.Cause{
		Code: "comm-changed", Fields: "comm rank",
		Reason: "an end of the message is outside its communicator, so it was put in one of all ranks",
	}
	threadAsRank = model.Cause{
		Code: "thread-as-rank", Fields: "peer root creator rank",
		Reason: "OTF2 names a peer by its rank, so a thread became its process",
	}
	noRank = model.Cause{
		Code: "peer-outside-comm", Fields: "peer root creator rank",
		Reason: "its peer or root is outside its communicator, and became undefined",
	}
	noLocation    = model.Cause{Code: "no-location", Reason: "OTF2 has no events outside a location"}
	largeEvent    = model.Cause{Code: "event-too-large", Reason: "larger than an OTF2 chunk"}
	unknownRecord = model.Cause{Code: "unknown-record", Reason: "an unknown record whose byte order or number OTF2 3 would misread"}
	attributeType = model.Cause{
		Code: "attribute-type", Fields: "attributes",
		Reason: "OTF2 has no type for the value of an attribute, such as a byte array",
	}
	repeatedKey    = model.Cause{Code: "attribute-repeated", Fields: "attributes", Reason: "OTF2 allows an attribute only once for each event"}
	otherOperation = model.Cause{
		Code: "operation-replaced", Fields: "op name attributes",
		Reason: "OTF2 has no code for the operation, so it has that of one with the same pattern",
	}
	manyParadigms = model.Cause{
		Code: "io-paradigms-cut", Fields: "paradigm",
		Reason: "OTF2 has ids for 255 I/O paradigms; what refers to a further one has none",
	}
	rangeClamped = model.Cause{Code: "time-range-clamped", Reason: "the declared range of times ends past the last tick, and was cut there"}
	otherDate    = model.Cause{
		Code:   "date-out-of-range",
		Reason: "the date of the trace is outside the years 1970 to 2554, which OTF2 can state",
	}
)

// What a trace from another format gets for the tools that read OTF2.
var (
	notUTF8         = model.Cause{Code: "not-utf8", Fields: "text data group category", Reason: `bytes that are not UTF-8 are spelled \xNN`}
	namedApart      = model.Cause{Code: "location-named-apart", Reason: "its name got an ending, since ViTE needs it to differ from its process's"}
	mpiFileGiven    = model.Cause{Code: "mpi-file-given", Reason: "an MPI call got the source file MPI, by which Scalasca knows it"}
	mpiFileReplaced = model.Cause{
		Code: "mpi-file-replaced", Fields: "file",
		Reason: "the source file of an MPI call was replaced by MPI, by which Scalasca knows it",
	}
	otherMode     = model.Cause{Code: "counter-mode", Fields: "mode", Reason: "OTF2 lacks the mode of the counter, whose values now hold at their own time"}
	abstractClass = model.Cause{Code: "abstract-class", Fields: "class", Reason: "a metric with a scope got an abstract class"}
	preCreated    = model.Cause{Code: "handle-pre-created", Fields: "flags", Reason: "no event opens the handle, so it is flagged as open from the start"}
	programRegion = model.Cause{Code: "program-region", Reason: "added for the program, as Scalasca expects"}
	samplesJoined = model.Cause{Code: "samples-joined", Reason: "counters that were read together became one record"}
	sampleFirst   = model.Cause{Code: "sample-before-enter", Reason: "counters that were read at an Enter were put right before it"}
)
