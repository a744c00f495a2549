package write

import (
	"context"
	"encoding/gob"
)

// learnt is what the events of one shard mean for the definitions.
type learnt struct {
	First, Last uint64
	Used        []int // places in the list of allOnDemand
}

func (c *outputDefs) allOnDemand() []*onDemand {
	all := []*onDemand{&c.noFunction}
	for _, list := range [][]onDemand{c.operations[:], c.selfGroups} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// Save implements shard.Encoder.
func (s *sink) Save(_ context.Context, _ []int, to *gob.Encoder) error {
	l := learnt{First: s.first, Last: s.last}
	for i, def := range s.allOnDemand() {
		if def.used.Load() {
			l.Used = append(l.Used, i)
		}
	}
	return to.Encode(l)
}

// Load implements shard.Encoder.
func (s *sink) Load(from *gob.Decoder) error {
	var l learnt
	if err := from.Decode(&l); err != nil {
		return err
	}
	s.cover(l.First, l.Last)
	all := s.allOnDemand()
	for _, i := range l.Used {
		all[i].use()
	}
	return nil
}
