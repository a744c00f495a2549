package write

import (
	"cmp"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/extension"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// encoder is what the deciders and writers of one file share.
type encoder struct {
	file   *slab.Writer
	header *header

	// movesToRanks says that a rank has become several CPUs. A copy leaves its records where they are.
	movesToRanks bool
	origin       uint64
	owesRange    bool // the first event is not written, so only a range keeps the origin
	// These are indexed by reference.
	stacks   []stack
	cpuParts []wire.Snippet
	parts    []stateParts

	writers   []*writer
	openIo    relate.Pending[relate.Key, int32] // for Settle: the direction of each operation, or 0 if it was dropped
	substance convention.Substance              // changes only in a slab's turn
}

func (c *encoder) prepare(h *header) {
	c.header = h
	c.movesToRanks = !h.isCopy && len(h.topology.Processes) < h.cpuCount
	c.prepareCalls()
}

// Start completes the header.
func (c *encoder) Start(first *model.Event) {
	h := c.header
	earliest := h.defs.Clock.Start
	if first != nil {
		earliest, c.owesRange = first.Time, isBegin(first.Kind)
	}
	if !h.isCopy {
		c.origin = h.defs.Clock.Origin(earliest)
	}
	h.insertTimeOffset(c.origin)
	if h.isExtended {
		h.writeRange(c.origin)
	}
}

func (c *encoder) NewDecider() func(*slab.Run) error { return (&decider{encoder: c}).decide }

func (c *encoder) NewSpeller(s *slab.Slab) slab.Speller { return c.newWriter(s) }

func (c *encoder) newWriter(s *slab.Slab) *writer {
	w := &writer{output: output{settings: c.header.settings, Slab: s}, encoder: c}
	w.speller = c.header.speller.Fork(w.lose)
	c.writers = append(c.writers, w)
	return w
}

// end applies the decoder's rules for a whole file.
func (c *encoder) end() error {
	w, latest := c.newWriter(&c.file.Edge), c.file.Latest
	if c.owesRange {
		w.putExtension(w.event(wire.CodeComment, 0, latest), extension.AppendRange(nil, 0, latest-c.origin))
	}
	for _, each := range c.writers {
		c.substance.HasCalls = c.substance.HasCalls || each.hasCalls
		c.substance.HasEvents = c.substance.HasEvents || each.hasCalls || each.hasEvents
	}
	c.substance.HasSymbols = c.header.hasSymbols
	size := c.file.Size + int64(len(w.Out))
	if err := cmp.Or(convention.CheckCPUs(int64(c.header.cpuCount), size), c.substance.Check()); err != nil {
		w.refuse(err)
	}
	if c.header.members > convention.MaxMembers(size) {
		w.refuse(convention.TooManyMembers(size))
	}
	return c.file.Flush()
}
