package check

import (
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/fault"
)

// rule is one thing that can be wrong with a trace.
type rule int

// The rules, in the order of the report.
const (
	unreadable rule = iota
	backwards
	neverEntered
	undefinedRegion
	noRanks
	notRanks
	noRoot
	neverStarted
	stuck
	overlapping
	renamed
	enteredUnseen
	neverLeft
	undefined
	duplicate
	wrongCount
	secondWorld
	noClock
	notUTF8
	outsideRange
	farTime
	noEvents
	afterEnd
	noPeer
	unmatchedSend
	unmatchedRecv
	earlyRecv
	earlyCollective
	wrongSize
	openRequest
	halfCollective
	lostRequest
	otherBytes
	hiddenPause
	decoderNote
	ruleCount
)

var rules = [ruleCount]result.Finding{
	unreadable:      {Severity: result.Error, Code: result.UnreadableCode, Message: "a file is missing or cannot be read to its end"},
	backwards:       {Severity: result.Error, Code: "time-backwards", Message: "events earlier than the one before them"},
	neverEntered:    {Severity: result.Error, Code: "call-not-entered", Message: "calls that are left but were never entered"},
	undefinedRegion: {Severity: result.Error, Code: "undefined-region", Message: "calls of regions that are not defined"},
	noRanks:         {Severity: result.Error, Code: "replay-no-mpi", Message: "replay: the trace has no MPI ranks"},
	notRanks:        {Severity: result.Error, Code: "replay-locations", Message: "replay: locations that are not the ranks 0 to n-1"},
	noRoot:          {Severity: result.Error, Code: "replay-no-root", Message: "replay: collective operations without their root"},
	neverStarted:    {Severity: result.Error, Code: "replay-no-start", Message: "replay: requests that complete but were never started"},
	stuck:           {Severity: result.Error, Code: "replay-deadlock", Message: "replay: deadlocks"},
	overlapping:     {Severity: result.Warning, Code: "call-not-nested", Message: "calls that do not nest: left after their caller"},
	renamed:         {Severity: result.Warning, Code: "call-renamed", Message: "calls that are left under another name"},
	enteredUnseen:   {Severity: result.Warning, Code: "call-entered-unseen", Message: "calls entered out of sight: before the recording, or in a pause of it"},
	neverLeft:       {Severity: result.Warning, Code: "call-not-closed", Message: "calls that are still open at the end"},
	undefined:       {Severity: result.Warning, Code: "undefined-definition", Message: fault.Undefined.Reason},
	duplicate:       {Severity: result.Warning, Code: "duplicate-definition", Message: fault.Duplicate.Reason},
	wrongCount:      {Severity: result.Warning, Code: "wrong-count", Message: fault.WrongCount.Reason},
	secondWorld:     {Severity: result.Warning, Code: "duplicate-world", Message: "duplicate definitions of the group of all ranks of a paradigm"},
	notUTF8:         {Severity: result.Warning, Code: "not-utf8", Message: "names that are not UTF-8"},
	noClock:         {Severity: result.Warning, Code: "no-clock", Message: fault.NoClock.Reason},
	outsideRange:    {Severity: result.Warning, Code: "outside-range", Message: "events outside the declared range of time"},
	farTime:         {Severity: result.Warning, Code: "time-far", Message: "events whose time is far outside all others"},
	noEvents:        {Severity: result.Warning, Code: "no-events", Message: "locations without events"},
	afterEnd:        {Severity: result.Warning, Code: "after-end", Message: "calls after the end of their thread"},
	noPeer:          {Severity: result.Warning, Code: "unknown-peer", Message: "messages whose peer is not a known location"},
	unmatchedSend:   {Severity: result.Warning, Code: "unmatched-send", Message: "unmatched messages: sent but never received"},
	unmatchedRecv:   {Severity: result.Warning, Code: "unmatched-receive", Message: "unmatched messages: received but never sent"},
	earlyRecv:       {Severity: result.Warning, Code: "receive-before-send", Message: "messages received before they were sent"},
	earlyCollective: {Severity: result.Warning, Code: "collective-ends-early", Message: "collective operations that end before a rank that they need begins"},
	wrongSize:       {Severity: result.Warning, Code: "size-mismatch", Message: "messages received with another size than they were sent with"},
	openRequest:     {Severity: result.Warning, Code: "request-not-completed", Message: "non-blocking requests that are never completed"},
	halfCollective:  {Severity: result.Warning, Code: "collective-not-paired", Message: "collective operations that lack their begin or their end"},
	lostRequest:     {Severity: result.Warning, Code: "replay-blocking", Message: "replay: non-blocking messages that are recorded as blocking ones"},
	otherBytes:      {Severity: result.Warning, Code: "replay-bytes", Message: "replay: collective operations whose bytes are not counted as Score-P does"},
	hiddenPause:     {Severity: result.Warning, Code: "replay-pause", Message: "replay: pauses of the measurement that would count as computation"},
	decoderNote:     {Severity: result.Warning, Code: "format"}, // the decoder words the message
}

// ruleOf returns the rule for the code of a decoder's note.
func ruleOf(code string) rule {
	for _, shared := range []rule{undefined, duplicate, wrongCount, noClock, outsideRange, neverLeft} {
		if rules[shared].Code == code {
			return shared
		}
	}
	return decoderNote
}
