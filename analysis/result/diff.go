package result

import "github.com/tracecvt/tracecvt/model"

// Comparison is the outcome of comparing two traces.
type Comparison struct {
	// The paths of the traces.
	A string `json:"a"`
	B string `json:"b"`

	Equal bool  `json:"equal"`
	Count int64 `json:"difference_count"`
	// First has the earliest differences.
	First []Difference `json:"differences"`
	// Portable says that only calls, messages, collectives, metrics, reads and writes were compared.
	Portable bool      `json:"portable"`
	Compared []Records `json:"compared"`
	Skipped  []Records `json:"not_compared"`
	// Tolerance is the tick of the coarser clock in seconds, or 0 if the clocks are alike.
	Tolerance float64 `json:"tolerance_seconds"`
	// What had to be mended or guessed in each trace, to compare what it means.
	NotesA []model.Note `json:"notes_a,omitempty"`
	NotesB []model.Note `json:"notes_b,omitempty"`
}

// Records counts some records of both traces.
type Records struct {
	What string `json:"what"`
	A    int64  `json:"a"`
	B    int64  `json:"b"`
}

// Difference is a record that one trace lacks, or has in another form.
type Difference struct {
	Class string `json:"class"`
	// What is "only in A", "only in B", "unmatched in A", "unmatched in B", or the names of the fields that differ.
	What     string `json:"what"`
	Location string `json:"location"`
	// Nanoseconds counts from the origin of A.
	Nanoseconds int64 `json:"time_ns"`
	// The record as each trace has it.
	A string `json:"a,omitempty"`
	B string `json:"b,omitempty"`
}
