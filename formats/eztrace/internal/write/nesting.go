package write

import (
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// nesting shows the converter calls that nest, which are all that it knows. The encoder does not
// ask the pipeline for those, since the extension records are to keep the calls as recorded.
// It is the [relate.Editor] of the events that are being translated.
type nesting struct {
	*translator
	mender    *relate.Mender
	isRemoved bool          // the event at hand is not for the converter
	appended  []model.Event // to follow it
	own       []int32       // scratch space
}

func newNesting(ctx context.Context, t *translator) (*nesting, error) {
	source := spooled{t.encoder}
	pass := relate.NewFirstPass(ctx, source, 1)
	mender, err := relate.NewMending(t.defs, pass, model.CallsOneStack, true, false).Stream(source.Streams()[0].Locations)
	return &nesting{translator: t, mender: mender}, err
}

func (n *nesting) write(b *model.Batch) error {
	for events := b.Events; len(events) > 0; {
		sound := n.mender.Skim(events)
		n.writeSound(b, events[:sound])
		if sound == len(events) {
			break
		}
		if err := n.mend(b, &events[sound]); err != nil {
			return err
		}
		events = events[sound+1:]
	}
	return n.failure
}

// writeSound writes the translator's own among events that need no mending.
func (n *nesting) writeSound(b *model.Batch, events []model.Event) {
	// They are picked without a branch, since a processor cannot foresee whose event is next.
	n.own = slices.Grow(n.own[:0], len(events))
	own, count := n.own[:len(events)], 0
	for i := range events {
		own[count] = int32(i)
		if n.threads[events[i].Location] != nil {
			count++
		}
	}
	before := n.serial
	for _, i := range own[:count] {
		n.serial = before + uint64(i) + 1
		n.threads[events[i].Location].write(b, &events[i], false)
	}
	n.serial = before + uint64(len(events))
}

func (n *nesting) mend(b *model.Batch, e *model.Event) error {
	n.isRemoved, n.appended = false, n.appended[:0]
	mended := *e // the mender may rename a leave
	if err := n.mender.Take(&mended, n); err != nil {
		return err
	}
	n.serial++
	if k := n.threads[e.Location]; k != nil {
		k.write(b, e, n.isRemoved)
	}
	for _, added := range n.appended {
		n.Insert(added)
	}
	return nil
}

// isCall leaves out the switches of tasks that the mender adds, which the converter does not know.
func isCall(kind model.Kind) bool { return kind == model.Enter || kind == model.Leave }

func (n *nesting) Insert(e model.Event) {
	if isCall(e.Kind) && e.Location != 0 && n.threads[e.Location] != nil {
		n.threads[e.Location].showCall(&e)
	}
}

func (n *nesting) Append(e model.Event) { n.appended = append(n.appended, e) }

func (n *nesting) Remove(model.Effect, model.Cause) { n.isRemoved = true }

func (n *nesting) Note(_ model.Effect, kind model.Kind, _ model.Cause) {
	isFirst := n.threads[0] != nil // all translators mend all calls
	if isCall(kind) && isFirst {
		n.ledger.Add(model.Rewritten, kind, callMended)
	}
}

// spooled is the events that the encoder was given, as a source.
type spooled struct{ encoder *encoder }

func (s spooled) Definitions() *model.Definitions { return s.encoder.defs }

func (s spooled) Streams() []model.Stream { return topology.OneStream(s.encoder.defs) }

func (s spooled) Open(int, model.ReadOptions) (model.Reader, error) {
	return s.encoder.events.Reader(0), nil
}

func (spooled) Findings() *model.Ledger { return new(model.Ledger) }

func (spooled) Close() error { return nil }
