package fault

import (
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// SelectsNothing warns of a part of a selection that has no effect.
func SelectsNothing(ledger *model.Ledger, reason string) {
	Warn(ledger, model.Cause{Code: "selects-nothing", Reason: reason}, 1, "")
}

// WarnOfIdleDrops warns, after a run, of each class of which kinds were to be dropped and none was met.
func WarnOfIdleDrops(ledger *model.Ledger, dropped []model.Kind) {
	var settled []string
	for _, balance := range ledger.Balances() {
		if balance.Filtered > 0 {
			settled = append(settled, balance.Kind.Class())
		}
	}
	for _, k := range dropped {
		if slices.Contains(settled, k.Class()) {
			continue
		}
		settled = append(settled, k.Class())
		name := k.String()
		if slices.ContainsFunc(dropped, func(other model.Kind) bool { return other != k && other.Class() == k.Class() }) {
			name = k.Class()
		}
		SelectsNothing(ledger, `--drop "`+name+`" matches no record (`+"`tracecvt info` lists the kinds in a trace)")
	}
}
