package change

import (
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/model"
)

// Comparison says what has changed from run A to run B. Times are in nanoseconds.
type Comparison struct {
	A Totals `json:"a"`
	B Totals `json:"b"`
	// Regions has those of both runs, the largest change of exclusive time first.
	Regions []Region `json:"regions"`
}

// Totals are the figures of one run, as in [result.Profile] and [result.Waits].
type Totals struct {
	Path     string              `json:"path"`
	Ranks    int                 `json:"ranks"`
	Duration uint64              `json:"duration_ns"`
	Time     uint64              `json:"time_ns"`
	Calls    uint64              `json:"calls"`
	Messages uint64              `json:"messages"`
	Bytes    uint64              `json:"bytes"`
	Waiting  uint64              `json:"waiting_ns"`
	Patterns result.WaitPatterns `json:"patterns"`
	Summary  string              `json:"summary"` // of the waits
	Notes    []model.Note        `json:"notes"`
}

// Region compares the calls of all regions with one name.
type Region struct {
	Name       string `json:"name"`
	CallsA     uint64 `json:"calls_a"`
	CallsB     uint64 `json:"calls_b"`
	ExclusiveA uint64 `json:"exclusive_a_ns"`
	ExclusiveB uint64 `json:"exclusive_b_ns"`
	// The time for which its calls wait for other ranks.
	WaitingA uint64 `json:"waiting_a_ns"`
	WaitingB uint64 `json:"waiting_b_ns"`
	// Change is "new", "gone" or "same"; or "called more" or "called less"; or, of each call,
	// "slower", "faster", "waits more" or "waits less"; or one of each of the last two, joined by ", ".
	Change string `json:"change"`
}
