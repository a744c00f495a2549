package outputs

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var (
	anchorInCapitals = model.Cause{Code: "anchor-in-capitals", Reason: "other tools open an anchor only if its ending is in lower case"}
	ranksNotKept     = model.Cause{Code: "ranks-not-kept", Reason: "the format numbers its ranks from 0; only viewers and tables keep those of the whole trace"}
)

func (o *Output) warnOfCapitals(ledger *model.Ledger) {
	if ending := filepath.Ext(o.Path); o.Format.AnchorOf != nil && ending != strings.ToLower(ending) {
		fault.Warn(ledger, anchorInCapitals, 1, "rename it to "+strings.TrimSuffix(o.Path, ending)+strings.ToLower(ending))
	}
}

// warnOfRanks is for a cut that keeps its origin, and so has not said that its ranks change.
func (o *Output) warnOfRanks(defs *model.Definitions, ledger *model.Ledger) {
	showsNumbers := o.Format.Open == nil || o.Format == &chrome.Format
	if showsNumbers || provenance.Of(defs).Ranks == nil {
		return
	}
	for _, p := range topology.New(defs).Processes {
		if p.Number != p.Rank {
			fault.Warn(ledger, ranksNotKept, 1, fmt.Sprintf("rank %d is now %d", p.Number, p.Rank))
			return
		}
	}
}
