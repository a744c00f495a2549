package kit

import (
	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/model"
)

// Names gives a parser the references of one kind of definition. K says all that is known of a
// definition, and equal keys are one definition in all files. Only what is asked for is defined.
//
// A reference holds within one run of the parser. The second run must ask for nothing that the
// first did not.
type Names[K comparable, T any] struct {
	byKey map[K]model.Ref[T]
	byID  ids.Map[model.Ref[T]]

	// Only the first pass has these. Its references count in mentions.
	mentions []mention[K]
	defined  map[uint64]K
	isFinal  bool
}

// mention is the first use of a key or of an id in a file.
type mention[K comparable] struct {
	key  K
	id   uint64
	isID bool
}

// Named returns the definition with this key.
func (n *Names[K, T]) Named(key K) model.Ref[T] {
	ref := n.byKey[key]
	if ref != 0 || n.isFinal {
		return ref
	}
	if n.byKey == nil {
		n.byKey = map[K]model.Ref[T]{}
	}
	n.byKey[key] = n.mention(mention[K]{key: key})
	return n.byKey[key]
}

// Known returns what [Names.Named] has returned for a key, or else 0. It does not keep the key.
func (n *Names[K, T]) Known(key K) model.Ref[T] { return n.byKey[key] }

// ByID returns the definition that an id of this file stands for. [Names.Define] may come before
// or after. Without it the id gets a placeholder, and the user a warning.
func (n *Names[K, T]) ByID(id uint64) model.Ref[T] {
	ref := n.byID.Find(id)
	if ref == 0 && !n.isFinal {
		ref = n.mention(mention[K]{id: id, isID: true})
		n.byID.Put(id, ref)
	}
	return ref
}

// Define says what an id of this file stands for. The first definition holds.
func (n *Names[K, T]) Define(id uint64, key K) {
	if _, known := n.defined[id]; known || n.isFinal {
		return
	}
	if n.defined == nil {
		n.defined = map[uint64]K{}
	}
	n.defined[id] = key
}

// Derived is [Names.ByID] for an id from which the key follows. It calls key once for each id.
func (n *Names[K, T]) Derived(id uint64, key func() K) model.Ref[T] {
	if ref := n.byID.Find(id); ref != 0 || n.isFinal {
		return ref
	}
	n.Define(id, key())
	return n.ByID(id)
}

func (n *Names[K, T]) mention(m mention[K]) model.Ref[T] {
	n.mentions = append(n.mentions, m)
	return model.Ref[T](len(n.mentions))
}

func (n *Names[K, T]) size() int { return len(n.mentions) + len(n.defined) }

// registry has one kind of definition for all files.
type registry[K comparable, T any] struct {
	what        string
	placeholder func(name string) K
	define      func(K) model.Ref[T]
	refs        map[K]model.Ref[T]
}

func newRegistry[K comparable, T any](what string, define func(K) model.Ref[T], placeholder func(name string) K) registry[K, T] {
	return registry[K, T]{what, placeholder, define, map[K]model.Ref[T]{}}
}

// keys returns the key of each mention in a file.
func (r *registry[K, T]) keys(n *Names[K, T], undefined func(what string, id uint64) string) []K {
	keys := make([]K, len(n.mentions))
	for i, m := range n.mentions {
		key, isDefined := n.defined[m.id]
		switch {
		case !m.isID:
			key = m.key
		case !isDefined:
			key = r.placeholder(undefined(r.what, m.id))
		}
		keys[i] = key
	}
	return keys
}

// settle defines what a file has mentioned, and readies its names for the second run.
func (r *registry[K, T]) settle(n *Names[K, T], keys []K) {
	for i, key := range keys {
		if r.refs[key] == 0 {
			r.refs[key] = r.define(key)
		}
		if m := n.mentions[i]; m.isID {
			n.byID.Put(m.id, r.refs[key])
		}
	}
	*n = Names[K, T]{byKey: r.refs, byID: n.byID, isFinal: true}
}
