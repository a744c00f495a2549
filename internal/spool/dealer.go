package spool

import "github.com/tracecvt/tracecvt/model"

// Dealer writes single events to the lanes of a spool, a batch at a time.
type Dealer struct {
	*File
	pending []model.Batch
	full    int
}

// NewDealer makes an empty spool whose batches have the given number of events.
func NewDealer(lanes, events int) (*Dealer, error) {
	file, err := New(lanes)
	if err != nil {
		return nil, err
	}
	return &Dealer{file, make([]model.Batch, lanes), events}, nil
}

// Deal appends e, an event of the batch from, to a lane.
func (d *Dealer) Deal(lane int, from *model.Batch, e *model.Event) error {
	b := &d.pending[lane]
	if b.Append(from, e); len(b.Events) < d.full {
		return nil
	}
	defer b.Reset()
	return d.Write(lane, b)
}

// Flush completes all lanes, so that they can be read.
func (d *Dealer) Flush() error {
	for lane := range d.pending {
		if err := d.Write(lane, &d.pending[lane]); err != nil {
			return err
		}
	}
	d.pending = nil
	return nil
}
