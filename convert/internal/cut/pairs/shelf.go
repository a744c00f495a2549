package pairs

import (
	"iter"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// key tells apart the things that are open at one time.
type key struct {
	family *family
	fields [3]uint64
	owner  uint64 // a location; as wide as the fields, so that the key hashes in one piece
}

// keyOf returns the key of what an event, seen as recorded at the given location, is part of.
func (r *role) keyOf(t *topology.Topology, e *model.Event, at topology.Loc) key {
	k := key{family: r.family, owner: uint64(at)}
	if !r.local {
		k.owner = uint64(t.Main(at))
	}
	for i, field := range r.fields {
		k.fields[i] = field.Get(e).Bits
	}
	return k
}

// shelf holds what is open. Threads may use the same key side by side, so each has a list, the
// newest entry first.
type shelf[T any] struct {
	lists map[key]*entry[T]
	free  *entry[T]
}

type entry[T any] struct {
	value T
	at    topology.Loc
	next  *entry[T]
}

func newShelf[T any]() shelf[T] { return shelf[T]{lists: map[key]*entry[T]{}} }

func (s *shelf[T]) put(k key, at topology.Loc, value T) {
	e := s.free
	if e == nil {
		e = new(entry[T])
	}
	s.free = e.next
	*e = entry[T]{value, at, s.lists[k]}
	s.lists[k] = e
}

// own returns the newest entry that the location itself put there, or nil.
func (s *shelf[T]) own(k key, at topology.Loc) *entry[T] {
	e := s.lists[k]
	for e != nil && e.at != at {
		e = e.next
	}
	return e
}

// find returns the location's own entry, or else that of another thread, or nil.
func (s *shelf[T]) find(k key, at topology.Loc) *entry[T] {
	if e := s.own(k, at); e != nil {
		return e
	}
	return s.lists[k]
}

// take removes an entry of the key and returns its value.
func (s *shelf[T]) take(k key, e *entry[T]) T {
	switch before := s.lists[k]; {
	case before != e:
		for before.next != e {
			before = before.next
		}
		before.next = e.next
	case e.next != nil:
		s.lists[k] = e.next
	default:
		delete(s.lists, k)
	}
	e.next, s.free = s.free, e
	return e.value
}

// all yields every entry, in no particular order.
func (s *shelf[T]) all() iter.Seq2[key, *entry[T]] {
	return func(yield func(key, *entry[T]) bool) {
		for k, e := range s.lists {
			for ; e != nil; e = e.next {
				if !yield(k, e) {
					return
				}
			}
		}
	}
}
