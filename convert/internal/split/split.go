// Package split divides a trace into pieces that are each a valid cut.
//
// The source is read once into a scratch file, from which the pieces are written one after the other,
// so neither the reading nor the open files grow with their number. A send that is never received counts
// as crossing an edge if its receiver takes other messages in a later piece. In a format that declares
// no start or has coarser ticks, each piece may round its times differently.
package split

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tracecvt/tracecvt/convert/internal/cut"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Division is convert.Division.
type Division struct {
	Size     int64
	Every    time.Duration
	RanksPer int
}

// Piece is convert.Piece.
type Piece struct {
	Number   int
	Source   model.Source
	Table    *flow.Table
	From, To time.Duration
	Ranks    []int
}

// Write writes a piece, and returns the ledger of that and the bytes that it takes.
type Write func(*Piece) (ledger *model.Ledger, size int64, err error)

// mostPieces keeps a mistaken unit from filling the disk.
const mostPieces = 100_000

var errTooMany = fmt.Errorf("that would make more than %d pieces", mostPieces)

type splitter struct {
	ctx     context.Context
	options flow.Options
	write   Write
	store   *cut.Store
	times   sample
	account account
	pieces  int    // that are done
	begin   uint64 // of the first piece
}

// Run is convert.Split.
func Run(ctx context.Context, source model.Source, options flow.Options, by Division, write Write) (_ *model.Ledger, err error) {
	s := &splitter{ctx: ctx, options: options, write: write}
	var size int64
	for _, stream := range source.Streams() {
		size += stream.Size
	}
	if progress := options.Progress; progress != nil { // storing counts as one half, and writing as the other
		options.Progress = func(read, _ int64) { progress(read, 2*size) }
		s.account.progress = func(share float64) { progress(int64(share*float64(size)), 2*size) }
	}
	s.store, err = cut.NewStore(ctx, source, options, s.times.see)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.store.Close()) }()
	if len(options.Tables) > 0 { // a cut keeps the origin, and may begin long after it
		s.begin = s.store.First()
	}
	s.times.finish()
	s.account.start(s.store.Ledger)
	switch {
	case by.RanksPer > 0:
		err = s.byRanks(by.RanksPer)
	case by.Every > 0:
		err = s.byTime(by.Every)
	default:
		err = s.bySize(by.Size)
	}
	return s.account.finish(), err
}

func (s *splitter) accept(ledger *model.Ledger) {
	s.account.add(ledger)
	s.pieces++
}

func (s *splitter) byRanks(count int) error {
	processes := topology.New(s.store.Defs).Processes
	if len(processes) == 0 {
		return errors.New("the trace has no ranks")
	}
	_, last := s.store.Span()
	for group := range slices.Chunk(processes, count) {
		p := &Piece{Number: s.pieces, From: s.sinceOrigin(s.begin), To: s.sinceOrigin(last)}
		var locations []topology.Loc
		if s.pieces == 0 {
			locations = append(locations, 0) // the records about the whole trace
		}
		for _, process := range group {
			locations, p.Ranks = append(locations, process.Locations...), append(p.Ranks, process.Number)
		}
		slices.Sort(locations)
		p.Source = s.store.Locations(locations)
		var err error
		p.Table, err = cut.KeepLocations(s.ctx, p.Source, flow.Options{Jobs: s.options.Jobs}, func(loc topology.Loc) bool {
			_, isKept := slices.BinarySearch(locations, loc)
			return isKept
		})
		if err != nil {
			return err
		}
		if keep := p.Table.On[model.Isend]; keep != nil {
			p.Table.On[model.Isend] = func(r *flow.Record) error {
				if m := r.Event.Message(); m.Cancelled && r.Defs.Locations.At(m.Peer).State == model.Removed {
					r.Remove(model.Filtered, cancelled)
				}
				return keep(r)
			}
		}
		ledger, _, err := s.write(p)
		if err != nil {
			return err
		}
		s.accept(ledger)
	}
	return nil
}

// byTime puts the edges at multiples of a length from the origin. A stretch without events belongs to the piece before it.
func (s *splitter) byTime(every time.Duration) error {
	origin, _ := s.store.Span()
	g := grid{origin, every, &s.store.Defs.Clock}
	if len(slices.CompactFunc(slices.Clone(s.times.times), func(a, b uint64) bool { return g.cell(a) == g.cell(b) })) > mostPieces {
		return errTooMany
	}
	for rest := s.store.Whole(); s.pieces < mostPieces; {
		to := max(g.start(g.cell(rest.Next)+1)-1, rest.Next)
		p, err := rest.Until(s.ctx, to)
		if err != nil {
			return err
		}
		if !p.IsLast {
			p.End = min(max(p.End, g.start(g.cell(p.Next))), p.Next)
		}
		ledger, _, err := s.writeWindow(rest, p)
		if err != nil {
			return err
		}
		s.accept(ledger)
		if p.IsLast {
			return nil
		}
		rest, err = p.Rest()
		if err != nil {
			return err
		}
	}
	return errTooMany
}

func (s *splitter) writeWindow(rest *cut.Rest, p *cut.Piece) (*model.Ledger, int64, error) {
	return s.write(&Piece{Number: s.pieces, Source: p.Source, Table: p.Table, From: s.sinceOrigin(max(rest.From, s.begin)), To: s.sinceOrigin(p.End)})
}

func (s *splitter) sinceOrigin(tick uint64) time.Duration {
	origin, _ := s.store.Span()
	return time.Duration(s.store.Defs.Clock.Nanoseconds(tick - min(origin, tick)))
}

// grid divides time into cells of one length, which need not be a whole number of ticks.
type grid struct {
	origin uint64
	length time.Duration
	clock  *model.Clock
}

func (g grid) cell(tick uint64) uint64 {
	return uint64(g.clock.Nanoseconds(tick-min(g.origin, tick)) / int64(g.length))
}

// start returns the first tick of a cell.
func (g grid) start(cell uint64) uint64 {
	high, offset := bits.Mul64(cell, uint64(g.length))
	if high > 0 || offset > math.MaxInt64 {
		return math.MaxUint64
	}
	ticks := g.clock.Ticks(time.Duration(offset))
	if g.clock.Nanoseconds(ticks) < int64(offset) {
		ticks = relate.Plus(ticks, 1)
	}
	return relate.Plus(g.origin, ticks)
}
