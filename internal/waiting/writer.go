package waiting

import (
	"io"

	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// Writer returns the writer for a sink that needs no time order of its own. It is much faster
// than Take: the calls are followed on every core, and only the steps are put in order.
// Unless it is nil, beside sees each batch too, and those of different locations at the same time.
func (f *Finder) Writer(beside func(*model.Batch)) model.Writer {
	return slab.NewWriter(io.Discard, encoder{Finder: f, beside: beside})
}

// encoder is a slab.Encoder and its speller, which settles the steps in its turn and writes nothing.
type encoder struct {
	*Finder
	beside  func(*model.Batch)
	slab    *slab.Slab
	fetched uint64
}

func (encoder) Start(*model.Event) {}

func (c encoder) NewDecider() func(*slab.Run) error {
	return func(r *slab.Run) error {
		d, isMade := r.Findings.(*digest)
		if !isMade {
			d = new(digest)
			r.Findings = d
		}
		if c.beside != nil {
			c.beside(&r.Batch)
		}
		c.follow(d, r.Events)
		for i := range d.steps {
			s := &d.steps[i]
			if s.follows && i > 0 {
				continue
			}
			if s.follows { // it gets the time of the key before it, so that the end of a run does not show
				r.Events[s.event].Time = 0
			}
			r.Keep(int(s.event), slab.Mark(i)&^slab.InOrder) // the mark only helps to fetch the step
		}
		return nil
	}
}

func (c encoder) NewSpeller(s *slab.Slab) slab.Speller { return &encoder{Finder: c.Finder, slab: s} }

func (*encoder) Settle(*slab.Key) {}

func (c *encoder) Spell(keys []slab.Key) {
	// The steps are scattered: a loop that does nothing else waits for many of them at once.
	for i := range keys {
		d := c.slab.Run(&keys[i]).Findings.(*digest)
		if s := &d.steps[keys[i].Mark]; s.spent > 0 {
			c.fetched += uint64(s.At) + d.spent[s.spent-1].end
		}
	}
	c.slab.Turn()
	for i := range keys {
		r := c.slab.Run(&keys[i])
		d := r.Findings.(*digest)
		c.settleNext(d, r.Events)
		for d.settled < len(d.steps) && d.steps[d.settled].follows {
			c.settleNext(d, r.Events)
		}
	}
}
