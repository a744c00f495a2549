package tracecvt

import (
	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/model"
)

// Report describes the conversion of one trace. As JSON it is what --report writes.
type Report struct {
	Inputs []string `json:"inputs"`
	// Output has the ending that the format needs, even if the path given lacked it.
	Output  string  `json:"output"`
	From    string  `json:"from,omitempty"`
	To      string  `json:"to,omitempty"`
	Status  Status  `json:"status"`
	Error   string  `json:"error,omitempty"`
	Seconds float64 `json:"seconds"`
	// Ledger is nil unless the whole trace was copied, and verified if that was asked for. A skipped
	// trace has the ledger of the batch that converted it, if the files are still the same.
	Ledger *Account `json:"ledger,omitempty"`
}

// Status is how the conversion of one trace ended.
type Status string

// The statuses of a conversion. [Convert] gives only the first two.
const (
	Converted Status = "converted"
	Failed    Status = "failed"
	Skipped   Status = "skipped" // its output was there already; Error says so if that had other options
	Planned   Status = "planned" // in a dry run, or not finished when the batch ended
	Ignored   Status = "ignored" // it looks like a trace and was left alone; Error says why
)

// Account is the ledger of a finished copy.
type Account struct {
	EventsRead    int64           `json:"events_read"`
	EventsWritten int64           `json:"events_written"` // as they were, or in another form
	Lossless      bool            `json:"lossless"`
	Kinds         []model.Balance `json:"kinds"`
	Notes         []model.Note    `json:"notes"`
}

func newAccount(ledger *model.Ledger) *Account {
	a := &Account{Lossless: !ledger.HasLoss(), Kinds: ledger.Balances(), Notes: ledger.Notes()}
	a.EventsRead, a.EventsWritten = kinds.CountEvents(a.Kinds)
	return a
}
