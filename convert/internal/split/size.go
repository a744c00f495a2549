package split

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt/convert/internal/cut"
	"github.com/tracecvt/tracecvt/model"
)

// fill is the share of the room for events that a piece aims at, since one that overflows is written again.
const fill = 0.9

// sizer learns from each piece how many events the next can take. Only writing tells a piece's size.
type sizer struct {
	*splitter
	limit   int64
	fixed   int64   // the bytes of the smallest piece, which are mostly its definitions
	events  float64 // to try next
	isTuned bool    // events follows from a piece of about the right size
}

func (s *splitter) bySize(limit int64) error {
	rest := s.store.Whole()
	// The first guess is low, so that finding it wrong costs little.
	z := &sizer{splitter: s, limit: limit, events: min(float64(limit)/100, s.times.after(0)/32)}
	_, _, size, err := z.try(rest, rest.Next)
	if err != nil {
		return err
	}
	z.fixed = size
	for {
		p, err := z.writeNext(rest)
		if err != nil || p.IsLast {
			return err
		}
		rest, err = p.Rest()
		if err != nil {
			return err
		}
	}
}

// try writes the piece up to a time. It is an error if that is too large and cannot be smaller.
func (z *sizer) try(rest *cut.Rest, to uint64) (*cut.Piece, *model.Ledger, int64, error) {
	p, err := rest.Until(z.ctx, to)
	if err != nil {
		return nil, nil, 0, err
	}
	ledger, size, err := z.writeWindow(rest, p)
	if err == nil && size > z.limit && to == rest.Next {
		err = fmt.Errorf("no piece can be as small as %s: the definitions, the open calls and the events at %v alone take %s",
			humanize.Bytes(uint64(z.limit)), z.sinceOrigin(to), humanize.Bytes(uint64(size)))
	}
	return p, ledger, size, err
}

func (z *sizer) writeNext(rest *cut.Rest) (*cut.Piece, error) {
	latest := uint64(math.MaxUint64) // that may yet fit
	for {
		to := z.times.reach(rest.Next, z.events)
		if to > latest { // the estimate has failed here
			to = rest.Next + (latest-rest.Next)/2
		}
		p, ledger, size, err := z.try(rest, to)
		if err != nil {
			return nil, err
		}
		before := z.events
		z.learn(p, size)
		switch {
		case size > z.limit:
			latest, z.isTuned = max(min(to, p.End), rest.Next+1)-1, true
		case !z.isTuned && !p.IsLast && z.events > 1.25*before && z.events > 1.25*float64(p.Events):
		case z.pieces == mostPieces || z.pieces > 0 && z.times.after(p.Next)/max(z.events, float64(p.Events), 1) > 10*mostPieces:
			return nil, errTooMany
		default:
			z.isTuned = true
			z.accept(ledger)
			return p, nil
		}
	}
}

func (z *sizer) learn(p *cut.Piece, size int64) {
	perEvent := float64(max(size-z.fixed, 1)) / float64(max(p.Events+p.Carried, 1))
	room := float64(z.limit-z.fixed)/perEvent - float64(p.Carried)
	z.events = max(fill*room, 1)
}

// mostTimes bounds a sample.
const mostTimes = 1 << 17

// sample has the times of one in every 2^shift events. Which ones does not depend on the order in which the locations are read.
type sample struct {
	mutex sync.Mutex
	shift int
	picks []pick
	times []uint64 // ascending, in the end
}

type pick struct{ time, number uint64 }

func (s *sample) see(events []model.Event, before int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	const scatter = 0x9E3779B97F4A7C15 // so that short locations have their share
	first := uint64(before) + uint64(events[0].Location)*scatter>>32
	mask := uint64(1)<<s.shift - 1
	for i := -first & mask; i < uint64(len(events)); i += mask + 1 {
		s.picks = append(s.picks, pick{events[i].Time, first + i})
	}
	for len(s.picks) > mostTimes {
		s.picks = slices.DeleteFunc(s.picks, func(p pick) bool { return p.number>>s.shift&1 != 0 })
		s.shift++
	}
}

func (s *sample) finish() {
	for _, p := range s.picks {
		s.times = append(s.times, p.time)
	}
	s.picks = nil
	slices.Sort(s.times)
}

// after estimates the number of events from a time on.
func (s *sample) after(time uint64) float64 {
	i, _ := slices.BinarySearch(s.times, time)
	return math.Ldexp(float64(len(s.times)-i), s.shift)
}

// reach estimates the latest time up to which there are at most so many events from a time on.
func (s *sample) reach(from uint64, events float64) uint64 {
	if events >= s.after(from) {
		return math.MaxUint64
	}
	i, _ := slices.BinarySearch(s.times, from)
	return max(s.times[i+int(math.Ldexp(events, -s.shift))], from+1) - 1
}
