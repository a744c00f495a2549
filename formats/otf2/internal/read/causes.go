package read

import "github.com/tracecvt/tracecvt/model"

// What the decoder tells the ledger.
var (
	newerFields    = model.Cause{Code: "newer-fields", Reason: "fields that a newer OTF2 appended were skipped"}
	strayFiles     = model.Cause{Code: "stray-files", Reason: "event files of locations that are not defined, which are not read"}
	unmappedEvents = model.Cause{Code: "unknown-record", Reason: "unknown events, in which local ids cannot be made global"}
	noLocalFile    = model.Cause{
		Code:   "no-local-definitions",
		Reason: "locations without local definitions, whose ids and times are taken as global",
	}
	repeatedTable      = model.Cause{Code: "mapping-table-repeated", Reason: "a location has two mapping tables of one type; the first is used"}
	correctionsApplied = model.Cause{Code: "corrections-applied", Reason: "mapping tables and clock offsets are applied to the events"}
)
