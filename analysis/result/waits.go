package result

import "github.com/tracecvt/tracecvt/model"

// Waits says how much time ranks lose in waiting for each other, and who causes it. Times are in
// nanoseconds, summed over the ranks.
type Waits struct {
	// Summary is the answer in one sentence. It has names from the trace as they are.
	Summary string `json:"summary"`
	Time    uint64 `json:"time_ns"` // the sum of the ranks' times
	Waiting uint64 `json:"waiting_ns"`
	// Idle is the time in calls that wait for threads, locks or a device. It is no part of Waiting.
	Idle uint64 `json:"idle_ns"`
	// How many matched messages and instances of collective operations were looked at.
	Messages    uint64 `json:"messages"`
	Collectives uint64 `json:"collectives"`

	Patterns WaitPatterns  `json:"patterns"`
	Calls    []WaitingCall `json:"calls"` // the largest first
	Ranks    []WaitingRank `json:"ranks"` // in order, without those that have no events
	Blame    []Blame       `json:"blame"` // the largest first

	// Notes say what makes the answer doubtful, such as clocks that disagree.
	Notes []model.Note `json:"notes"`
}

// WaitPatterns divides a waiting time by what was waited for.
type WaitPatterns struct {
	LateSender    uint64 `json:"late_sender_ns"`
	LateReceiver  uint64 `json:"late_receiver_ns"`
	Barrier       uint64 `json:"barrier_ns"`
	AllToAll      uint64 `json:"all_to_all_ns"`
	LateBroadcast uint64 `json:"late_broadcast_ns"`
	EarlyReduce   uint64 `json:"early_reduce_ns"`
	EarlyScan     uint64 `json:"early_scan_ns"`
}

// WaitingCall sums the waits of one pattern in the calls of one name from one caller.
type WaitingCall struct {
	Name    string `json:"name"`
	Caller  string `json:"caller"`  // empty if there is none
	Pattern string `json:"pattern"` // a key of [WaitPatterns], without "_ns"
	Waits   uint64 `json:"waits"`   // how many calls waited
	Waiting uint64 `json:"waiting_ns"`
}

// WaitingRank sums the waits of one process.
type WaitingRank struct {
	Rank int    `json:"rank"`
	Name string `json:"name"`
	// Time lasts from the rank's first event to its last, once for each of its threads that communicates.
	Time    uint64 `json:"time_ns"`
	Waiting uint64 `json:"waiting_ns"`
}

// Blame is the waiting that one process causes.
type Blame struct {
	Rank int    `json:"rank"`
	Name string `json:"name"`
	// Caused includes the waits that other ranks pass on, and leaves out those that this one does.
	Caused uint64 `json:"caused_ns"`
	// Direct is how long others waited for this very rank, whatever made it late.
	Direct    uint64           `json:"direct_ns"`
	Functions []BlamedFunction `json:"functions"` // they divide Caused, the largest first
}

// BlamedFunction is a region in which a rank spent more time than those who then waited for it.
type BlamedFunction struct {
	Name   string `json:"name"` // empty for time outside any call
	Caused uint64 `json:"caused_ns"`
}
