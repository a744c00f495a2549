// Package stats sums a trace up into a profile: where the time goes, and who sends to whom.
package stats

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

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

	Notes []model.Note `json:"-"` // of the run's ledger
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
	Compute       uint64 `json:"compute_ns"` // exclusive time outside MPI
	MPI           uint64 `json:"mpi_ns"`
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

// needs are those of the table encoders, whose sums must agree with the profile.
var needs = model.Needs{Kinds: consume.Lowered.Without(model.Point), Attributes: model.AllKinds(), Nested: true, Monotonic: true}

// Run reads a trace, its locations in parallel. The tables of the options must be fit for a second run.
func Run(ctx context.Context, source model.Source, options convert.Options) (*Profile, error) {
	p := &profiler{first: math.MaxUint64}
	var err error
	// Where a tick is not a whole number of nanoseconds, the rounding depends on the origin.
	if clock := source.Definitions().Clock; 1e9%max(clock.Resolution, 1) != 0 {
		if p.earliest, err = findEarliest(ctx, source, options); err != nil {
			return nil, err
		}
		p.knowsEarliest = true
	}
	ledger, err := convert.Copy(ctx, &consume.ByLocation{Takes: needs, Start: p.start, Writer: p.newTimer}, source, options)
	if err != nil {
		return nil, err
	}
	profile := p.profile()
	profile.Notes = ledger.Notes()
	return profile, nil
}

// findEarliest returns the time of the first event, and reads only the start of each stream for it.
func findEarliest(ctx context.Context, source model.Source, options convert.Options) (uint64, error) {
	firstOnly := &convert.Table{Concurrent: true}
	for _, k := range []model.Kind{model.Enter, model.ContextEnter, model.Send, model.Recv, model.MetricSample} {
		firstOnly.On[k] = func(r *convert.Record) error {
			r.SkipRest()
			return nil
		}
	}
	options.Tables, options.Progress = append(slices.Clip(options.Tables), firstOnly), nil
	var mutex sync.Mutex
	earliest := uint64(math.MaxUint64)
	note := consume.Writer(func(b *model.Batch) error {
		mutex.Lock()
		defer mutex.Unlock()
		earliest = min(earliest, b.Events[0].Time)
		return nil
	})
	_, err := convert.Copy(ctx, &consume.ByLocation{Takes: needs, Writer: func(topology.Loc) model.Writer { return note }}, source, options)
	return earliest, err
}

// add is a sum that cannot wrap around: real traces have sizes that are garbage.
func add(sum *uint64, n uint64) { *sum += min(n, math.MaxUint64-*sum) }
