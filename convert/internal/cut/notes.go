package cut

import "github.com/tracecvt/tracecvt/model"

// What the filters tell the ledger.
var (
	kindFiltered     = model.Cause{Code: "kind-filtered", Reason: "of a kind that is not wanted"}
	regionFiltered   = model.Cause{Code: "region-filtered", Reason: "of a region that is not wanted"}
	locationFiltered = model.Cause{Code: "location-filtered", Reason: "of a location that is not wanted, or tied to one"}
	outsideWindow    = model.Cause{Code: "outside-window", Reason: "outside the window of time"}
	derivedFiltered  = model.Cause{Code: "snapshot-filtered", Reason: "restates events that were cut or moved"}
	halfFiltered     = model.Cause{Code: "other-half-filtered", Reason: "its other half was cut"}
	rootFiltered     = model.Cause{Code: "root-filtered", Fields: "root peer rank", Reason: "its root was cut away, so it has none; a replay needs one"}

	restUnread    = model.Cause{Code: "rest-not-read", Reason: "the rest of a stream lies after the window of time, and was not read"}
	restated      = model.Cause{Code: "restated-at-window-start", Fields: "time", Reason: "still open at the start of the window of time, and moved there"}
	closedAtEnd   = model.Cause{Code: "closed-at-window-end", Reason: "added to close what is open at the end of the window of time"}
	clockShifted  = model.Cause{Code: "clock-shifted", Fields: "time duration stop"} // the reason names the rank
	waitsInACycle = model.Cause{Code: "clock-cycle", Reason: "messages and barriers that wait for one another in a cycle, which no delay can put in order"}
)
