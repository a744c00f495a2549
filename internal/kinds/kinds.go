// Package kinds has what we say about the model's kinds as a whole: which are events, and which --drop names.
package kinds

import (
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/model"
)

// End is above every kind, and so the length of an array by kind.
const End = model.DetachedLeave + 1

// Events lists the kinds of events.
var Events = slices.DeleteFunc(slices.Collect(model.Kinds()), model.Kind.IsDefinition)

// CountEvents sums the events of a ledger: those read, and those written as they were or in another form.
func CountEvents(balances []model.Balance) (read, written int64) {
	for _, b := range balances {
		if !b.Kind.IsDefinition() && !b.Kind.IsDerived() {
			read += b.Read
			written += b.Written + b.Rewritten
		}
	}
	return read, written
}

// Droppable yields the kinds that --drop can name: the events, and markers.
func Droppable(yield func(model.Kind) bool) {
	for k := range model.Kinds() {
		if k.Class() != model.DefString.Class() && !yield(k) {
			return
		}
	}
}

// DropClasses lists the families of kinds that --drop can name.
func DropClasses() []string {
	var classes []string
	for k := range Droppable {
		if !slices.Contains(classes, k.Class()) {
			classes = append(classes, k.Class())
		}
	}
	return classes
}

// Named returns the droppable kinds that have one of the names, or whose class has.
func Named(names ...string) (named []model.Kind) {
	for _, name := range names {
		for k := range Droppable {
			if strings.EqualFold(name, k.Class()) || strings.EqualFold(name, k.String()) {
				named = append(named, k)
			}
		}
	}
	return named
}
