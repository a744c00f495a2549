package model

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// Effect is what happened to the records that a [Note] counts.
type Effect string

// The effects, from the gravest. The first three are losses.
const (
	Missing   Effect = "missing"   // a damaged part of the input was not read
	Dropped   Effect = "dropped"   // the output cannot hold the record
	FieldLost Effect = "changed"   // the record was written, but a part of it was lost or altered
	Warning   Effect = "warning"   // something about the input that a user should know
	Repaired  Effect = "repaired"  // a fault of the input was mended without loss
	Filtered  Effect = "filtered"  // a handler removed the record on request
	Rewritten Effect = "rewritten" // the record was written in another form
)

var effects = []Effect{Missing, Dropped, FieldLost, Warning, Repaired, Filtered, Rewritten}

// IsLoss reports whether the effect takes something from the trace that nobody asked to remove.
func (e Effect) IsLoss() bool { return e == Missing || e == Dropped || e == FieldLost }

// Note says how often something happened to one kind of record, and why.
type Note struct {
	Effect  Effect `json:"effect"`
	Kind    Kind   `json:"kind,omitempty"`
	Reason  string `json:"reason"`
	Count   int64  `json:"count"`
	Example string `json:"example,omitempty"`
}

// Balance accounts for one kind: Read = Written + Rewritten + Filtered + Dropped. Added counts
// the further records of the kind that handlers made and the sink took.
type Balance struct {
	Kind      Kind  `json:"kind"`
	Read      int64 `json:"read"`
	Written   int64 `json:"written"`
	Rewritten int64 `json:"rewritten"`
	Filtered  int64 `json:"filtered"`
	Dropped   int64 `json:"dropped"`
	Added     int64 `json:"added"`
}

// Ledger accounts for every record of a run. The zero value is empty, and all methods may be
// called at the same time. Reasons are fixed texts, so that like cases add up.
type Ledger struct {
	mutex    sync.Mutex
	balances [256]Balance
	// notes are replaced and never changed, so that counting takes no lock.
	notes [256]atomic.Pointer[[]*tally]
	// refused counts the events that a sink dropped after they were delivered.
	refused [256]struct{ written, rewritten, added atomic.Int64 }
}

type tally struct {
	effect          Effect
	reason, example string
	count           atomic.Int64
}

// maxReasons bounds the memory of a kind whose reasons come from the input, such as record numbers.
const maxReasons = 256

func (l *Ledger) find(effect Effect, kind Kind, reason string) (found *tally, known int) {
	if list := l.notes[kind].Load(); list != nil {
		for _, t := range *list {
			if t.reason == reason && t.effect == effect {
				return t, 0
			}
		}
		return nil, len(*list)
	}
	return nil, 0
}

func (l *Ledger) tally(effect Effect, kind Kind, reason string) *tally {
	t, known := l.find(effect, kind, reason)
	if t != nil {
		return t
	}
	const overflow = "further reasons, too many to list"
	if known >= maxReasons && reason != overflow {
		return l.tally(effect, kind, overflow)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if t, _ = l.find(effect, kind, reason); t == nil {
		t = &tally{effect: effect, reason: reason}
		list := []*tally{t}
		if old := l.notes[kind].Load(); old != nil {
			list = slices.Concat(*old, list)
		}
		l.notes[kind].Store(&list)
	}
	return t
}

// Note adds n.Count to a note and leaves the balances alone. Of several examples it keeps the
// one that sorts first, so that the result does not depend on timing.
func (l *Ledger) Note(n Note) {
	if n.Count == 0 {
		return
	}
	t := l.tally(n.Effect, n.Kind, n.Reason)
	t.count.Add(n.Count)
	if n.Example != "" {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if t.example == "" || n.Example < t.example {
			t.example = n.Example
		}
	}
}

// Drop records that a sink could not write an event that it was given.
func (l *Ledger) Drop(e *Event, reason string) {
	kind := e.ReadAs()
	switch e.Origin {
	case 0:
		l.refused[kind].written.Add(1)
	case Added:
		l.refused[kind].added.Add(1)
	default:
		l.refused[kind].rewritten.Add(1)
	}
	l.tally(Dropped, kind, reason).count.Add(1)
}

// DropDefinition records that a sink could not write a definition of a kind that it takes.
func (l *Ledger) DropDefinition(def Definition, reason string) {
	if def.Identity().State == Declared {
		l.Drop(&Event{Kind: def.Kind()}, reason)
	}
}

// Lose records that a part of one record was lost or altered, such as a size that was clamped.
func (l *Ledger) Lose(kind Kind, reason string) { l.tally(FieldLost, kind, reason).count.Add(1) }

// Warn records count cases of something odd in the input. The example says where one is.
func (l *Ledger) Warn(reason string, count int64, example string) {
	l.Note(Note{Effect: Warning, Reason: reason, Count: count, Example: example})
}

// Miss records a damaged part of the input that was skipped.
func (l *Ledger) Miss(damage error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	// Each gap is listed, past any limit. They are kept under Added, which no event is read as.
	t := &tally{effect: Missing, reason: damage.Error()}
	t.count.Store(1)
	var list []*tally
	if old := l.notes[Added].Load(); old != nil {
		list = *old
	}
	list = append(list, t)
	l.notes[Added].Store(&list)
}

// Count adds b to the balance of its kind. The pipeline does this; a decoder does it only for
// records that it uses up itself.
func (l *Ledger) Count(b Balance) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	sum := &l.balances[b.Kind]
	sum.Read, sum.Written, sum.Rewritten = sum.Read+b.Read, sum.Written+b.Written, sum.Rewritten+b.Rewritten
	sum.Filtered, sum.Dropped, sum.Added = sum.Filtered+b.Filtered, sum.Dropped+b.Dropped, sum.Added+b.Added
}

// Merge adds all that other has recorded.
func (l *Ledger) Merge(other *Ledger) {
	for _, b := range other.Balances() {
		l.Count(b)
	}
	for _, n := range other.Notes() {
		if n.Effect == Missing {
			l.Miss(gap(n.Reason))
		} else {
			l.Note(n)
		}
	}
}

type gap string

func (g gap) Error() string { return string(g) }

// Balances returns the balance of each kind that occurred, in the order of [Kinds].
func (l *Ledger) Balances() []Balance {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	balances := []Balance{}
	for k := range Kinds() {
		b, refused := l.balances[k], &l.refused[k]
		written, rewritten := refused.written.Load(), refused.rewritten.Load()
		b.Written, b.Rewritten, b.Added = b.Written-written, b.Rewritten-rewritten, b.Added-refused.added.Load()
		if b.Dropped += written + rewritten; b != (Balance{}) {
			b.Kind = k
			balances = append(balances, b)
		}
	}
	return balances
}

// Notes returns every note, the gravest effects first and in a stable order.
func (l *Ledger) Notes() []Note {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	notes := []Note{}
	for k := range l.notes {
		if list := l.notes[k].Load(); list != nil {
			for _, t := range *list {
				notes = append(notes, Note{t.effect, Kind(k) % Added, t.reason, t.count.Load(), t.example})
			}
		}
	}
	slices.SortFunc(notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(slices.Index(effects, a.Effect), slices.Index(effects, b.Effect)),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reason, b.Reason))
	})
	// A first pass and the reading after it may meet the same damage.
	return slices.Compact(notes)
}

// HasLoss reports whether any note is a loss.
func (l *Ledger) HasLoss() bool {
	return slices.ContainsFunc(l.Notes(), func(n Note) bool { return n.Effect.IsLoss() })
}
