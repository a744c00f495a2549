package flow

import (
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// resorted returns a flow in time order again, given one in which only each location is.
func (r *run) resorted(f flow) flow {
	open := f.open
	f.open = func(b budget) (model.Reader, error) {
		reader, err := open(b.split(2))
		if err != nil {
			return nil, err
		}
		return scratch.Resort(scratch.Folder(r.ctx), reader, f.locations, b.split(len(f.locations)).events(), b.events(), nil)
	}
	return f
}
