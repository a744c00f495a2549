package slab_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// numberer uses every step: it counts the events of each lane, numbers the sends of all lanes, and
// numbers each region at its first use. It leaves the leaves out.
type numberer struct {
	first   uint64
	sends   uint64
	regions map[model.Ref[model.Region]]int
	padding string
}

func (n *numberer) Start(first *model.Event) {
	if first != nil {
		n.first = first.Time
	}
}

func (*numberer) NewDecider() func(*slab.Run) error {
	counts := map[model.Ref[model.Location]]int{}
	return func(r *slab.Run) error {
		for i := range r.Events {
			e := &r.Events[i]
			counts[e.Location]++
			switch e.Kind {
			case model.Enter:
				*slab.Decision[int](e) = counts[e.Location]
				r.Keep(i, 0)
			case model.Send:
				r.Keep(i, slab.InOrder)
			}
		}
		return nil
	}
}

func (n *numberer) NewSpeller(s *slab.Slab) slab.Speller {
	return &speller{n, s, map[model.Ref[model.Region]]int{}}
}

type speller struct {
	*numberer
	*slab.Slab
	known map[model.Ref[model.Region]]int
}

func (s *speller) Settle(k *slab.Key) {
	_, e := s.Event(k)
	s.sends++
	e.Message().Request = s.sends
}

func (s *speller) Spell(keys []slab.Key) {
	for i := range keys {
		_, e := s.Event(&keys[i])
		s.Out = fmt.Append(s.Out, e.Time-s.first, e.Location, s.padding)
		if e.Kind == model.Send {
			s.Out = fmt.Appendln(s.Out, " send", e.Message().Request)
		} else {
			s.Out = fmt.Appendln(s.Out, " call", s.number(e.Call().Region), *slab.Decision[int](e))
		}
		s.Spill()
	}
}

func (s *speller) number(region model.Ref[model.Region]) int {
	if s.known[region] == 0 {
		s.Turn()
		if s.regions[region] == 0 {
			s.regions[region] = len(s.regions) + 1
		}
		s.known[region] = s.regions[region]
	}
	return s.known[region]
}

// stream makes up the events of one lane.
type stream struct {
	scratch.Empty
	*rand.Rand
	at   model.Ref[model.Location]
	left int
	time uint64
	step func(*stream) uint64
	end  error
}

func (s *stream) Read(b *model.Batch) error {
	for n := min(s.IntN(300), s.left); n > 0; n-- {
		s.left--
		s.time += s.step(s)
		e := b.Add([]model.Kind{model.Enter, model.Enter, model.Send}[s.IntN(3)], s.at, s.time)
		e.Call().Region = model.Ref[model.Region](s.IntN(200))
		if s.IntN(4) == 0 {
			b.Add(model.Leave, s.at, s.time)
		}
	}
	if s.left == 0 {
		return s.end
	}
	return nil
}

type load struct {
	lanes, events int
	step          func(*stream) uint64
	end           error // of lane 1
}

func even(s *stream) uint64 { return s.Uint64N(50) }

func (l load) open() (readers []model.Reader) {
	for i := range l.lanes {
		s := &stream{Rand: rand.New(rand.NewPCG(1, uint64(i))), at: model.Ref[model.Location](i), time: 1 << 20, step: l.step, end: io.EOF}
		s.left = l.events / l.lanes * (1 + i%3) / 2
		if i == 1 && l.end != nil {
			s.end = l.end
		}
		readers = append(readers, s)
	}
	return readers
}

func newWriter(out io.Writer, padding int) *slab.Writer {
	return slab.NewWriter(out, &numberer{regions: map[model.Ref[model.Region]]int{}, padding: strings.Repeat(" ", padding)})
}

var errDamage = errors.New("damage")

func TestSlabsGiveTheBytesOfAMerge(t *testing.T) {
	for name, l := range map[string]load{
		"no lane":   {},
		"no event":  {lanes: 3},
		"one lane":  {1, 30_000, even, nil},
		"even":      {7, 30_000, even, nil},
		"wide":      {slab.MostLanes, 30_000, even, nil},
		"one tick":  {5, 20_000, func(*stream) uint64 { return 0 }, nil},
		"ties":      {5, 20_000, func(s *stream) uint64 { return s.Uint64N(40) / 39 }, nil},
		"backwards": {5, 20_000, func(s *stream) uint64 { return s.Uint64N(50) - 20 }, nil},
		"leaps":     {5, 20_000, func(s *stream) uint64 { return 1 << s.IntN(50) }, nil},
		"last tick": {5, 20_000, func(s *stream) uint64 { return min(1<<53, ^s.time) }, nil},
		"damaged":   {5, 20_000, even, errDamage},
	} {
		var want bytes.Buffer
		merged := newWriter(&want, 0)
		wantErr := scratch.Drain(scratch.Merge(l.open(), 100), merged.Write)
		if err := merged.Close(); err != nil {
			t.Fatal(err)
		}
		for _, jobs := range []int{1, 2, 5} {
			var got bytes.Buffer
			w := newWriter(&got, 0)
			err := w.Copy(t.Context(), l.open(), jobs)
			if !errors.Is(err, l.end) || !errors.Is(wantErr, l.end) || !bytes.Equal(got.Bytes(), want.Bytes()) || w.Size != int64(want.Len()) {
				t.Errorf("%s, %d jobs: %d bytes and %v, want %d and %v", name, jobs, got.Len(), err, want.Len(), l.end)
			}
		}
	}
}

// disk is full after so many bytes.
type disk struct{ room, largest, failures int }

var errFull = errors.New("full")

func (d *disk) Write(p []byte) (int, error) {
	d.largest = max(d.largest, len(p))
	d.room -= len(p)
	if d.room < 0 {
		d.failures++
		return 0, errFull
	}
	return len(p), nil
}

func TestAFullDiskEndsAnEndlessTrace(t *testing.T) {
	for _, jobs := range []int{1, 4} {
		d := &disk{room: 30 << 20}
		err := newWriter(d, 4<<10).Copy(t.Context(), load{3, 1 << 30, even, nil}.open(), jobs)
		if !errors.Is(err, errFull) || d.failures != 1 {
			t.Errorf("%d jobs: %v after %d writes that failed", jobs, err, d.failures)
		}
		if d.largest > 5<<20 {
			t.Errorf("%d jobs: long lines piled up to %d bytes", jobs, d.largest)
		}
	}
}

// caller keeps every event as a call, and spells what it gets back.
type caller struct{ *slab.Slab }

func (caller) Start(*model.Event)                   {}
func (caller) NewSpeller(s *slab.Slab) slab.Speller { return caller{s} }
func (caller) Settle(*slab.Key)                     {}

func (caller) NewDecider() func(*slab.Run) error {
	return func(r *slab.Run) error {
		for i := range r.Events {
			r.KeepCall(i, 0)
		}
		return nil
	}
}

func (c caller) Spell(keys []slab.Key) {
	for i := range keys {
		time, at, region := c.Call(&keys[i])
		c.Out = fmt.Appendln(c.Out, time, at, region)
	}
}

func TestCallsComeBackAlsoIfTheyDoNotFitTheirKeys(t *testing.T) {
	open := func() model.Reader {
		readers := load{3, 9000, func(s *stream) uint64 { return s.Uint64N(50) - 10 }, nil}.open()
		readers[2].(*stream).at = 70_000
		return scratch.Merge(readers, 100)
	}
	var got, want bytes.Buffer
	drained := scratch.Drain(open(), func(b *model.Batch) error {
		for _, e := range b.Events {
			fmt.Fprintln(&want, e.Time, e.Location, e.Call().Region)
		}
		return nil
	})
	copied := slab.NewWriter(&got, caller{}).Copy(t.Context(), []model.Reader{open()}, 2)
	if err := errors.Join(drained, copied); err != nil || got.String() != want.String() {
		t.Errorf("%d bytes and %v, want %d", got.Len(), err, want.Len())
	}
}
