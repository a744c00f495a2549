package wire

import "github.com/tracecvt/tracecvt/model"

// What a line cannot hold, or holds in vain.
var (
	masterLineIgnored = model.Cause{Code: "master-line-ignored", Reason: "lines of the master file that are ignored in whole or in part"}
	excessText        = model.Cause{Code: "excess-text", Reason: "text after the last field of a record is ignored"}
	sizeClamped       = model.Cause{
		Code: "size-clamped", Fields: "bytes sent received",
		Reason: "size of 4 GiB or more clamped to the 32 bits that OTF has for it",
	}
	TextCut     = model.Cause{Code: "text-cut", Fields: "name description unit text category data attributes", Reason: "text cut at 4 MiB"}
	textChanged = model.Cause{
		Code: "text-changed", Fields: "name description unit text category data",
		Reason: "quote or line break replaced: OTF strings cannot hold them",
	}
)
