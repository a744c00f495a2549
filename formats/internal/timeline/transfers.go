package timeline

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

var fileFlags = relate.Field(model.FileEnd, "flags")

// placedTransfer is a transfer that has ended. Only its end tells the bytes, and in OTF even the operation.
type placedTransfer struct {
	relate.Transfer
	begin *model.Batch // has its first event, if that has attributes
	track int32
}

// transferRecord is a record that a slice stands for, with the transfers that it ends.
type transferRecord []placedTransfer

// followTransfers takes an event that is an instant, unless it is part of a file operation or of a device's
// copy. One-sided accesses stay instants: thousands may be under way at once, each on a track.
func (d *decider) followTransfers(index int, now int64) slab.Mark {
	b, e := &d.run.Batch, &d.run.Events[index]
	if d.isPlain || !relate.TimedFileKinds.Has(e.Kind) && (!relate.AccessKinds.Has(e.Kind) || d.transfers.IsOneSided(e)) {
		return ownTrack
	}
	var begin *model.Batch
	if relate.BeginsOperation(e.Kind) && len(b.Attrs(e)) > 0 {
		begin = new(model.Batch)
		begin.Append(b, e)
	}
	d.now, d.at, d.ended = now, e.Location, nil
	if !d.transfers.Add(e, begin) {
		return ownTrack
	}
	d.run.Attach(index, d.ended)
	return transferPart
}

func (d *decider) placeTransfer(t *relate.Transfer, begin *model.Batch) {
	placed := placedTransfer{Transfer: *t, begin: begin}
	if !t.LacksEnd {
		if d.Defs.Windows.Len()+d.Defs.Handles.Len() == 0 { // another location may then be in another lane
			placed.At = d.at
		}
		placed.track = d.lanes[placed.At].past(d.Nanoseconds(t.Start), d.Nanoseconds(t.End), d.now)
	}
	d.ended = append(d.ended, placed)
}

func (s *slicer) showTransfers(b *model.Batch, e *model.Event, ended transferRecord) {
	var record Item
	s.Describe(&record, b, e, s.Now)
	record.Args = slices.Clone(record.Args)
	for i := range ended {
		s.paintTransfer(&ended[i], record.Args[record.fields:])
	}
	s.painter.Paint(Hidden, &record, 0)
}

// endTransfers shows those that have not ended, in the order of their begins.
func (s *slicer) endTransfers() {
	var open []placedTransfer
	for _, d := range s.deciders {
		d.ended = nil
		d.transfers.Finish()
		open = append(open, d.ended...)
	}
	slices.SortStableFunc(open, func(a, b placedTransfer) int { return cmp.Compare(a.Start, b.Start) })
	for i := range open {
		s.paintTransfer(&open[i], nil)
		s.Spill()
	}
}

func (s *slicer) paintTransfer(t *placedTransfer, ending []Arg) {
	var begun []Arg
	if t.begin != nil {
		s.Describe(&s.item, t.begin, &t.begin.Events[0], 0)
		begun = slices.Clone(s.item.Args[s.item.fields:])
	}
	s.describeTransfer(&t.Transfer, begun, ending)
	s.item.At, s.item.Time = t.At, s.Nanoseconds(t.Start)
	if t.At == 0 {
		s.declareWholeTrace()
	}
	if t.LacksEnd {
		s.item.Title.Name = s.Intern(s.Text(s.item.Title.Name) + " (unfinished)")
		s.painter.Paint(Instant, &s.item, 0)
		return
	}
	s.item.At = s.track(place{of: t.At, index: t.track})
	s.painter.Paint(SliceBegin, &s.item, 0)
	s.endSlice(s.item.At, s.Nanoseconds(t.End))
}

// describeTransfer does not call a slice "write", which would double that call's time in every sum by name.
func (s *slicer) describeTransfer(t *relate.Transfer, begun, ending []Arg) {
	s.args = s.args[:0]
	title, category := "copy "+t.Operation, model.RmaPut.Class()
	if t.Class == relate.FileIO {
		title, category = "file "+t.Operation, model.FileEnd.Class()
	}
	s.addName(nameFile, s.File(t))
	s.addName(namePeer, s.Of(model.DefLocation, uint32(t.Peer)))
	s.addNumber(nameBytes, Uint(t.Bytes))
	if t.Requested != t.Bytes && t.Requested != model.UnknownBytes {
		s.addNumber(nameRequested, Uint(t.Requested))
	}
	if t.Flags != 0 {
		s.addLiteral(nameFlags, fileFlags.Label(uint64(t.Flags)))
	}
	for _, attributes := range [][]Arg{begun, ending} {
		for _, arg := range attributes {
			arg.Key = s.keyBeside(s.args, arg.Key)
			s.args = append(s.args, arg)
		}
	}
	s.item = Item{Title: Text{Name: s.Intern(title)}, Category: s.Intern(category), Args: s.args, IsRepeat: true}
}

// File returns the name of a transfer's file, or 0 if it has none.
func (t *Trace) File(transfer *relate.Transfer) Name {
	if transfer.Handle != 0 {
		return t.Of(model.DefHandle, uint32(transfer.Handle))
	}
	return t.Of(model.DefFile, uint32(transfer.File))
}
