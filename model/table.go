package model

import "iter"

// Ref refers to a definition of type T by its index in a [Table]. Indexes start at 1 and are
// dense, so a slice of Len()+1 elements can hold something for each. 0 refers to nothing.
type Ref[T any] uint32

func (Ref[T]) target() Kind { return any((*T)(nil)).(Definition).Kind() }

// Value returns the reference as a value of TypeRef.
func (r Ref[T]) Value() Value { return Value{Type: TypeRef, Target: r.target(), Bits: uint64(r)} }

// Table holds the definitions of one kind.
type Table[T any] struct {
	items []*T
	none  T
}

// Add appends a definition and returns its reference.
func (t *Table[T]) Add(def T) Ref[T] {
	t.items = append(t.items, &def)
	return Ref[T](len(t.items))
}

// At returns the definition that r refers to. If there is none, it returns a zero
// definition, which must not be changed.
func (t *Table[T]) At(r Ref[T]) *T {
	if i := uint(r) - 1; i < uint(len(t.items)) {
		return t.items[i]
	}
	return &t.none
}

// Len returns the largest reference in the table. Removed definitions keep their index.
func (t *Table[T]) Len() int { return len(t.items) }

// All yields the definitions that have not been removed, in order.
func (t *Table[T]) All() iter.Seq2[Ref[T], *T] {
	return func(yield func(Ref[T], *T) bool) {
		for i, def := range t.items {
			if any(def).(Definition).Identity().State != Removed && !yield(Ref[T](i+1), def) {
				return
			}
		}
	}
}

// Find searches for the definition that has the given id in the source. It returns 0 if
// there is none.
func (t *Table[T]) Find(id uint64) Ref[T] {
	for ref, def := range t.All() {
		if identity := any(def).(Definition).Identity(); identity.ID == id && identity.State != Implied {
			return ref
		}
	}
	return 0
}

// anyTable is a Table of whichever type.
type anyTable interface {
	Len() int
	definition(index uint32) Definition
	grow() uint32
	detach()
}

func (t *Table[T]) definition(index uint32) Definition { return any(t.At(Ref[T](index))).(Definition) }

func (t *Table[T]) grow() uint32 { return uint32(t.Add(*new(T))) }

// detach replaces the definitions by copies.
func (t *Table[T]) detach() {
	items, copies := make([]*T, len(t.items)), make([]T, len(t.items))
	for i, def := range t.items {
		copies[i] = *def
		items[i] = &copies[i]
	}
	t.items = items
}
