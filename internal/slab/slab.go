package slab

import (
	"math/bits"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

const (
	// mostOut is how many bytes a slab collects before it waits to write them. Only long names get that far.
	mostOut = 4 << 20
	// blockSize is the same for the edge, which never waits.
	blockSize = 256 << 10
	// fetchedAtOnce is how many events are brought into the cache ahead of their use.
	fetchedAtOnce = 128
)

// Slab is the events of all lanes within a stretch of time, and their bytes.
type Slab struct {
	// Out is what has been spelled and not written yet.
	Out []byte

	writer      *Writer
	runs        []*Run
	keys, spare []Key
	inOrder     []int32
	fetched     uint64 // keeps the loads that only fill the cache
	err         error
	worker      *worker // nil for the edge
}

// Event returns the event of a key, and its batch. The batch is shared with other slabs, so nothing may be added to it.
func (s *Slab) Event(k *Key) (*model.Batch, *model.Event) {
	r := s.runs[k.run]
	return &r.Batch, &r.Events[k.index]
}

// Call returns what [Run.KeepCall] has kept. Event, Run and Attached do not take such a key.
func (s *Slab) Call(k *Key) (time uint64, at model.Ref[model.Location], region model.Ref[model.Region]) {
	if k.index&isCall != 0 {
		return k.time, model.Ref[model.Location](k.run), model.Ref[model.Region](k.index &^ isCall)
	}
	e := &s.runs[k.run].Events[k.index]
	return e.Time, e.Location, e.Call().Region
}

// Run returns the run that a key is of.
func (s *Slab) Run(k *Key) *Run { return s.runs[k.run] }

// Attached returns what [Run.Attach] has stored with the event of a key, or nil.
func (s *Slab) Attached(k *Key) any { return s.runs[k.run].attached[k.index] }

// Turn waits until all earlier slabs are spelled. From then to the end of Spell, the speller may
// change what all spellers share, and sees it as if it had spelled every event itself. That is for
// rare things such as the first use of a name: slabs that all ask for their turn use one core.
// Settle must not call it.
func (s *Slab) Turn() {
	if s.worker != nil {
		s.worker.takeTurn()
	}
}

// Fail ends the output with err, unless that is nil or an earlier error has done so.
func (s *Slab) Fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Err returns what Fail was given first.
func (s *Slab) Err() error { return s.err }

// Spill writes Out if it has grown large. Spell calls it between events.
func (s *Slab) Spill() {
	if len(s.Out) >= blockSize && (s.worker == nil || len(s.Out) >= mostOut) {
		s.write()
	}
}

func (s *Slab) write() {
	w := s.writer
	if s.worker != nil {
		s.worker.queue.written.wait(s.worker.number)
	}
	if w.err == nil {
		w.err = s.err
	}
	if w.err == nil && len(s.Out) > 0 {
		_, w.err = w.out.Write(s.Out)
	}
	s.Fail(w.err)
	w.Size += int64(len(s.Out))
	s.Out = s.Out[:0]
}

func (s *Slab) settle(speller Speller) {
	s.inOrder = slices.Grow(s.inOrder[:0], len(s.keys))[:len(s.keys)]
	inOrder := pick(s.inOrder, s.keys, func(k *Key) int { return int(k.Mark / InOrder) })
	s.fetch(s.keys, inOrder) // the wait for the cache need not be serial
	if s.worker != nil {
		defer s.worker.settleAlone()()
	}
	for some := range slices.Chunk(inOrder, fetchedAtOnce) {
		s.fetch(s.keys, some) // a worker that had to wait has lost its cache
		for _, i := range some {
			speller.Settle(&s.keys[i])
		}
	}
}

// spell goes through the keys a few at a time. Their events are scattered, and were made on other
// processors: a loop that does nothing else waits for many of them at once.
func (s *Slab) spell(speller Speller) {
	for keys := range slices.Chunk(s.keys, fetchedAtOnce) {
		var room [fetchedAtOnce]int32
		events := pick(room[:], keys, func(k *Key) int { return int(k.ifEvent() & 1) })
		s.fetch(keys, events)
		s.fetchPayloads(keys, events)
		speller.Spell(keys)
	}
}

// pick returns the indexes of the keys for which isPicked gives 1, without a branch, which no processor could guess.
func pick(room []int32, keys []Key, isPicked func(*Key) int) []int32 {
	count := 0
	for i := range keys {
		room[count] = int32(i)
		count += isPicked(&keys[i])
	}
	return room[:count]
}

// fetch brings the events of some keys into the cache.
func (s *Slab) fetch(keys []Key, indexes []int32) {
	fetched := s.fetched
	for _, i := range indexes {
		_, e := s.Event(&keys[i])
		fetched += e.Time + uint64(e.Message().Tag)
	}
	s.fetched = fetched
}

// fetchPayloads does the same for their values and attributes.
func (s *Slab) fetchPayloads(keys []Key, indexes []int32) {
	fetched := s.fetched
	for _, i := range indexes {
		b, e := s.Event(&keys[i])
		if !e.HasPayload() {
			continue
		}
		values, attrs := b.Values(e), b.Attrs(e)
		for j := 0; j < len(values); j += 4 { // so many share a cache line
			fetched += values[j].Bits
		}
		for j := 0; j < len(attrs); j += 2 {
			fetched += attrs[j].Bits
		}
	}
	s.fetched = fetched
}

// order makes the slab of these pieces, which are listed lane by lane.
func (s *Slab) order(pieces []piece) {
	s.runs, s.keys = s.runs[:0], s.keys[:0]
	earliest, latest, isSorted := ^uint64(0), uint64(0), true
	for _, p := range pieces {
		if len(p.keys) == 0 {
			continue
		}
		isSorted = isSorted && latest <= p.keys[0].time
		earliest, latest = min(earliest, p.keys[0].time), max(latest, p.keys[len(p.keys)-1].time)
		for i := range p.keys {
			k := &p.keys[i]
			k.run |= uint16(len(s.runs)) & uint16(k.ifEvent())
		}
		s.runs, s.keys = append(s.runs, p.run), append(s.keys, p.keys...)
	}
	if !isSorted {
		s.sort(earliest, bits.Len64(latest-earliest))
	}
}

// sort is a radix sort of the low bits of each time after the earliest. It is stable, so that
// the earlier lane wins a tie, and it has no branch that a processor would have to guess.
func (s *Slab) sort(earliest uint64, width int) {
	const widestDigit = 11
	passes := (width + widestDigit - 1) / widestDigit
	digit := (width + passes - 1) / passes
	mask := uint64(1)<<digit - 1
	s.spare = slices.Grow(s.spare[:0], len(s.keys))[:len(s.keys)]
	for shift := 0; shift < width; shift += digit {
		var places [1 << widestDigit]uint32
		from, to := s.keys, s.spare
		digitOf := func(k *Key) uint64 { return (k.time - earliest) >> (shift & 63) & mask % uint64(len(places)) }
		for i := range from {
			places[digitOf(&from[i])]++
		}
		var sum uint32
		for i, count := range places[:mask+1] {
			places[i] = sum
			sum += count
		}
		for i := range from {
			place := &places[digitOf(&from[i])]
			to[*place] = from[i]
			*place++
		}
		s.keys, s.spare = to, from
	}
}
