package stats

import (
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// sums are what one location or one process has done. They hold only the regions and peers that
// it has used, so that nothing grows with regions times locations.
type sums struct {
	regions     map[model.Ref[model.Region]]*regionSums
	peers       map[int]*result.Peers // by the receiver's rank
	collectives map[naming.Operation]*result.Collective

	received, receivedBytes uint64
	// The exclusive times: those of threads by activity, and those of devices.
	spent    [relate.Waiting + 1]uint64
	onDevice uint64
}

type regionSums struct{ calls, inclusive, exclusive uint64 }

func (s *regionSums) add(other *regionSums) {
	add(&s.calls, other.calls)
	add(&s.inclusive, other.inclusive)
	add(&s.exclusive, other.exclusive)
}

func addCollective(c *result.Collective, other *result.Collective) {
	add(&c.Calls, other.Calls)
	add(&c.Time, other.Time)
	add(&c.Sent, other.Sent)
	add(&c.Received, other.Received)
}

func addPeers(p *result.Peers, other *result.Peers) {
	add(&p.Messages, other.Messages)
	add(&p.Bytes, other.Bytes)
}

// entry returns the value for a key, and makes the value and the map if need be.
func entry[K comparable, V any](m *map[K]*V, key K) *V {
	v := (*m)[key]
	if v == nil {
		if *m == nil {
			*m = map[K]*V{}
		}
		v = new(V)
		(*m)[key] = v
	}
	return v
}

func (s *sums) add(other *sums) {
	for region, theirs := range other.regions {
		entry(&s.regions, region).add(theirs)
	}
	for rank, theirs := range other.peers {
		addPeers(entry(&s.peers, rank), theirs)
	}
	for op, theirs := range other.collectives {
		addCollective(entry(&s.collectives, op), theirs)
	}
	for activity, time := range other.spent {
		add(&s.spent[activity], time)
	}
	add(&s.onDevice, other.onDevice)
	add(&s.received, other.received)
	add(&s.receivedBytes, other.receivedBytes)
}
