package flow

import (
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// streamCost is what any open stream takes beyond the overhead that its source declares.
	streamCost = 4 << 10
	// Streams that together cost more than directCost are merged in groups of about groupCost,
	// through a scratch file.
	directCost = 64 << 20
	groupCost  = 8 << 20
	// Up to this many streams of a merge get a goroutine each to decode them ahead.
	mostAhead = 256
)

// openMerged reads any number of flows as one, in bounded memory.
func (r *run) openMerged(flows []flow, b budget) (model.Reader, error) {
	var groups [][]flow
	start, total, cost := 0, 0, 0
	for i, f := range flows {
		total += streamCost + f.overhead
		cost += streamCost + f.overhead
		if cost >= groupCost || i == len(flows)-1 {
			groups = append(groups, flows[start:i+1])
			start, cost = i+1, 0
		}
	}
	if total > directCost && len(groups) > 1 {
		return r.openInStages(groups, b)
	}
	return openDirectly(flows, b)
}

func openDirectly(flows []flow, b budget) (model.Reader, error) {
	switch len(flows) {
	case 0:
		return scratch.Empty{}, nil
	case 1:
		return flows[0].open(b)
	}
	var readers []model.Reader
	for _, f := range flows {
		reader, err := f.open(b.split(len(flows)))
		if err != nil {
			_ = scratch.Merge(readers, 0).Close()
			return nil, err
		}
		if b.workers > 1 && len(flows) <= mostAhead {
			reader = readAhead(reader, 1)
		}
		readers = append(readers, reader)
	}
	return scratch.Merge(readers, b.events()), nil
}

func (r *run) openInStages(groups [][]flow, b budget) (model.Reader, error) {
	spilled, err := scratch.NewSpool(scratch.Folder(r.ctx), len(groups))
	if err != nil {
		return nil, err
	}
	workers := min(b.workers, directCost/groupCost/2)
	var work errgroup.Group
	work.SetLimit(workers)
	for lane, group := range groups {
		work.Go(func() error {
			reader, err := openDirectly(group, budget{b.bytes / workers, 1, secondCache, b.batch})
			if err != nil {
				return err
			}
			defer reader.Close()
			return scratch.Drain(reader, func(batch *model.Batch) error { return spilled.Write(lane, batch) })
		})
	}
	if err := work.Wait(); err != nil {
		return nil, errors.Join(err, spilled.Close())
	}
	lanes := make([]model.Reader, len(groups))
	for lane := range lanes {
		lanes[lane] = spilled.Reader(lane)
	}
	return spooled{scratch.Merge(lanes, b.events()), spilled}, nil
}

type spooled struct {
	model.Reader
	spilled *scratch.Spool
}

func (s spooled) Close() error { return errors.Join(s.Reader.Close(), s.spilled.Close()) }
