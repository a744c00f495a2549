// Package fault holds the reasons of the ledger warnings that several decoders give, so that
// `tracecvt check` can tell them apart.
package fault

// The reasons, for model.Ledger.Warn.
const (
	Undefined  = "references to definitions that do not exist"
	Duplicate  = "definitions with an id that is already taken"
	WrongCount = "declared counts that differ from what the files hold"
	NoClock    = "no clock is defined, so a resolution is assumed"
)
