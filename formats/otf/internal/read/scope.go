package read

import (
	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

type token struct {
	space wire.Space
	id    uint32
}

// meansNone reports whether the token, if nothing defines it, refers to nothing at all. A call
// or a value is always of something.
func (t token) meansNone() bool {
	return t.id == 0 && t.space != wire.Functions && t.space != wire.Counters && t.space != wire.Keys
}

// scope resolves tokens for one stream: by its own definitions, and then by anyone's.
type scope struct {
	global *[wire.SpaceCount]ids.Map[uint32]
	local  map[token]uint32 // only those that differ from the global ones
}

// find returns the index of a token's definition, or 0.
func (s *scope) find(sp wire.Space, id uint32) uint32 {
	if s.local != nil {
		if ref, ok := s.local[token{sp, id}]; ok {
			return ref
		}
	}
	return s.global[sp].Find(uint64(id))
}

// value returns the content of a numeric field as the model has it in native records.
func (s *scope) value(sp wire.Space, number uint64) model.Value {
	if sp == wire.NoSpace {
		return model.Value{Type: model.TypeUint64, Bits: number}
	}
	return schema.Reference(schema.Spaces[sp].Kind, s.find(sp, uint32(number)))
}
