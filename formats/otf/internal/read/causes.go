package read

import "github.com/tracecvt/tracecvt/model"

// What the decoder tells the ledger.
var (
	noGlobalDefinitions = model.Cause{Code: "no-global-definitions", Reason: "the file of global definitions is missing"}
	unlistedStream      = model.Cause{Code: "unlisted-stream", Reason: "event files of streams that the master file does not list are not read"}
	wrongStream         = model.Cause{Code: "wrong-stream", Reason: "processes with events in a stream that the master file does not give them"}
	unknownRecords      = model.Cause{Code: "unknown-record", Reason: "records of a kind that is not known"}
	mergedDefinition    = model.Cause{Code: "definition-merged", Reason: "merged with an equal definition"}
	repeatedProcess     = model.Cause{Code: "process-repeated", Reason: "the process is already defined"}
	repeatedKey         = model.Cause{
		Code: "attribute-repeated", Fields: "attributes",
		Reason: "key-value pair ignored: the record already has one with that key",
	}
	rangesJoined = model.Cause{
		Code:   "time-ranges-joined",
		Reason: "the time ranges of streams are joined into that of the trace, if they cover every stream",
	}
)
