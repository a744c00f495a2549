package write

import (
	"context"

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
		for i := range events[:sound] {
			n.trackOf(&events[i]).write(b, &events[i], false)
		}
		if sound == len(events) {
			break
		}
		if err := n.mend(b, &events[sound]); err != nil {
			return err
		}
		events = events[sound+1:]
	}
	return n.writeError(b)
}

func (n *nesting) mend(b *model.Batch, e *model.Event) error {
	n.isRemoved, n.appended = false, n.appended[:0]
	mended := *e // the mender may rename a leave
	if err := n.mender.Take(&mended, n); err != nil {
		return err
	}
	n.trackOf(e).write(b, e, n.isRemoved)
	for _, added := range n.appended {
		n.Insert(added)
	}
	return nil
}

// writeError returns the first error of a file that the batch went to.
func (n *nesting) writeError(b *model.Batch) error {
	for i := range b.Events {
		if err := n.trackOf(&b.Events[i]).file.Err(); err != nil {
			return err
		}
	}
	return nil
}

// isCall leaves out the switches of tasks that the mender adds, which the converter does not know.
func isCall(kind model.Kind) bool { return kind == model.Enter || kind == model.Leave }

func (n *nesting) Insert(e model.Event) {
	if isCall(e.Kind) && e.Location != 0 {
		n.trackOf(&e).showCall(&e)
	}
}

func (n *nesting) Append(e model.Event) { n.appended = append(n.appended, e) }

func (n *nesting) Remove(model.Effect, model.Cause) { n.isRemoved = true }

func (n *nesting) Note(_ model.Effect, kind model.Kind, _ model.Cause) {
	if isCall(kind) {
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
