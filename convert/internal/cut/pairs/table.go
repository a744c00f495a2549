// Package pairs knows which events belong together, and works out what a cut has to do so that
// it leaves no half of anything. A first pass feeds [Ties] and [Scopes], which write [Marks] for
// the pass that copies.
package pairs

import (
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

type kinds = []model.Kind

// family lists the kinds that begin, accompany and end one thing.
type family struct {
	starts, during, ends kinds
	// afterwards may follow the end, or stand in for it.
	afterwards kinds
	// key names the fields that tell one from another. "a|b" is a where a kind has it, else b.
	key string
	// local says that it ends where it began. Otherwise any thread of the process may end it.
	local bool
	// repeats says that a second start under the same key adds to the first instead of replacing it.
	repeats bool
	// anchored kinds stay even if the rest goes.
	anchored kinds
	// lingers says of a scope that a cut leaves it open, since no event could truthfully end it.
	lingers bool
}

// operations are kept whole or not at all.
var operations = []family{
	{
		starts: kinds{model.Isend, model.IrecvRequest, model.CollectiveRequest}, during: kinds{model.RequestTest},
		ends: kinds{model.IsendComplete, model.Irecv, model.RequestCancelled, model.CollectiveComplete}, key: "request",
	},
	{starts: kinds{model.CollectiveBegin}, ends: kinds{model.CollectiveEnd}, key: "request", local: true},
	{starts: kinds{model.RmaCollectiveBegin}, ends: kinds{model.RmaCollectiveEnd}, local: true},
	{
		starts: kinds{model.RmaPut, model.RmaGet, model.RmaAtomic}, during: kinds{model.RmaOpTest},
		ends:       kinds{model.RmaOpCompleteBlocking, model.RmaOpCompleteNonBlocking},
		afterwards: kinds{model.RmaOpCompleteRemote}, key: "window match", repeats: true,
	},
	{starts: kinds{model.Transfer}, ends: kinds{model.TransferEnd}, key: "window tag", repeats: true},
	{
		starts: kinds{model.IoOperationBegin}, during: kinds{model.IoOperationTest, model.IoOperationIssued},
		ends: kinds{model.IoOperationComplete, model.IoOperationCancelled}, key: "handle match",
	},
	{starts: kinds{model.FileBegin}, ends: kinds{model.FileEnd}, key: "match", local: true},
	{starts: kinds{model.ThreadCreate}, ends: kinds{model.ThreadBegin}, key: "comm sequence", anchored: kinds{model.ThreadBegin}},
	{starts: kinds{model.ThreadEnd}, ends: kinds{model.ThreadWait}, key: "comm sequence", anchored: kinds{model.ThreadEnd}},
}

// calls are the scopes that nest with one another.
var calls = []family{
	{starts: kinds{model.Enter}, ends: kinds{model.Leave}, key: "region"},
	{starts: kinds{model.ContextEnter}, ends: kinds{model.ContextLeave}, key: "context"},
}

// scopes are states that last: a window of time reopens them at its start and closes them at its end.
var scopes = []family{
	{starts: kinds{model.ProgramBegin}, ends: kinds{model.ProgramEnd}},
	{starts: kinds{model.ThreadBegin}, ends: kinds{model.ThreadEnd}, local: true},
	{starts: kinds{model.ThreadFork}, ends: kinds{model.ThreadJoin}, key: "paradigm", local: true, repeats: true},
	{starts: kinds{model.OmpFork}, ends: kinds{model.OmpJoin}, local: true, repeats: true},
	{starts: kinds{model.ThreadTeamBegin}, ends: kinds{model.ThreadTeamEnd}, key: "comm", local: true, repeats: true},
	{starts: kinds{model.ThreadAcquireLock}, ends: kinds{model.ThreadReleaseLock}, key: "paradigm lock", repeats: true},
	{starts: kinds{model.OmpAcquireLock}, ends: kinds{model.OmpReleaseLock}, key: "lock", repeats: true},
	{starts: kinds{model.CommCreate}, ends: kinds{model.CommDestroy}, key: "comm"},
	{starts: kinds{model.RmaWinCreate}, ends: kinds{model.RmaWinDestroy}, key: "window"},
	{starts: kinds{model.RmaRequestLock, model.RmaAcquireLock}, ends: kinds{model.RmaReleaseLock}, key: "window peer lock"},
	{starts: kinds{model.IoCreateHandle, model.IoDuplicateHandle}, ends: kinds{model.IoDestroyHandle}, key: "new_handle|handle"},
	{starts: kinds{model.IoAcquireLock}, ends: kinds{model.IoReleaseLock}, key: "handle"},
	{starts: kinds{model.ThreadTaskCreate}, ends: kinds{model.ThreadTaskComplete}, key: "comm creator generation", lingers: true},
	{starts: kinds{model.OmpTaskCreate}, ends: kinds{model.OmpTaskComplete}, key: "task", lingers: true},
	{starts: kinds{model.ThreadTaskSwitch}, ends: kinds{model.ThreadTaskComplete, model.ThreadTeamEnd}, local: true, lingers: true},
	{starts: kinds{model.OmpTaskSwitch}, ends: kinds{model.OmpTaskComplete, model.OmpJoin}, local: true, lingers: true},
	{starts: kinds{model.Measurement}, local: true, lingers: true}, // ended by the one that switches on
}

type step uint8

const (
	starts step = iota
	during
	ends
	afterwards
)

// role is what one kind does in a family.
type role struct {
	*family
	step     step
	fields   []*model.Field // of the key
	anchored bool
}

var operationRoles, scopeRoles = rolesIn(operations), rolesIn(scopes)

func rolesIn(families []family) (roles [256][]role) {
	for i := range families {
		f := &families[i]
		for s, members := range []kinds{starts: f.starts, during: f.during, ends: f.ends, afterwards: f.afterwards} {
			for _, k := range members {
				r := role{family: f, step: step(s), anchored: slices.Contains(f.anchored, k)}
				for names := range strings.FieldsSeq(f.key) {
					r.fields = append(r.fields, Field(k, strings.Split(names, "|")...))
				}
				roles[k] = append(roles[k], r)
			}
		}
	}
	return roles
}

// Field returns the first of the named fields that the kind has, or nil.
func Field(k model.Kind, names ...string) *model.Field {
	for _, name := range names {
		if i := slices.IndexFunc(k.Fields(), func(f model.Field) bool { return f.Name == name }); i >= 0 {
			return &k.Fields()[i]
		}
	}
	return nil
}

// Whole returns the set together with the kinds that would be left as halves without it.
// Non-blocking messages are not among those, because they can do without their requests.
func Whole(set model.KindSet) model.KindSet {
	families := slices.Concat(calls, scopes, operations, []family{{
		starts: kinds{model.Send, model.Isend}, ends: kinds{model.Recv, model.Irecv},
	}})
	for before := (model.KindSet{}); set != before; {
		before = set
		for _, f := range families {
			for _, k := range slices.Concat(f.starts, f.ends) {
				if set.Has(k) && !f.lingers {
					set = set.With(f.dependents(k)...)
				}
			}
		}
	}
	return set
}

// dependents returns the members of the family that go when the kind gone does.
func (f *family) dependents(gone model.Kind) kinds {
	isMessage := func(k model.Kind) bool { return relate.IsSend(k) || relate.IsRecv(k) }
	return slices.DeleteFunc(slices.Concat(f.starts, f.during, f.ends, f.afterwards), func(k model.Kind) bool {
		return k.Class() != gone.Class() || slices.Contains(f.anchored, k) || isMessage(k) && !isMessage(gone)
	})
}
