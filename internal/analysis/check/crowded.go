package check

import (
	"context"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// mostWaiting is how many messages and requests may wait in memory for their other halves. A trace
// with more is read again, and paired a share at a time.
var mostWaiting = 1 << 19

const (
	shareBits   = 8
	shares      = 1 << shareBits
	shareEvents = 256 // in a batch
)

// pairInShares replaces what the pairing has found. It deals the records out to the lanes of a
// scratch file, so that those which belong together share one: messages first, and then operations.
func (c *checker) pairInShares(ctx context.Context, source model.Source, options convert.Options) error {
	c.resetPairs()
	for _, r := range pairRules {
		c.found[r] = cases{}
	}
	lanes, err := scratch.NewLanes(scratch.Folder(ctx), 2*shares, shareEvents)
	if err != nil {
		return err
	}
	defer lanes.Close()
	options.Progress = nil
	deal := func(b *model.Batch) error { return c.deal(lanes, b) }
	if _, err := convert.Copy(ctx, &consume.InOrder{Takes: needs(), Take: deal}, fault.Salvaged(source), options); err != nil {
		return err
	}
	if err := lanes.Flush(); err != nil {
		return err
	}
	for lane := range 2 * shares {
		pair := c.message
		if lane >= shares {
			pair = c.operation
		}
		err := lanes.Replay(ctx, lane, func(b *model.Batch) error {
			for i := range b.Events {
				pair(&b.Events[i])
			}
			return nil
		})
		if err != nil {
			return err
		}
		c.finishPairs()
	}
	return nil
}

func (c *checker) deal(lanes *scratch.Lanes, b *model.Batch) error {
	for i := range b.Events {
		e := b.Events[i].Bare()
		if messageKinds.Has(e.Kind) {
			way := relate.ChannelOf(c.topology, &e)
			lane := shareOf(uint64(way.From), uint64(way.To), uint64(way.Comm), uint64(way.Tag))
			if err := lanes.Add(lane, b, &e); err != nil {
				return err
			}
		}
		if operationKinds.Has(e.Kind) {
			lane := shares + shareOf(uint64(c.topology.Main(e.Location)), requestOf(&e))
			if err := lanes.Add(lane, b, &e); err != nil {
				return err
			}
		}
	}
	return nil
}

func requestOf(e *model.Event) uint64 {
	if collectiveKinds.Has(e.Kind) {
		return e.Collective().Request
	}
	return e.Message().Request
}

// shareOf has no random seed, so that every run gives the same examples.
func shareOf(key ...uint64) int {
	const goldenRatio = 0x9e3779b97f4a7c15
	var hash uint64
	for _, part := range key {
		hash = (hash + part) * goldenRatio
	}
	return int(hash >> (64 - shareBits))
}
