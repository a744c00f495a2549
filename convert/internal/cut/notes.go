package cut

import (
	"fmt"

	"github.com/tracecvt/tracecvt/model"
)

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

// What the filters for clocks and repairs tell it. Where a cause has no reason, that gives figures.
var (
	farTime       = model.Cause{Code: "time-far", Fields: "time", Reason: "stamped far outside all other events; moved to the time of its neighbour"}
	regionDefined = model.Cause{Code: "region-defined", Fields: "name", Reason: "called but never defined; now defined, and named after its id"}

	resolutionSet = model.Cause{Code: "resolution-set"}
	clockAligned  = model.Cause{Code: "clock-aligned", Fields: "time duration stop"}
	clocksApart   = model.Cause{Code: "clocks-apart"}
	stillEarly    = model.Cause{Code: "clock-not-linear"}
	notAligned    = model.Cause{Code: "clock-not-aligned"}
	oneWay        = model.Cause{Code: "clock-one-way"}
)

// told returns a note about the trace as a whole, in words of its own.
func told(effect model.Effect, cause model.Cause, format string, args ...any) model.Note {
	cause.Reason = fmt.Sprintf(format, args...)
	return cause.Note(effect, 0, 1, "")
}
