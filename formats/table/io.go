package table

import (
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

type fileOperations struct {
	*encoder
	siteOf    func(timeline.Loc) site
	transfers *relate.Transfers[fileBegin]
	// The event at hand.
	batch *model.Batch
	event *model.Event

	// The row at hand.
	row   relate.Transfer
	begun fileBegin
}

type fileBegin struct {
	site       site
	attributes []timeline.Arg
}

func (t *fileOperations) declare() []column {
	r := &t.row
	return slices.Concat(
		t.place(&r.At),
		[]column{
			orNull("file", textColumn, func() model.Value { return text(t.File(r)) }),
			always("operation", textColumn, func() model.Value { return t.word(r.Operation) }),
			orNull("start_ns", timeColumn, func() model.Value { return unless(r.LacksBegin, timeline.Int(t.Nanoseconds(r.Start))) }),
			orNull("end_ns", timeColumn, func() model.Value { return unless(r.LacksEnd, timeline.Int(t.Nanoseconds(r.End))) }),
			orNull("bytes", intColumn, func() model.Value { return unless(r.LacksEnd, t.signed(model.IoOperationComplete, r.Bytes)) }),
			orNull("requested_bytes", intColumn, t.requested),
			always("failed", smallColumn, func() model.Value { return timeline.Int(int64(r.Flags & model.FileIsFailed)) }),
			orNull("library", textColumn, func() model.Value { return text(t.Of(model.DefIoParadigm, uint32(r.Library))) }),
		},
		t.names("", &r.At, &r.At), t.siteColumns(&t.begun.site),
		[]column{t.attributes("", &t.begun.attributes)},
	)
}

func unless(isNull bool, v model.Value) model.Value {
	if isNull {
		return null
	}
	return v
}

func (t *fileOperations) requested() model.Value {
	if t.row.Requested == model.UnknownBytes {
		return null
	}
	return t.signed(model.IoOperationBegin, t.row.Requested)
}

func (t *fileOperations) begin() {
	t.siteOf = t.followCalls()
	t.transfers = relate.NewTransfers(t.Defs, t.Topology, t.add)
}

func (t *fileOperations) take(b *model.Batch, e *model.Event, _ int64) {
	t.batch, t.event = b, e
	begun := fileBegin{site: t.siteOf(e.Location)}
	if relate.BeginsOperation(e.Kind) {
		begun.attributes = t.withAttributes(nil, b, e)
	}
	t.transfers.Add(e, begun)
}

func (t *fileOperations) add(transfer *relate.Transfer, begun fileBegin) {
	if !transfer.LacksEnd {
		begun.attributes = t.withAttributes(begun.attributes, t.batch, t.event)
	}
	t.row, t.begun = *transfer, begun
	t.addRow()
}

func (t *fileOperations) end() { t.transfers.Finish() }
