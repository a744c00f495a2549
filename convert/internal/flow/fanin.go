package flow

import (
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// streamCost is what any open stream takes beyond the overhead that its source declares.
	streamCost = 4 << 10
	// Streams that together cost more than directCost are merged in groups of about groupCost,
	// through a scratch file.
	directCost = 64 << 20
	groupCost  = 8 << 20
	// spilledEvents make a batch of that file. Each group has a few in memory when they are read back.
	spilledEvents = 256
)

// lanes are open streams that are to be read as one: at most [slab.MostLanes], since neighbours are merged beforehand.
type lanes struct {
	readers []model.Reader
	spilled *scratch.Spool // from which they read, or nil
}

// openMerged reads any number of flows as one, in bounded memory.
func (r *run) openMerged(flows []flow, b budget) (model.Reader, error) {
	l, err := r.openLanes(flows, b)
	if err != nil {
		return nil, err
	}
	return l.merged(b), nil
}

func (r *run) openLanes(flows []flow, b budget) (l lanes, err error) {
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
		l, err = r.openInStages(groups, b)
	} else {
		l.readers, err = openDirectly(flows, b)
	}
	if all := l.readers; len(all) > slab.MostLanes {
		l.readers = nil
		for neighbours := range slices.Chunk(all, (len(all)+slab.MostLanes-1)/slab.MostLanes) {
			l.readers = append(l.readers, scratch.Merge(neighbours, b.split(slab.MostLanes).events()))
		}
	}
	return l, err
}

// merged returns a reader that closes the lanes when it is closed.
func (l lanes) merged(b budget) model.Reader {
	if len(l.readers) == 1 && l.spilled == nil {
		return l.readers[0]
	}
	if b.workers > 1 {
		for i, reader := range l.readers {
			l.readers[i] = readAhead(reader, 1)
		}
	}
	return spooled{scratch.Merge(l.readers, b.events()), l.spilled}
}

func (l lanes) Close() error { return l.merged(budget{}).Close() }

func openDirectly(flows []flow, b budget) (readers []model.Reader, err error) {
	for _, f := range flows {
		reader, err := f.open(b.split(len(flows)))
		if err != nil {
			_ = lanes{readers: readers}.Close()
			return nil, err
		}
		readers = append(readers, reader)
	}
	return readers, nil
}

func (r *run) openInStages(groups [][]flow, b budget) (lanes, error) {
	spilled, err := scratch.NewSpool(scratch.Folder(r.ctx), len(groups))
	if err != nil {
		return lanes{}, err
	}
	workers := min(b.workers, directCost/groupCost/2)
	each := budget{b.bytes / workers, 1, secondCache, b.batch}
	var work errgroup.Group
	work.SetLimit(workers)
	for lane, group := range groups {
		work.Go(func() error {
			readers, err := openDirectly(group, each)
			if err != nil {
				return err
			}
			reader := scratch.Merge(readers, spilledEvents)
			defer reader.Close()
			return scratch.Drain(reader, func(batch *model.Batch) error { return spilled.Write(lane, batch) })
		})
	}
	if err := work.Wait(); err != nil {
		return lanes{}, errors.Join(err, spilled.Close())
	}
	l := lanes{spilled: spilled}
	for lane := range groups {
		l.readers = append(l.readers, spilled.Reader(lane))
	}
	return l, nil
}

type spooled struct {
	model.Reader
	spilled *scratch.Spool // or nil
}

func (s spooled) Close() error {
	if s.spilled == nil {
		return s.Reader.Close()
	}
	return errors.Join(s.Reader.Close(), s.spilled.Close())
}
