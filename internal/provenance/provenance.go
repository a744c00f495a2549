// Package provenance carries what the pipeline has done to a trace along with its definitions, for our
// own formats and analyses.
package provenance

import "github.com/tracecvt/tracecvt/model"

// Facts lie in a header's private field. Copies of the definitions share the lists, which never change.
type Facts struct {
	// IsEdited says that a handler table has seen the definitions. An encoder then leaves out the
	// strings that nothing uses, also within one format.
	IsEdited bool
	// IsForReplay asks the encoder for all that its consumers rely on, also within one format.
	IsForReplay bool
	// Ranks, if set, has by location the rank of its process in the trace that this one is cut from.
	// Tables, viewers and analyses show these numbers, and a window of time leaves the clock's start alone.
	Ranks []int
	// Traces, in a source that merges several, has by location the number of its trace, from 0. A call
	// that is never left ends with its own trace.
	Traces map[model.Ref[model.Location]]int
}

// Of returns the facts about a trace, which has none at first.
func Of(defs *model.Definitions) Facts {
	facts, _ := defs.Header.Private.(Facts)
	return facts
}

// Set changes the facts about a trace, and of no copy that was made before.
func Set(defs *model.Definitions, change func(*Facts)) {
	facts := Of(defs)
	change(&facts)
	defs.Header.Private = facts
}
