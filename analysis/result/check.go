package result

// Check is the outcome of a check.
type Check struct {
	Path   string `json:"path"`
	Format string `json:"format,omitempty"` // empty if the trace could not be opened
	OK     bool   `json:"ok"`               // there are no errors

	Locations int       `json:"locations"`
	Events    int64     `json:"events"`
	Errors    int       `json:"errors"`   // how many findings are errors
	Warnings  int       `json:"warnings"` // and how many are not
	Findings  []Finding `json:"findings"` // the errors first
}

// Finding counts the cases of one fault, and describes the first.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	Count    int64    `json:"count"`
	Example  string   `json:"example,omitempty"`
	Place    *Place   `json:"place,omitempty"` // nil if the example itself names a file or a definition
	// Waits is the chain of ranks in the first deadlock of a replay.
	Waits []Wait `json:"waits,omitempty"`
}

// Wait is a rank that cannot go on in a replay.
type Wait struct {
	Rank int    `json:"rank"`
	For  int    `json:"for"`  // the rank that it waits for
	What string `json:"what"` // such as "to enter MPI_Barrier"
	Tick uint64 `json:"tick"` // of the record at which it waits
}

// Place says where a fault is.
type Place struct {
	Rank   int    `json:"rank"`
	Thread int    `json:"thread"`
	Name   string `json:"name"`
	// Tick is the event's timestamp as recorded, and Nanoseconds counts from the trace's origin.
	// Both are nil for a fault of the location as a whole.
	Tick        *uint64 `json:"tick,omitempty"`
	Nanoseconds *int64  `json:"time_ns,omitempty"`
}

// Severity sets damage apart from what real producers write every day.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// UnreadableCode is the code of the findings about files, of which there is one for each gap.
const UnreadableCode = "unreadable"
