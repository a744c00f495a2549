package timeline

import (
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

var fileFlags = relate.Field(model.FileEnd, "flags")

// other takes an event that is an instant, unless it is part of a file operation or of a device's
// copy. One-sided accesses stay instants: thousands may be under way at once, each on a track.
func (s *slicer) other(b *model.Batch, e *model.Event, now int64) {
	s.Describe(&s.item, b, e, now)
	if !relate.TimedFileKinds.Has(e.Kind) && (!relate.AccessKinds.Has(e.Kind) || s.transfers.IsOneSided(e)) {
		s.painter.Paint(Instant, &s.item, 0)
		return
	}
	record := s.item
	record.Args = append(s.recordArgs[:0], record.Args...)
	s.recordArgs, s.ending = record.Args, record.Args[record.fields:]
	var begun []Arg
	if relate.BeginsOperation(e.Kind) && len(s.ending) > 0 {
		begun = slices.Clone(s.ending)
	}
	if s.transfers.Add(e, begun) {
		s.painter.Paint(Hidden, &record, 0)
	} else {
		s.painter.Paint(Instant, &record, 0)
	}
}

// paintTransfer waits for the end, since only that tells the bytes, and in OTF even the operation.
func (s *slicer) paintTransfer(t *relate.Transfer, begun []Arg) {
	start, end := s.Nanoseconds(t.Start), s.Nanoseconds(t.End)
	s.describeTransfer(t, begun)
	s.item.At, s.item.Time = t.At, start
	s.lanes.Visit(t.At)
	switch {
	case t.LacksEnd:
		s.item.Title.Name = s.Intern(s.Text(s.item.Title.Name) + " (unfinished)")
		s.painter.Paint(Instant, &s.item, 0)
		return
	case s.collectives[t.At].end > start:
		s.item.At = s.lanes.Reserve(t.At, start, end)
	default:
		s.item.At = s.lanes.Past(t.At, start, end)
	}
	s.painter.Paint(SliceBegin, &s.item, 0)
	s.endSlice(s.item.At, end)
}

// describeTransfer does not call a slice "write", which would double that call's time in every sum by name.
func (s *slicer) describeTransfer(t *relate.Transfer, begun []Arg) {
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
	for _, attributes := range [][]Arg{begun, s.ending} {
		for _, arg := range attributes {
			arg.Key = s.keyBeside(s.args, arg.Key)
			s.args = append(s.args, arg)
		}
	}
	s.item = Item{Title: Text{Name: s.Intern(title)}, Category: s.Intern(category), Args: s.args, IsRepeat: true}
}

// File returns the name of a transfer's file, or 0 if it has none.
func (n *Names) File(t *relate.Transfer) Name {
	if t.Handle != 0 {
		return n.Of(model.DefHandle, uint32(t.Handle))
	}
	return n.Of(model.DefFile, uint32(t.File))
}
