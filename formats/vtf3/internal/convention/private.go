package convention

import (
	"encoding/binary"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Private is what the decoder attaches to an event whose record has more than the model holds.
// Most events have none.
type Private struct {
	Flags    PrivateFlags
	Number   int32
	From, To relate.Region
}

// PrivateFlags say what the record had.
type PrivateFlags uint16

// The flags of private data.
const (
	WasFlat          PrivateFlags = 1 << iota // the exchange was a TO
	IsInterim                                 // the same TO leaves further calls after this one
	NamesCurrent                              // FROM named the current state
	NamesFrom                                 // FROM named another state, From
	NamesTo                                   // UPTO named a state other than the caller, To
	HasJob                                    // Number is the exchange's job
	HasStrayPeer                              // Number is a peer or root that is no CPU
	HasDirection                              // Number is the direction of an I/O end without a begin
	NegativeSize                              // the size had overflowed 31 bits
	NegativeReceived                          // so had the size received
	SourceApart                               // the source line had a record of its own
)

const privateSize = 14

// Has reports whether any of the flags is set.
func (n *Private) Has(flags PrivateFlags) bool { return n.Flags&flags != 0 }

// Attach stores the data with e, unless there is none.
func (n *Private) Attach(b *model.Batch, e *model.Event) {
	if n.Flags == 0 {
		return
	}
	var bytes [privateSize]byte
	binary.LittleEndian.PutUint16(bytes[0:], uint16(n.Flags))
	binary.LittleEndian.PutUint32(bytes[2:], uint32(n.Number))
	binary.LittleEndian.PutUint32(bytes[6:], uint32(n.From))
	binary.LittleEndian.PutUint32(bytes[10:], uint32(n.To))
	b.SetPrivate(e, bytes[:])
}

// PrivateOf returns what is attached to e.
func PrivateOf(b *model.Batch, e *model.Event) Private {
	bytes := b.Private(e)
	if len(bytes) != privateSize {
		return Private{}
	}
	return Private{
		Flags:  PrivateFlags(binary.LittleEndian.Uint16(bytes)),
		Number: int32(binary.LittleEndian.Uint32(bytes[2:])),
		From:   relate.Region(binary.LittleEndian.Uint32(bytes[6:])),
		To:     relate.Region(binary.LittleEndian.Uint32(bytes[10:])),
	}
}
