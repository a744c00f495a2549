package relate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

type kinds = []model.Kind

// Family lists the kinds that begin, accompany and end one thing.
type Family struct {
	Starts, During, Ends kinds
	// Afterwards may follow the end, or stand in for it.
	Afterwards kinds
	// key names the fields that tell one from another. "a|b" is a where a kind has it, else b.
	key string
	// Local says that it ends where it began. Otherwise any thread of the process may end it.
	Local bool
	// handedOver says that a sink needs its begin and its end in one stream, even if another thread ends it.
	handedOver bool
	// global says that any location of the trace may end it.
	global bool
	// Repeats says that a second start under the same key adds to the first instead of replacing it.
	Repeats bool
	// Anchored kinds stay even if the rest goes.
	Anchored kinds
	// Lingers says of a state that a cut leaves it open, since no event could truthfully end it.
	Lingers bool
}

// operations are what a cut keeps whole or not at all.
var operations = []Family{
	{
		Starts: kinds{model.Isend, model.IrecvRequest, model.CollectiveRequest}, During: kinds{model.RequestTest},
		Ends: kinds{model.IsendComplete, model.Irecv, model.RequestCancelled, model.CollectiveComplete}, key: "request",
		handedOver: true,
	},
	{Starts: kinds{model.CollectiveBegin}, Ends: kinds{model.CollectiveEnd}, key: "request", Local: true},
	{Starts: kinds{model.RmaCollectiveBegin}, Ends: kinds{model.RmaCollectiveEnd}, Local: true},
	{
		Starts: kinds{model.RmaPut, model.RmaGet, model.RmaAtomic}, During: kinds{model.RmaOpTest},
		Ends:       kinds{model.RmaOpCompleteBlocking, model.RmaOpCompleteNonBlocking},
		Afterwards: kinds{model.RmaOpCompleteRemote}, key: "window match", Repeats: true,
	},
	{Starts: kinds{model.Transfer}, Ends: kinds{model.TransferEnd}, key: "window tag", Repeats: true},
	{
		Starts: kinds{model.IoOperationBegin}, During: kinds{model.IoOperationTest, model.IoOperationIssued},
		Ends: kinds{model.IoOperationComplete, model.IoOperationCancelled}, key: "handle match", handedOver: true,
	},
	{Starts: kinds{model.FileBegin}, Ends: kinds{model.FileEnd}, key: "match", Local: true},
	{Starts: kinds{model.ThreadCreate}, Ends: kinds{model.ThreadBegin}, key: "comm sequence", Anchored: kinds{model.ThreadBegin}},
	{Starts: kinds{model.ThreadEnd}, Ends: kinds{model.ThreadWait}, key: "comm sequence", Anchored: kinds{model.ThreadEnd}},
	{Starts: kinds{model.ArrowTail}, Ends: kinds{model.ArrowHead}, key: "link", global: true},
}

// calls are the states that nest with one another.
var calls = []Family{
	{Starts: kinds{model.Enter}, Ends: kinds{model.Leave}, key: "region"},
	{Starts: kinds{model.ContextEnter}, Ends: kinds{model.ContextLeave}, key: "context"},
}

// states last a while: a window of time reopens them at its start and closes them at its end.
var states = []Family{
	{Starts: kinds{model.ProgramBegin}, Ends: kinds{model.ProgramEnd}},
	{Starts: kinds{model.ThreadBegin}, Ends: kinds{model.ThreadEnd}, Local: true},
	{Starts: kinds{model.ThreadFork}, Ends: kinds{model.ThreadJoin}, key: "paradigm", Local: true, Repeats: true},
	{Starts: kinds{model.OmpFork}, Ends: kinds{model.OmpJoin}, Local: true, Repeats: true},
	{Starts: kinds{model.ThreadTeamBegin}, Ends: kinds{model.ThreadTeamEnd}, key: "comm", Local: true, Repeats: true},
	{Starts: kinds{model.ThreadAcquireLock}, Ends: kinds{model.ThreadReleaseLock}, key: "paradigm lock", Repeats: true},
	{Starts: kinds{model.OmpAcquireLock}, Ends: kinds{model.OmpReleaseLock}, key: "lock", Repeats: true},
	{Starts: kinds{model.CommCreate}, Ends: kinds{model.CommDestroy}, key: "comm"},
	{Starts: kinds{model.RmaWinCreate}, Ends: kinds{model.RmaWinDestroy}, key: "window"},
	{Starts: kinds{model.RmaRequestLock, model.RmaAcquireLock}, Ends: kinds{model.RmaReleaseLock}, key: "window peer lock"},
	{Starts: kinds{model.IoCreateHandle, model.IoDuplicateHandle}, Ends: kinds{model.IoDestroyHandle}, key: "new_handle|handle"},
	{Starts: kinds{model.IoAcquireLock}, Ends: kinds{model.IoReleaseLock}, key: "handle"},
	{Starts: kinds{model.DetachedEnter}, Ends: kinds{model.DetachedLeave}, key: "link", Repeats: true},
	{Starts: kinds{model.ThreadTaskCreate}, Ends: kinds{model.ThreadTaskComplete}, key: "comm creator generation", Lingers: true},
	{Starts: kinds{model.OmpTaskCreate}, Ends: kinds{model.OmpTaskComplete}, key: "task", Lingers: true},
	{Starts: kinds{model.ThreadTaskSwitch}, Ends: kinds{model.ThreadTaskComplete, model.ThreadTeamEnd}, Local: true, Lingers: true},
	{Starts: kinds{model.OmpTaskSwitch}, Ends: kinds{model.OmpTaskComplete, model.OmpJoin}, Local: true, Lingers: true},
	{Starts: kinds{model.Measurement}, Local: true, Lingers: true}, // ended by the one that switches on
}

// Step is the part that a kind plays in its family.
type Step uint8

// The steps, named after the lists of a [Family].
const (
	Starts Step = iota
	During
	Ends
	Afterwards
)

// Part is what one kind does in a family.
type Part struct {
	*Family
	Step       Step
	IsAnchored bool
	fields     []*model.Field // of the key
}

var operationParts, stateParts = partsIn(operations), partsIn(states)

func partsIn(families []Family) (parts [256][]Part) {
	for i := range families {
		f := &families[i]
		for step, members := range []kinds{Starts: f.Starts, During: f.During, Ends: f.Ends, Afterwards: f.Afterwards} {
			for _, k := range members {
				p := Part{Family: f, Step: Step(step), IsAnchored: slices.Contains(f.Anchored, k)}
				for names := range strings.FieldsSeq(f.key) {
					p.fields = append(p.fields, Field(k, strings.Split(names, "|")...))
				}
				parts[k] = append(parts[k], p)
			}
		}
	}
	return parts
}

// OperationPart returns the part that the kind plays in an operation, such as a request, or nil.
func OperationPart(k model.Kind) *Part {
	if operationParts[k] == nil {
		return nil
	}
	return &operationParts[k][0]
}

// BeginsOperation reports whether events of the kind begin an operation, which a later event ends.
func BeginsOperation(k model.Kind) bool {
	return operationParts[k] != nil && operationParts[k][0].Step == Starts
}

// StateParts returns the parts that the kind plays in states other than calls, such as a held lock.
func StateParts(k model.Kind) []Part { return stateParts[k] }

// Key tells apart the operations or states that are open at one time.
type Key struct {
	Family *Family
	fields [3]uint64
	owner  uint64 // a location; as wide as the fields, so that the key hashes in one piece
}

// Key returns the key of what an event is part of.
func (p *Part) Key(t *topology.Topology, e *model.Event) Key {
	at := e.Location
	if e.Kind == model.TransferEnd { // it may be recorded at the target
		at = cmp.Or(e.Transfer().Peer, at)
	}
	k := Key{Family: p.Family}
	switch {
	case p.Local:
		k.owner = uint64(at)
	case !p.global:
		k.owner = uint64(t.Main(at))
	}
	for i, field := range p.fields {
		k.fields[i] = field.Get(e).Bits
	}
	return k
}

// OperationKey is [Part.Key] for an event whose kind is part of an operation.
func OperationKey(t *topology.Topology, e *model.Event) Key {
	return operationParts[e.Kind][0].Key(t, e)
}

// Whole returns the set together with the kinds that would be left as halves without it.
// Non-blocking messages are not among those, because they can do without their requests.
func Whole(set model.KindSet) model.KindSet {
	families := slices.Concat(calls, states, operations, []Family{{
		Starts: kinds{model.Send, model.Isend}, Ends: kinds{model.Recv, model.Irecv},
	}})
	for before := (model.KindSet{}); set != before; {
		before = set
		for _, f := range families {
			for _, k := range slices.Concat(f.Starts, f.Ends) {
				if set.Has(k) && !f.Lingers {
					set = set.With(f.dependents(k)...)
				}
			}
		}
	}
	return set
}

// dependents returns the members of the family that go when the kind gone does.
func (f *Family) dependents(gone model.Kind) kinds {
	isMessage := func(k model.Kind) bool { return IsSend(k) || IsRecv(k) }
	return slices.DeleteFunc(slices.Concat(f.Starts, f.During, f.Ends, f.Afterwards), func(k model.Kind) bool {
		return k.Class() != gone.Class() || slices.Contains(f.Anchored, k) || isMessage(k) && !isMessage(gone)
	})
}
