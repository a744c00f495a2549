package relate

import (
	"iter"
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
)

// Pending pairs begins with their ends: it holds what has begun, under a key such as a [Key].
// Threads may use the same key side by side, so an end takes the latest begin of its own
// location, and only failing that the latest of another. The zero value is empty.
type Pending[K comparable, V any] struct {
	// Most things end soon, so the latest few are kept out of the map, the newest last.
	recent []*Begun[K, V]
	older  map[K]*Begun[K, V] // lists, the newest first
	free   *Begun[K, V]
	count  int
	spare  int // the length of free
}

const (
	mostRecent = 8
	// mostSpare bounds the entries that are kept for later: each rank of an all-to-all has had one for every other.
	mostSpare = 256
)

// Begun is one entry of a [Pending].
type Begun[K comparable, V any] struct {
	Key   K
	At    topology.Loc
	Value V
	next  *Begun[K, V]
}

// Len returns the number of entries.
func (p *Pending[K, V]) Len() int { return p.count }

// Begin adds an entry, which is valid until it is removed.
func (p *Pending[K, V]) Begin(key K, at topology.Loc, value V) *Begun[K, V] {
	if len(p.recent) == mostRecent {
		if p.older == nil {
			p.older = map[K]*Begun[K, V]{}
		}
		oldest := p.recent[0]
		oldest.next = p.older[oldest.Key]
		p.older[oldest.Key] = oldest
		p.recent = slices.Delete(p.recent, 0, 1)
	}
	b := p.free
	if b == nil {
		b = new(Begun[K, V])
	} else {
		p.spare--
	}
	p.free = b.next
	*b = Begun[K, V]{Key: key, At: at, Value: value}
	p.recent = append(p.recent, b)
	p.count++
	return b
}

// Find returns the entry that an end at the location answers, or nil.
func (p *Pending[K, V]) Find(key K, at topology.Loc) *Begun[K, V] {
	var other *Begun[K, V]
	for _, b := range slices.Backward(p.recent) {
		switch {
		case b.Key != key:
		case b.At == at:
			return b
		case other == nil:
			other = b
		}
	}
	if len(p.older) == 0 {
		return other
	}
	for b := p.older[key]; b != nil; b = b.next {
		if b.At == at {
			return b
		}
		if other == nil {
			other = b
		}
	}
	return other
}

// Own returns the latest entry that the location itself began, or nil.
func (p *Pending[K, V]) Own(key K, at topology.Loc) *Begun[K, V] {
	if b := p.Find(key, at); b != nil && b.At == at {
		return b
	}
	return nil
}

// Remove takes an entry out and returns its value.
func (p *Pending[K, V]) Remove(b *Begun[K, V]) V {
	if i := slices.Index(p.recent, b); i >= 0 {
		p.recent = slices.Delete(p.recent, i, i+1)
	} else {
		p.unlink(b)
	}
	if p.spare < mostSpare {
		b.next, p.free = p.free, b
		p.spare++
	}
	p.count--
	return b.Value
}

func (p *Pending[K, V]) unlink(b *Begun[K, V]) {
	switch before := p.older[b.Key]; {
	case before != b:
		for before.next != b {
			before = before.next
		}
		before.next = b.next
	case b.next != nil:
		p.older[b.Key] = b.next
	default:
		delete(p.older, b.Key)
	}
}

// End removes the entry that [Pending.Find] gives, if there is one.
func (p *Pending[K, V]) End(key K, at topology.Loc) (value V, found bool) {
	if b := p.Find(key, at); b != nil {
		return p.Remove(b), true
	}
	return value, false
}

// All yields every entry, in no particular order.
func (p *Pending[K, V]) All() iter.Seq[*Begun[K, V]] {
	return func(yield func(*Begun[K, V]) bool) {
		for _, b := range p.recent {
			if !yield(b) {
				return
			}
		}
		for _, b := range p.older {
			for ; b != nil; b = b.next {
				if !yield(b) {
					return
				}
			}
		}
	}
}
