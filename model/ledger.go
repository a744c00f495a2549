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

// Cause is why something happened to a record, for programs and for people.
type Cause struct {
	// Code is a few lower-case words with dashes, and stays the same in later releases.
	Code string
	// Fields names what is concerned, separated by spaces: fields as [Kind.Fields] names them,
	// or "time", "location", "attributes", "values" and "data". It is empty for a whole record.
	Fields string
	Reason string // a sentence, whose wording may change
}

// Note returns a note with this cause.
func (c Cause) Note(effect Effect, kind Kind, count int64, example string) Note {
	return Note{Effect: effect, Kind: kind, Code: c.Code, Fields: c.Fields, Reason: c.Reason, Count: count, Example: example}
}

// uncoded is the code of a note that was given none.
const uncoded = "other"

// Note says how often something happened to one kind of record, and why.
type Note struct {
	Effect  Effect `json:"effect"`
	Kind    Kind   `json:"kind"` // 0 for the trace as a whole
	Reason  string `json:"reason"`
	Count   int64  `json:"count"`
	Example string `json:"example,omitempty"`
	// Code and Fields are those of the [Cause].
	Code   string `json:"code"`
	Fields string `json:"fields,omitempty"`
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
	effect  Effect
	cause   Cause
	example string
	count   atomic.Int64
}

// maxReasons bounds the memory of a kind whose reasons come from the input, such as record numbers.
const maxReasons = 256

var tooManyReasons = Cause{Code: "further-reasons", Reason: "further reasons, too many to list"}

func (l *Ledger) find(effect Effect, kind Kind, cause *Cause) (found *tally, known int) {
	list := l.notes[kind].Load()
	if list == nil {
		return nil, 0
	}
	for _, t := range *list {
		if t.cause == *cause && t.effect == effect {
			return t, 0
		}
	}
	return nil, len(*list)
}

func (l *Ledger) tally(effect Effect, kind Kind, cause Cause) *tally {
	cause.Code = cmp.Or(cause.Code, uncoded)
	t, known := l.find(effect, kind, &cause)
	if t != nil {
		return t
	}
	if known >= maxReasons && cause != tooManyReasons {
		return l.tally(effect, kind, tooManyReasons)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	t, _ = l.find(effect, kind, &cause)
	if t == nil {
		t = &tally{effect: effect, cause: cause}
		list := []*tally{t}
		if old := l.notes[kind].Load(); old != nil {
			list = slices.Concat(*old, list)
		}
		l.notes[kind].Store(&list)
	}
	return t
}

// Add counts one case of an effect on a kind of record, and leaves the balances alone.
func (l *Ledger) Add(effect Effect, kind Kind, cause Cause) {
	l.tally(effect, kind, cause).count.Add(1)
}

// Note adds n.Count to a note and leaves the balances alone. Of several examples it keeps the
// one that sorts first, so that the result does not depend on timing.
func (l *Ledger) Note(n Note) {
	if n.Count == 0 {
		return
	}
	t := l.tally(n.Effect, n.Kind, Cause{n.Code, n.Fields, n.Reason})
	t.count.Add(n.Count)
	if n.Example != "" {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if t.example == "" || n.Example < t.example {
			t.example = n.Example
		}
	}
}

// Refuse records that a sink could not write an event that it was given.
func (l *Ledger) Refuse(e *Event, cause Cause) {
	kind := e.ReadAs()
	switch e.Origin {
	case 0:
		l.refused[kind].written.Add(1)
	case Added:
		l.refused[kind].added.Add(1)
	default:
		l.refused[kind].rewritten.Add(1)
	}
	l.Add(Dropped, kind, cause)
}

// RefuseDefinition records that a sink could not write a definition of a kind that it takes.
func (l *Ledger) RefuseDefinition(def Definition, cause Cause) {
	if def.Identity().State == Declared {
		l.Refuse(&Event{Kind: def.Kind()}, cause)
	}
}

// Drop is [Ledger.Refuse] without a code.
func (l *Ledger) Drop(e *Event, reason string) { l.Refuse(e, Cause{Reason: reason}) }

// DropDefinition is [Ledger.RefuseDefinition] without a code.
func (l *Ledger) DropDefinition(def Definition, reason string) {
	l.RefuseDefinition(def, Cause{Reason: reason})
}

// Lose records that a part of one record was lost or altered. It names no field, so it excuses
// nothing when an output is verified; [Ledger.Add] can.
func (l *Ledger) Lose(kind Kind, reason string) { l.Add(FieldLost, kind, Cause{Reason: reason}) }

// Warn records count cases of something odd in the input, without a code. The example says where one is.
func (l *Ledger) Warn(reason string, count int64, example string) {
	l.Note(Cause{Reason: reason}.Note(Warning, 0, count, example))
}

// Miss records a damaged part of the input that was skipped.
func (l *Ledger) Miss(damage error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	// Each gap is listed, past any limit. They are kept under Added, which no event is read as.
	t := &tally{effect: Missing, cause: Cause{Code: "unreadable", Reason: damage.Error()}}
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
		b.Dropped += written + rewritten
		if b != (Balance{}) {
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
				notes = append(notes, t.cause.Note(t.effect, Kind(k)%Added, t.count.Load(), t.example))
			}
		}
	}
	slices.SortFunc(notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(slices.Index(effects, a.Effect), slices.Index(effects, b.Effect)),
			cmp.Compare(a.Kind.order(), b.Kind.order()), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Fields, b.Fields))
	})
	// A first pass and the reading after it may meet the same damage.
	return slices.Compact(notes)
}

// HasLoss reports whether any note is a loss.
func (l *Ledger) HasLoss() bool {
	return slices.ContainsFunc(l.Notes(), func(n Note) bool { return n.Effect.IsLoss() })
}
