package scratch

import (
	"errors"
	"io"

	"github.com/tracecvt/tracecvt/model"
)

// Resort reads a stream to its end, and returns it in time order although only each of its locations
// may be. They can be far apart, so they are parted in a scratch file and then merged. Each passes
// through each on the way, if that is not nil. Damage in the stream comes after the last event.
func Resort(folder string, reader model.Reader, locations []model.Ref[model.Location], laneEvents, events int,
	each func(model.Ref[model.Location], model.Reader) model.Reader,
) (model.Reader, error) {
	defer reader.Close()
	lanes := make(map[model.Ref[model.Location]]int, len(locations))
	for lane, loc := range locations {
		lanes[loc] = lane
	}
	spilled, err := NewLanes(folder, len(locations), laneEvents)
	if err != nil {
		return nil, err
	}
	sorted := &resorted{spool: spilled.Spool, end: io.EOF}
	err = Drain(reader, func(b *model.Batch) (err error) {
		for i := 0; i < len(b.Events) && err == nil; i++ {
			err = spilled.Add(lanes[b.Events[i].Location], b, &b.Events[i])
		}
		return err
	})
	if _, isDamage := errors.AsType[*model.DamageError](err); isDamage {
		sorted.end, err = err, nil
	}
	if err == nil {
		err = spilled.Flush()
	}
	if err != nil {
		return nil, errors.Join(err, spilled.Close())
	}
	readers := make([]model.Reader, len(locations))
	for lane, loc := range locations {
		readers[lane] = spilled.Reader(lane)
		if each != nil {
			readers[lane] = each(loc, readers[lane])
		}
	}
	sorted.Reader = Merge(readers, events)
	return sorted, nil
}

type resorted struct {
	model.Reader
	spool *Spool
	end   error
}

func (r *resorted) Read(b *model.Batch) error {
	err := r.Reader.Read(b)
	if errors.Is(err, io.EOF) {
		return r.end
	}
	return err
}

func (r *resorted) Close() error { return errors.Join(r.Reader.Close(), r.spool.Close()) }
