package timeline

import (
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// Encoder appends a trace to Out, on one core at a time. Events come in time order.
type Encoder interface {
	Begin(t *Trace)
	// Event takes an event of the batch b, which happened now nanoseconds after the origin.
	Event(b *model.Batch, e *model.Event, now int64)
	End()
}

// NewSink returns a sink that writes to out.Stream through an encoder.
func NewSink(out model.Output, target Target, encoder Encoder) model.Sink {
	return NewSlabSink(out, target, &serial{Encoder: encoder})
}

// serial spells each slab in its turn, and lends it to the encoder's one trace meanwhile.
type serial struct {
	Encoder
	trace *Trace
	slab  *slab.Slab
}

func (s *serial) Begin(t *Trace) {
	s.trace = t
	s.Encoder.Begin(t)
}

func (*serial) NewDecider() func(*slab.Run) error  { return slab.KeepAll }
func (s *serial) NewSpeller(t *Trace) slab.Speller { return &serial{s.Encoder, s.trace, t.Slab} }
func (*serial) Settle(*slab.Key)                   {}

func (s *serial) Spell(keys []slab.Key) {
	s.slab.Turn()
	t := s.trace
	t.Slab = s.slab
	for i := range keys {
		b, e := t.Event(&keys[i])
		t.Now = t.Nanoseconds(e.Time)
		s.Event(b, e, t.Now)
		t.Spill()
	}
	t.Slab = &t.file.Edge
}
