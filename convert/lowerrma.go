package convert

import (
	"slices"
	"sync"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// lowerRma converts between plain transfers and the operations on windows, whichever the sink takes.
func lowerRma(l *lowering) {
	switch takesPlain := l.takes(model.Transfer, model.TransferEnd); {
	case takesPlain && !l.takes(model.RmaPut):
		on := &l.table.On
		on[model.RmaPut], on[model.RmaGet], on[model.RmaAtomic] = flattenAccess, flattenAccess, flattenAccess
		on[model.RmaOpCompleteBlocking], on[model.RmaOpCompleteNonBlocking] = flattenCompletion, flattenCompletion
	case !takesPlain && l.takes(model.RmaPut, model.RmaGet, model.RmaOpCompleteBlocking, model.RmaOpCompleteNonBlocking):
		enrichTransfers(l)
	}
}

// tagOf folds a matching id, which may be an address, into a tag.
func tagOf(match uint64) uint32 { return uint32(match ^ match>>32) }

func flattenAccess(r *Record) error {
	e, rich := r.Event, r.Event.Rma()
	plain := model.TransferArgs{Window: rich.Window, Peer: rich.Peer, Tag: tagOf(rich.Match), Bytes: rich.Bytes}
	switch e.Kind {
	case model.RmaGet:
		plain.Direction = model.TransferGet
	case model.RmaAtomic:
		r.note(model.FieldLost, e.ReadAs(), "the output format has no atomic operations; written as a put")
	}
	e.Become(model.Transfer)
	*e.Transfer() = plain
	return nil
}

func flattenCompletion(r *Record) error {
	plain := model.TransferArgs{Window: r.Event.Rma().Window, Tag: tagOf(r.Event.Rma().Match)}
	r.Event.Become(model.TransferEnd)
	*r.Event.Transfer() = plain
	return nil
}

// richTransfers gives each plain transfer a matching id, and a completion of its own.
type richTransfers struct {
	defs   *model.Definitions
	ranks  func() *topology.Ranks
	active perLocation[unfinished[transferKey, uint64]]
}

type transferKey struct {
	window model.Ref[model.Window]
	tag    uint32
}

func enrichTransfers(l *lowering) {
	// The sink may still add communicators, but does so before the first event.
	ranks := sync.OnceValue(func() *topology.Ranks { return topology.NewRanks(topology.New(l.defs)) })
	t := richTransfers{l.defs, ranks, newPerLocation[unfinished[transferKey, uint64]](l.defs)}
	l.table.On[model.Transfer], l.table.On[model.TransferEnd] = t.access, t.complete
	l.whyDropped[model.TransferEnd] = "it completes no transfer of its own location"
}

func (t richTransfers) access(r *Record) error {
	e, plain, active := r.Event, *r.Event.Transfer(), t.active.at(r.Event.Location)
	if plain.Initiator != 0 && plain.Initiator != e.Location {
		r.note(model.FieldLost, e.ReadAs(), "another location started it; written for the one that recorded it")
	}
	kind, match := model.RmaPut, active.number()
	if plain.Direction == model.TransferGet {
		kind = model.RmaGet
	}
	rank := t.ranks().Rank(t.defs.Windows.At(plain.Window).Comm, e.Location, plain.Peer)
	e.Become(kind)
	*e.Rma() = model.RmaArgs{Window: plain.Window, Peer: plain.Peer, Rank: rank, Bytes: plain.Bytes, Match: match}
	if plain.Direction == model.TransferPutRemoteEnd {
		r.note(model.FieldLost, model.Transfer, "its end is recorded at the target; completed at once instead")
		r.Schedule(t.completion(e, plain.Window, match))
	} else {
		active.add(transferKey{plain.Window, plain.Tag}, match)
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
func (t richTransfers) complete(r *Record) error {
	e, plain := r.Event, *r.Event.Transfer()
	if plain.Peer != 0 && plain.Peer != e.Location {
		return nil
	}
	var room [8]uint64
	matches, active, key := room[:0], t.active.at(e.Location), transferKey{plain.Window, plain.Tag}
	for match, found := active.take(key); found; match, found = active.take(key) {
		matches = append(matches, match)
	}
	if len(matches) == 0 {
		return nil
	}
	for _, match := range slices.Backward(matches[1:]) {
		r.Insert(t.completion(e, plain.Window, match))
	}
	latest := t.completion(e, plain.Window, matches[0])
	e.Become(latest.Kind)
	*e.Rma() = *latest.Rma()
	return nil
}
