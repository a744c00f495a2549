package slab

import (
	"sync"
	"sync/atomic"
)

// Table holds what is made at the first use of a dense index, for all spellers. That first use is the
// first in time order, as with one speller. Reading takes no lock. The zero value is empty.
type Table[I ~uint32, T any] struct {
	entries atomic.Pointer[[]atomic.Pointer[T]]
}

// Get returns an entry, or nil.
func (t *Table[I, T]) Get(index I) *T {
	if entries := t.entries.Load(); entries != nil && int(index) < len(*entries) {
		return (*entries)[index].Load()
	}
	return nil
}

// At returns an entry. If there is none, it takes the slab's turn and calls create.
func (t *Table[I, T]) At(s *Slab, index I, create func() T) T {
	entry := t.Get(index)
	if entry == nil {
		s.Turn()
		entry = t.Get(index)
	}
	if entry == nil {
		value := create()
		t.Set(index, value)
		return value
	}
	return *entry
}

// Set is for a caller whose slab has its turn.
func (t *Table[I, T]) Set(index I, value T) {
	var entries []atomic.Pointer[T]
	if current := t.entries.Load(); current != nil {
		entries = *current
	}
	if int(index) >= len(entries) {
		grown := make([]atomic.Pointer[T], max(2*len(entries), int(index)+1))
		for i := range entries {
			grown[i].Store(entries[i].Load())
		}
		t.entries.Store(&grown)
		entries = grown
	}
	entries[index].Store(&value)
}

// Map is a [Table] for any key. Reading takes a lock.
type Map[K comparable, V any] struct {
	mutex sync.RWMutex
	// Entries may be read directly by a caller whose slab has its turn.
	Entries map[K]V
}

// At is like [Table.At].
func (m *Map[K, V]) At(s *Slab, key K, create func() V) V {
	m.mutex.RLock()
	value, found := m.Entries[key]
	m.mutex.RUnlock()
	if !found {
		s.Turn()
		value, found = m.Entries[key]
	}
	if found {
		return value
	}
	value = create()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.Entries == nil {
		m.Entries = map[K]V{}
	}
	m.Entries[key] = value
	return value
}
