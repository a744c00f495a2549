package scratch

import "github.com/tracecvt/tracecvt/model"

// Lanes writes single events to the lanes of a spool, a batch at a time.
type Lanes struct {
	*Spool
	pending []model.Batch
	full    int
}

// NewLanes makes an empty spool whose batches have the given number of events.
func NewLanes(folder string, lanes, events int) (*Lanes, error) {
	file, err := NewSpool(folder, lanes)
	if err != nil {
		return nil, err
	}
	return &Lanes{file, make([]model.Batch, lanes), events}, nil
}

// Add appends e, an event of the batch from, to a lane.
func (d *Lanes) Add(lane int, from *model.Batch, e *model.Event) error {
	b := &d.pending[lane]
	b.Append(from, e)
	if len(b.Events) < d.full {
		return nil
	}
	defer b.Reset()
	return d.Write(lane, b)
}

// Flush completes all lanes, so that they can be read.
func (d *Lanes) Flush() error {
	for lane := range d.pending {
		if err := d.Write(lane, &d.pending[lane]); err != nil {
			return err
		}
	}
	d.pending = nil
	return nil
}
