// Package kinds has the range of the model's kinds of events.
package kinds

import (
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// End is above every kind, and so the length of an array by kind.
const End = model.DetachedLeave + 1

// Events lists the kinds of events.
var Events = slices.DeleteFunc(slices.Collect(model.Kinds()), model.Kind.IsDefinition)
