package result

import "github.com/tracecvt/tracecvt/model"

// Profile is the summary of a trace. Times are in nanoseconds, and sums stop at the largest uint64.
type Profile struct {
	Duration uint64 `json:"duration_ns"`
	// Totals over all ranks. Time is the sum of the exclusive times.
	Calls    uint64 `json:"calls"`
	Time     uint64 `json:"time_ns"`
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`

	Regions   []Region   `json:"regions"`   // by exclusive time
	Paradigms []Paradigm `json:"paradigms"` // by exclusive time
	Ranks     []Rank     `json:"ranks"`     // in order, without those that have no calls or messages
	// Imbalance is the largest compute time of a rank over the mean.
	Imbalance float64 `json:"imbalance"`
	// Peers has the MostPeers pairs that send the most, and PeerCount says how many there are in all.
	Peers       []Peers      `json:"peers"`
	PeerCount   int64        `json:"peer_count"`
	Collectives []Collective `json:"collectives"` // by time

	IO       []Transfer    `json:"io"`               // by time
	Files    []File        `json:"files"`            // by time
	OneSided []Transfer    `json:"one_sided"`        // by time
	Copies   []Transfer    `json:"device_transfers"` // by time
	Counters []CounterSums `json:"counters"`         // by name

	// Notes say what was missing, mended, guessed or changed in the records that were summed.
	Notes []model.Note `json:"notes"`
}

// MostPeers bounds Profile.Peers, which could otherwise grow with the square of the ranks.
const MostPeers = 100_000

// Region sums the calls of all regions with one name. A recursive call adds to the inclusive time
// at each of its levels.
type Region struct {
	Name      string `json:"name"`
	Paradigm  string `json:"paradigm"`
	Calls     uint64 `json:"calls"`
	Inclusive uint64 `json:"inclusive_ns"`
	Exclusive uint64 `json:"exclusive_ns"`
	// The spread of the exclusive time over the ranks that call the region.
	Ranks     int     `json:"ranks"`
	Least     uint64  `json:"min_exclusive_ns"`
	Most      uint64  `json:"max_exclusive_ns"`
	MostRank  int     `json:"max_rank"`
	Imbalance float64 `json:"imbalance"` // Most over the mean
}

// Paradigm sums the calls of one programming model.
type Paradigm struct {
	Name      string `json:"name"`
	Calls     uint64 `json:"calls"`
	Exclusive uint64 `json:"exclusive_ns"`
}

// Rank sums the locations of one process.
type Rank struct {
	Rank          int    `json:"rank"`
	Name          string `json:"name"`
	Calls         uint64 `json:"calls"`
	Compute       uint64 `json:"compute_ns"` // the threads' time that is none of the next three
	MPI           uint64 `json:"mpi_ns"`     // inside MPI calls, whatever runs beneath them
	Waiting       uint64 `json:"waiting_ns"` // for threads, tasks, locks or a device
	Device        uint64 `json:"device_ns"`  // of the rank's accelerator streams
	Sent          uint64 `json:"messages_sent"`
	SentBytes     uint64 `json:"bytes_sent"`
	Received      uint64 `json:"messages_received"`
	ReceivedBytes uint64 `json:"bytes_received"`
}

// Peers sums the messages from one rank to another, as the sender recorded them.
type Peers struct {
	From     int    `json:"from"`
	To       int    `json:"to"` // -1 if the receiver is unknown
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
}

// Collective sums one collective operation over its participants.
type Collective struct {
	Name     string `json:"name"`
	Calls    uint64 `json:"calls"`
	Time     uint64 `json:"time_ns"`
	Sent     uint64 `json:"bytes_sent"`
	Received uint64 `json:"bytes_received"`
}

// Transfer sums one kind of file operation, one-sided access, or copy to or from a device.
type Transfer struct {
	Operation string `json:"operation"`
	Library   string `json:"library,omitempty"` // of a file operation
	Calls     uint64 `json:"calls"`
	Failed    uint64 `json:"failed"`
	Bytes     uint64 `json:"bytes"`
	// Requested is what was asked for, or else Bytes where the trace does not say.
	Requested uint64  `json:"bytes_requested"`
	Time      uint64  `json:"time_ns"`          // from each begin to its completion
	Rate      float64 `json:"bytes_per_second"` // Bytes over Time; 0 without any time
}

// File sums the operations of one library on the files of one name.
type File struct {
	Name    string `json:"name"`
	Library string `json:"library"`
	Calls   uint64 `json:"calls"`
	Read    uint64 `json:"bytes_read"`
	Written uint64 `json:"bytes_written"`
	Time    uint64 `json:"time_ns"`
}

// CounterSums describes the finite values of a counter at all locations, in its unit.
type CounterSums struct {
	Counter
	Samples uint64 `json:"samples"`
	// Total is the increase from each first sample to the last. A level, such as a temperature, has none.
	Total *float64 `json:"total"`
	Least float64  `json:"min"`
	Mean  float64  `json:"mean"` // of the samples
	Most  float64  `json:"max"`
}
