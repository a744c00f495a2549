// Package fault holds what all floors share in dealing with faulty traces and wrong usage.
package fault

import (
	"errors"

	"github.com/tracecvt/tracecvt/model"
)

// The causes of warnings that all decoders share, and that `tracecvt check` reports under their codes.
var (
	Undefined  = model.Cause{Code: "undefined-definition", Reason: "references to definitions that do not exist"}
	Duplicate  = model.Cause{Code: "duplicate-definition", Reason: "definitions with an id that is already taken"}
	WrongCount = model.Cause{Code: "wrong-count", Reason: "declared counts that differ from what the files hold"}
	NoClock    = model.Cause{Code: "no-clock", Reason: "no clock is defined, so a resolution is assumed"}
)

// Warn records count cases of something odd in the input. The example says where one is.
func Warn(ledger *model.Ledger, cause model.Cause, count int64, example string) {
	ledger.Note(cause.Note(model.Warning, 0, count, example))
}

// Tolerate returns err, unless it is damage to a trace that is being salvaged. That it records
// in the ledger instead.
func Tolerate(err error, salvage bool, ledger *model.Ledger) error {
	if _, isDamage := errors.AsType[*model.DamageError](err); isDamage && salvage {
		ledger.Miss(err)
		return nil
	}
	return err
}
