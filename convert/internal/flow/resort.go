package flow

import (
	"cmp"
	"errors"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// resorted returns a flow in time order again, given one in which only each location is. Clocks
// can be far apart, so the locations are parted in a scratch file and then merged.
func (r *run) resorted(f flow) flow {
	open := f.open
	f.open = func(b budget) (model.Reader, error) {
		reader, err := open(b.split(2))
		if err != nil {
			return nil, err
		}
		defer reader.Close()
		lanes := make(map[Location]int, len(f.locations))
		for lane, loc := range f.locations {
			lanes[loc] = lane
		}
		spilled, err := scratch.NewLanes(scratch.Folder(r.ctx), len(f.locations), b.split(len(f.locations)).events())
		if err != nil {
			return nil, err
		}
		err = scratch.Drain(reader, func(batch *model.Batch) (err error) {
			for i := 0; i < len(batch.Events) && err == nil; i++ {
				err = spilled.Add(lanes[batch.Events[i].Location], batch, &batch.Events[i])
			}
			return err
		})
		if err := cmp.Or(err, spilled.Flush()); err != nil {
			return nil, errors.Join(err, spilled.Close())
		}
		readers := make([]model.Reader, len(f.locations))
		for lane := range readers {
			readers[lane] = spilled.Reader(lane)
		}
		return spooled{scratch.Merge(readers, b.events()), spilled.Spool}, nil
	}
	return f
}
