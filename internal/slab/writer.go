// Package slab writes a file in time order on every core. The events go through five steps:
//
//	decide  each lane by itself, in parallel   what follows from a location's earlier events
//	order   each slab of time, in parallel     by small keys; the events stay where they are
//	settle  one slab after the other           the few events that concern other lanes
//	spell   each slab, in parallel             the bytes
//	write   one slab after the other
//
// A lane is a stream of the pipeline, or several that are merged. Where slabs begin and end depends
// on the number of processors, so an encoder must not let that show.
package slab

import (
	"io"
	"math"
	"unsafe"

	"github.com/tracecvt/tracecvt/model"
)

// Encoder is a format's side of a [Writer].
type Encoder interface {
	// Start is called before the others, with the earliest event, or nil if there is none.
	Start(first *model.Event)
	// NewDecider is called for each lane. The result takes the lane's events, may change them or add
	// more, and keeps those that are to be spelled. All events of a location are in one lane, except
	// derived records and the comments that were markers.
	NewDecider() func(*Run) error
	// NewSpeller is called for each goroutine that spells, with the slab that it will be given again and again.
	NewSpeller(s *Slab) Speller
}

// Speller turns the events of a [Slab] into its Out.
type Speller interface {
	// Settle takes the keys that are marked [InOrder]. All spellers together see them in time order, one at a time.
	Settle(k *Key)
	// Spell takes the next keys of the slab, after Settle has had all of its own.
	Spell(keys []Key)
}

// Mark is what a decider or Settle has to say about an event. All bits but InOrder are the encoder's.
type Mark uint16

// InOrder marks the events that [Speller.Settle] has to see.
const InOrder Mark = 1 << 15

// Key stands for an event in a slab.
type Key struct {
	time  uint64 // the latest of its lane so far, so that a lane keeps its order if time runs backwards
	index uint32 // of the event in its run; or isCall and the region
	run   uint16 // in the slab; or the location
	Mark  Mark
}

// isCall marks a key that holds all of a call, so that its event is never fetched again.
const isCall = 1 << 31

// ifEvent is a mask for loops without branches: all ones, or 0 if the key holds a call.
func (k *Key) ifEvent() uint32 { return k.index/isCall - 1 }

// Run is the next events of a lane.
type Run struct {
	model.Batch
	IsLast bool
	// Findings is for what a decider has to say beyond marks. It holds anything until it is set.
	Findings any

	keys     []Key
	attached map[uint32]any
	latest   uint64
	cut      int   // so many keys are in slabs
	err      error // that ends the lane after these events
}

// Keep has the event with this index spelled, after those that were kept before.
func (r *Run) Keep(index int, mark Mark) {
	r.latest = max(r.latest, r.Events[index].Time)
	r.keys = append(r.keys, Key{time: r.latest, index: uint32(index), Mark: mark})
}

// KeepCall is Keep for an Enter or a Leave of which the speller needs only what [Slab.Call] returns.
func (r *Run) KeepCall(index int, mark Mark) {
	e := &r.Events[index]
	k := Key{time: max(r.latest, e.Time), index: isCall | uint32(e.Call().Region), run: uint16(e.Location), Mark: mark}
	if k.time != e.Time || e.Location > math.MaxUint16 {
		k.index, k.run = uint32(index), 0
	}
	r.latest = k.time
	r.keys = append(r.keys, k)
}

// Attach stores a rare decision of any size with an event, for [Slab.Attached].
func (r *Run) Attach(index int, decision any) {
	if r.attached == nil {
		r.attached = map[uint32]any{}
	}
	r.attached[uint32(index)] = decision
}

// KeepAll is the decider of an encoder that has nothing to decide.
func KeepAll(r *Run) error {
	for i := range r.Events {
		r.Keep(i, 0)
	}
	return nil
}

// Decision views the room that the arguments of a call, a detached call or a sample leave in their
// event: 40 bytes, for a type without pointers. It holds anything until it is set.
func Decision[T any](e *model.Event) *T {
	const used, room = 16, 40
	if unsafe.Sizeof(*new(T)) > room {
		panic("slab: the decision does not fit into an event")
	}
	return (*T)(unsafe.Add(unsafe.Pointer(e.Call()), used))
}

// Writer is the model.Writer of a sink's only stream. The pipeline recognises it, and calls Copy
// instead of Write. Behind a wrapper it gives the same bytes, on one core.
type Writer struct {
	// Edge takes what precedes and follows the events. It always has its turn.
	Edge Slab
	// Latest is the time of the last event, and Size the number of bytes that have been written.
	Latest uint64
	Size   int64
	// IsOneLane asks for all locations in one lane, if decisions reach from one to another. Merging and deciding are then serial.
	IsOneLane bool
	// Explain, if set, rewords the errors of the methods.
	Explain func(error) error

	out       io.Writer
	encoder   Encoder
	isStarted bool
	err       error // of the first slab that failed; it belongs to the turn to write
	// These are for Write.
	only    *lane
	run     Run
	speller Speller
}

// NewWriter returns a writer to out.
func NewWriter(out io.Writer, encoder Encoder) *Writer {
	w := &Writer{out: out, encoder: encoder}
	w.Edge.writer = w
	return w
}

func (w *Writer) start(first *model.Event) {
	if !w.isStarted {
		w.isStarted = true
		w.encoder.Start(first)
	}
}

// Write implements model.Writer.
func (w *Writer) Write(b *model.Batch) error {
	if len(b.Events) == 0 {
		return nil
	}
	if w.only == nil {
		w.start(&b.Events[0])
		w.only, w.speller = &lane{decider: w.encoder.NewDecider()}, w.encoder.NewSpeller(&w.Edge)
	}
	w.run = Run{Batch: *b, keys: w.run.keys[:0]}
	w.writeRun(&w.run)
	*b = w.run.Batch
	return w.explain(w.Edge.err)
}

func (w *Writer) writeRun(r *Run) {
	s := &w.Edge
	w.only.decide(r)
	w.Latest = w.only.last
	s.runs, s.keys = append(s.runs[:0], r), r.keys
	s.settle(w.speller)
	s.spell(w.speller)
	s.Fail(r.err)
	s.Spill()
}

// Close implements model.Writer. What is added to Edge afterwards needs a Flush.
func (w *Writer) Close() error {
	w.start(nil)
	if w.only != nil {
		w.writeRun(&Run{IsLast: true})
	}
	return w.Flush()
}

// Flush writes Edge, and returns the first error so far.
func (w *Writer) Flush() error {
	w.Edge.write()
	return w.explain(w.err)
}

func (w *Writer) explain(err error) error {
	if w.Explain == nil {
		return err
	}
	return w.Explain(err)
}
