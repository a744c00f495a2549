// Package read decodes Chrome trace events.
//
// The first run of the parser over a file outlines it, since what an event means may be
// said only at the file's end: the base of its time, and whether its track is a thread or a stream.
package read

import (
	"context"
	"math"
	"time"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// Name is the name of the format.
const Name = "chrome"

// outline is what the first run learns of a file. Later runs only read it.
type outline struct {
	producer  producer
	isShallow bool // see model.Input
	isDamaged bool
	tracks    map[trackKey]*track
	order     []*track // as first met
	processes map[string]*process

	attributes, textAttributes map[string]*column
	counters                   map[counterKey]*column
	comms                      map[commKey]*comm
	textBytes                  int

	// Times are in nanoseconds. The offset makes ticks of them.
	base, earliest int64
	offset         uint64

	rank          int
	hasRank       bool
	host          string
	world         distributedInfo
	nccl          ncclOutline
	hasOperations bool
	ours          ownOutline
}

// Open fits [model.Format.Open].
func Open(ctx context.Context, in model.Input) (model.Source, error) {
	outlines := make([]*outline, len(in.Parts))
	decoder := &kit.Decoder{Format: Name, Resolution: 1e9}
	decoder.Parse = func(f *kit.File) error {
		if f.IsFirstPass() {
			outlines[f.Index] = &outline{
				isShallow: in.Shallow,
				tracks:    map[trackKey]*track{}, processes: map[string]*process{}, attributes: map[string]*column{},
				textAttributes: map[string]*column{}, counters: map[counterKey]*column{}, comms: map[commKey]*comm{},
				earliest: math.MaxInt64, offset: 1 << 63, // until the base is known, any time must keep its order
			}
		}
		return newParser(f, outlines[f.Index]).run()
	}
	decoder.Finish = func(defs *model.Definitions, findings *model.Ledger) error {
		defs.Header.Creator = string(outlines[0].producer)
		decoder.InnerFirst = outlines[0].producer.writesInnerFirst()
		setClock(&defs.Clock, outlines)
		setTypes(defs, outlines)
		warnOfRepeatedRanks(findings, in.Parts, outlines)
		return nil
	}
	return decoder.Open(ctx, in)
}

// A trace that starts within these years is taken to count from 1970.
const firstYear, lastYear = 2001, 2200

// setClock adds each file's base to its times, and moves all so far that none is negative.
func setClock(clock *model.Clock, outlines []*outline) {
	var shift uint64
	var base int64
	for _, s := range outlines {
		base = max(base, s.base)
	}
	for _, s := range outlines {
		// PyTorch writes the base last, and changes it only every three months.
		if s.isDamaged && s.base == 0 && s.producer == pytorch {
			s.base = base
		}
		if s.earliest < -s.base {
			shift = max(shift, uint64(-(s.earliest + s.base)))
		}
	}
	start := uint64(math.MaxUint64)
	for _, s := range outlines {
		s.offset = uint64(s.base) + shift
		start = min(start, s.ticks(s.earliest))
	}
	date := time.Unix(0, int64(min(start, math.MaxInt64))).UTC()
	if date.Year() >= firstYear && date.Year() <= lastYear {
		clock.Start, clock.Wall = start, date
	}
}

// ticks saturates, so that a wild time keeps its place in the order.
func (s *outline) ticks(ns int64) uint64 {
	ticks := uint64(ns) + s.offset
	if ns > 0 && ticks < s.offset {
		return math.MaxUint64
	}
	return ticks
}

// setTypes gives each attribute and counter the type that holds its values in all files.
func setTypes(defs *model.Definitions, outlines []*outline) {
	attributes, counters := map[string]model.Type{}, map[string]model.Type{}
	each := func(visit func(types map[string]model.Type, c *column)) {
		for _, s := range outlines {
			for _, c := range s.attributes {
				visit(attributes, c)
			}
			for _, c := range s.counters {
				visit(counters, c)
			}
		}
	}
	each(func(types map[string]model.Type, c *column) { types[c.name] = wider(types[c.name], c.kind) })
	each(func(types map[string]model.Type, c *column) { c.kind = types[c.name] })
	for _, attribute := range defs.Attributes.All() {
		name := defs.Text(attribute.Name)
		if attribute.Type != model.TypeRef {
			attribute.Type = attributes[name]
		} else if attributes[name] != model.TypeNone { // OTF2's readers want one type for a name
			attribute.Name = defs.Intern(name + " (text)")
		}
	}
	for _, counter := range defs.Counters.All() {
		counter.Type = counters[defs.Text(counter.Name)]
	}
}

func warnOfRepeatedRanks(findings *model.Ledger, parts []model.Part, outlines []*outline) {
	seen := map[int]bool{}
	for i, s := range outlines {
		if s.hasRank && seen[s.rank] {
			fault.Warn(findings, repeatedRank, 1, parts[i].Path)
		}
		seen[s.rank] = seen[s.rank] || s.hasRank
	}
}
