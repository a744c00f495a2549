package diff

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// A location's records are compared as several sequences, because formats disagree on the order
// of a call and the messages or samples that share its timestamp.
const (
	callSequence = iota
	messageSequence
	collectiveSequence
	metricSequence
	derivedSequence
	otherSequence
	sequencesPerLocation
)

var sequenceOf = func() (sequences [256]int) {
	own := map[string]int{"calls": callSequence, "messages": messageSequence, "collectives": collectiveSequence,
		"metrics": metricSequence, "snapshots": derivedSequence}
	for k := range model.Kinds() {
		var ok bool
		sequences[k], ok = own[k.Class()]
		if !ok {
			sequences[k] = otherSequence
		}
	}
	return sequences
}()

// sequence describes one lane of the scratch file.
type sequence struct {
	length int64
	// The times of the first, the second and the last record, by which the clocks are aligned.
	landmarks [3]uint64
	// The records that its writer holds, as a list through splitter.next.
	head, tail int32
}

// reduced is a trace in canonical form. It is the sink that makes that form, too.
type reduced struct {
	*scratch.Spool
	defs      *model.Definitions
	topology  *topology.Topology
	sequences []sequence
	needs     model.Needs
	streams   []model.Stream
	notes     []model.Note // of the run that reduced it
	// single gives, for each counter, a metric of only that counter: formats group them differently.
	single []model.Ref[model.Metric]

	mutex             sync.Mutex
	earliest          uint64
	kept, skipped     [256]int64
	skippedAttributes int64
}

func reduce(ctx context.Context, source model.Source, needs model.Needs, options convert.Options) (*reduced, error) {
	lanes := (source.Definitions().Locations.Len() + 1) * sequencesPerLocation
	file, err := scratch.NewSpool(scratch.Folder(ctx), lanes)
	if err != nil {
		return nil, err
	}
	t := &reduced{Spool: file, sequences: make([]sequence, lanes), needs: needs, earliest: math.MaxUint64}
	t.streams = sameStreams(source)
	ledger, err := convert.Copy(ctx, t, source, options)
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	t.notes = ledger.Notes()
	for _, balance := range ledger.Balances() {
		if k := balance.Kind; (!k.IsDefinition() || k == model.DefMarker) && !needs.Kinds.Has(k) {
			t.skipped[k] = balance.Dropped
		}
	}
	return t, nil
}

func laneOf(loc topology.Loc, sequence int) int { return int(loc)*sequencesPerLocation + sequence }

// Needs implements model.Sink. It takes all attributes, so that it can count those it leaves out.
func (t *reduced) Needs(*model.Definitions) model.Needs {
	needs := t.needs
	needs.Attributes = model.AllKinds()
	return needs
}

// Begin implements model.Sink.
func (t *reduced) Begin(defs *model.Definitions, _ *model.Ledger) ([]model.Stream, error) {
	t.defs = defs
	t.topology = topology.New(defs)
	t.single = make([]model.Ref[model.Metric], defs.Counters.Len()+1)
	for counter := range t.single {
		t.single[counter] = defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{model.Ref[model.Counter](counter)}})
	}
	return t.streams, nil
}

// Open implements model.Sink.
func (t *reduced) Open(stream, _ int) (model.Writer, error) {
	s := splitters.Get().(*splitter)
	s.trace = t
	s.earliest = math.MaxUint64
	// A stream of many locations needs more room, or each would get blocks of a few events.
	const eventsPerLocation, mostRoom = 32, 32 * blockEvents
	wanted := eventsPerLocation * len(t.streams[stream].Locations)
	s.room = min(max(wanted, blockEvents), mostRoom)
	return s, nil
}

// End implements model.Sink.
func (*reduced) End(context.Context) error { return nil }

const (
	blockEvents = 4096
	mostPayload = 4 << 20
)

// splitter collects the events of one stream, and appends them to their sequences in blocks.
type splitter struct {
	trace       *reduced
	room        int
	held, block model.Batch
	next        []int32 // for each held event, 1 + the index of the next in its sequence, or 0
	lanes       []int   // those that have held events
	earliest    uint64
	kept        [256]int64
	attributes  int64
}

var splitters = sync.Pool{New: func() any { return new(splitter) }}

func (s *splitter) Write(b *model.Batch) error {
	for i := range b.Events {
		e := &b.Events[i]
		if e.HasPayload() && len(b.Attrs(e)) > 0 && !s.trace.needs.Attributes.Has(e.Kind) {
			s.attributes++
			b.SetAttrs(e, nil)
		}
		if e.Kind == model.MetricSample {
			s.holdValues(b, e)
		} else {
			s.held.Append(b, e)
			s.link()
		}
		if len(s.next) >= s.room || s.held.PayloadSize() > mostPayload {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// holdValues makes a sample of each value.
func (s *splitter) holdValues(b *model.Batch, e *model.Event) {
	counters, values := s.trace.defs.Metrics.At(e.Metric().Metric).Counters, b.Values(e)
	for i := range values {
		var counter model.Ref[model.Counter]
		if i < len(counters) {
			counter = counters[i]
		}
		b.SetValues(e, values[i:i+1])
		e.Metric().Metric = s.trace.single[counter]
		s.held.Append(b, e)
		s.link()
	}
}

// link adds the last held event to its sequence.
func (s *splitter) link() {
	e := &s.held.Events[len(s.next)]
	lane := laneOf(e.Location, sequenceOf[e.Kind])
	seq := &s.trace.sequences[lane]
	s.next = append(s.next, 0)
	if place := int32(len(s.next)); seq.head == 0 {
		seq.head, seq.tail = place, place
		s.lanes = append(s.lanes, lane)
	} else {
		s.next[seq.tail-1], seq.tail = place, place
	}
	for i := min(seq.length, 2); i < 3; i++ {
		seq.landmarks[i] = e.Time
	}
	seq.length++
	s.kept[e.Kind]++
	if !e.Kind.IsDerived() {
		s.earliest = min(s.earliest, e.Time)
	}
}

func (s *splitter) flush() error {
	for _, lane := range s.lanes {
		seq := &s.trace.sequences[lane]
		for seq.head != 0 {
			s.block.Reset()
			for ; seq.head != 0 && len(s.block.Events) < blockEvents; seq.head = s.next[seq.head-1] {
				s.block.Append(&s.held, &s.held.Events[seq.head-1])
			}
			if err := s.trace.Write(lane, &s.block); err != nil {
				return err
			}
		}
	}
	s.held.Reset()
	s.next, s.lanes = s.next[:0], s.lanes[:0]
	return nil
}

func (s *splitter) Close() error {
	if err := s.flush(); err != nil {
		return err
	}
	t := s.trace
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for k, n := range s.kept {
		t.kept[k] += n
	}
	t.earliest = min(t.earliest, s.earliest)
	t.skippedAttributes += s.attributes
	s.trace = nil
	s.kept, s.attributes = [256]int64{}, 0
	splitters.Put(s)
	return nil
}

// sameStreams divides the locations as the source does, so that nothing is merged or split.
func sameStreams(source model.Source) []model.Stream {
	taken := make([]bool, source.Definitions().Locations.Len()+1)
	var streams []model.Stream
	add := func(candidates ...topology.Loc) {
		var own []topology.Loc
		for _, loc := range candidates {
			if !taken[loc] {
				own = append(own, loc)
				taken[loc] = true
			}
		}
		if own != nil {
			streams = append(streams, model.Stream{Locations: own})
		}
	}
	for _, stream := range source.Streams() {
		add(stream.Locations...)
	}
	for loc := range taken {
		add(topology.Loc(loc))
	}
	return streams
}
