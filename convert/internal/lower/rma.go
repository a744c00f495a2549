package lower

import (
	"slices"
	"sync"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var (
	noAtomics      = model.Cause{Code: "rma-atomic", Fields: "atomic received", Reason: "the output format has no atomic operations; written as a put"}
	noTransfer     = model.Cause{Code: "rma-end-unused", Reason: "it completes no transfer of its own location"}
	otherInitiator = model.Cause{Code: "rma-initiator", Fields: "initiator", Reason: "another location started it; written for the one that recorded it"}
	remoteEnd      = model.Cause{Code: "rma-remote-end", Fields: "direction", Reason: "its end is recorded at the target; completed at once instead"}
)

// oneSided converts between transfers and the operations on windows, whichever the sink takes.
func oneSided(l *lowering) {
	switch takesTransfers := l.takes(model.Transfer, model.TransferEnd); {
	case takesTransfers && !l.takes(model.RmaPut):
		on := l.on
		on[model.RmaPut], on[model.RmaGet], on[model.RmaAtomic] = flattenAccess, flattenAccess, flattenAccess
		on[model.RmaOpCompleteBlocking], on[model.RmaOpCompleteNonBlocking] = flattenCompletion, flattenCompletion
	case !takesTransfers && l.takes(model.RmaPut, model.RmaGet, model.RmaOpCompleteBlocking, model.RmaOpCompleteNonBlocking):
		enrichTransfers(l)
	}
}

// tagOf folds a matching id, which may be an address, into a tag.
func tagOf(match uint64) uint32 { return uint32(match ^ match>>32) }

func flattenAccess(r *flow.Record) error {
	e, rma := r.Event, r.Event.Rma()
	transfer := model.TransferArgs{Window: rma.Window, Peer: rma.Peer, Tag: tagOf(rma.Match), Bytes: rma.Bytes}
	switch e.Kind {
	case model.RmaGet:
		transfer.Direction = model.TransferGet
	case model.RmaAtomic:
		r.Note(model.FieldLost, e.ReadAs(), noAtomics)
	}
	e.Become(model.Transfer)
	*e.Transfer() = transfer
	return nil
}

func flattenCompletion(r *flow.Record) error {
	transfer := model.TransferArgs{Window: r.Event.Rma().Window, Tag: tagOf(r.Event.Rma().Match)}
	r.Event.Become(model.TransferEnd)
	*r.Event.Transfer() = transfer
	return nil
}

// richTransfers gives each transfer a matching id, and a completion of its own.
type richTransfers struct {
	*lowering
	ranks   func() *topology.Ranks
	matches counters
}

func enrichTransfers(l *lowering) {
	// The sink may still add communicators, but does so before the first event.
	ranks := sync.OnceValue(func() *topology.Ranks { return topology.NewRanks(topology.New(l.defs)) })
	t := richTransfers{l, ranks, l.newCounters()}
	l.on[model.Transfer], l.on[model.TransferEnd] = t.access, t.complete
	l.WhyDropped[model.TransferEnd] = noTransfer
}

func (t richTransfers) access(r *flow.Record) error {
	e, transfer := r.Event, *r.Event.Transfer()
	if transfer.Initiator != 0 && transfer.Initiator != e.Location {
		r.Note(model.FieldLost, e.ReadAs(), otherInitiator)
	}
	kind, match := model.RmaPut, t.matches.next(e.Location)
	if transfer.Direction == model.TransferGet {
		kind = model.RmaGet
	}
	rank := t.ranks().Rank(t.defs.Windows.At(transfer.Window).Comm, e.Location, transfer.Peer)
	if transfer.Direction != model.TransferPutRemoteEnd {
		t.begin(r, begun{number: match})
	}
	e.Become(kind)
	*e.Rma() = model.RmaArgs{Window: transfer.Window, Peer: transfer.Peer, Rank: rank, Bytes: transfer.Bytes, Match: match}
	if transfer.Direction == model.TransferPutRemoteEnd {
		r.Note(model.FieldLost, model.Transfer, remoteEnd)
		r.Schedule(t.completion(e, transfer.Window, match))
	}
	return nil
}

// completion follows Score-P, for which a device's copies block its stream.
func (t richTransfers) completion(at *model.Event, window model.Ref[model.Window], match uint64) model.Event {
	e := model.Event{Kind: model.RmaOpCompleteNonBlocking, Location: at.Location, Time: at.Time}
	if t.defs.Locations.At(at.Location).Type == model.LocationAccelerator {
		e.Kind = model.RmaOpCompleteBlocking
	}
	*e.Rma() = model.RmaArgs{Window: window, Match: match}
	return e
}

// complete ends all transfers with the window and tag of a TransferEnd, the oldest first.
func (t richTransfers) complete(r *flow.Record) error {
	e, transfer := r.Event, *r.Event.Transfer()
	if transfer.Peer != 0 && transfer.Peer != e.Location {
		return nil
	}
	var room [8]uint64
	matches, open, key := room[:0], &flow.State[stream](r).open, relate.OperationKey(t.topology, e)
	for b := open.Own(key, e.Location); b != nil; b = open.Own(key, e.Location) {
		matches = append(matches, open.Remove(b).number)
	}
	if len(matches) == 0 {
		return nil
	}
	for _, match := range slices.Backward(matches[1:]) {
		r.Insert(t.completion(e, transfer.Window, match))
	}
	latest := t.completion(e, transfer.Window, matches[0])
	e.Become(latest.Kind)
	*e.Rma() = *latest.Rma()
	return nil
}
