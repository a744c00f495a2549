package schema

import "github.com/tracecvt/tracecvt/model"

// What both directions tell the ledger.
var (
	ownAncestor = model.Cause{
		Code: "cycle-broken", Fields: "parent class creator",
		Reason: "a definition was its own ancestor, and now has no parent",
	}
)
