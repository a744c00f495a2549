// Package fault holds what the decoders share in dealing with faulty traces.
package fault

import (
	"errors"

	"github.com/tracecvt/tracecvt/model"
)

// The reasons for model.Ledger.Warn that `tracecvt check` tells apart.
const (
	Undefined  = "references to definitions that do not exist"
	Duplicate  = "definitions with an id that is already taken"
	WrongCount = "declared counts that differ from what the files hold"
	NoClock    = "no clock is defined, so a resolution is assumed"
)

// Tolerate returns err, unless it is damage to a trace that is being salvaged. That it records
// in the ledger instead.
func Tolerate(err error, salvage bool, ledger *model.Ledger) error {
	if _, isDamage := errors.AsType[*model.DamageError](err); isDamage && salvage {
		ledger.Miss(err)
		return nil
	}
	return err
}
