package vtf3

import "github.com/tracecvt/tracecvt/model"

type regionRef = model.Ref[model.Region]

// note is what the decoder attaches to an event whose record has more than the model holds.
// Most events have none.
type note struct {
	flags    noteFlags
	number   int32
	from, to regionRef
}

type noteFlags uint16

const (
	wasFlat          noteFlags = 1 << iota // the exchange was a TO
	isInterim                              // the same TO leaves further calls after this one
	namesCurrent                           // FROM named the current state
	namesFrom                              // FROM named another state, from
	namesTo                                // UPTO named a state other than the caller, to
	hasJob                                 // number is the exchange's job
	hasStrayPeer                           // number is a peer or root that is no CPU
	hasDirection                           // number is the direction of an I/O end without a begin
	negativeSize                           // the size had overflowed 31 bits
	negativeReceived                       // so had the size received
	sourceApart                            // the source line had a record of its own
)

const noteSize = 14

func (n *note) has(flags noteFlags) bool { return n.flags&flags != 0 }

func (n *note) attach(b *model.Batch, e *model.Event) {
	if n.flags == 0 {
		return
	}
	var bytes [noteSize]byte
	littleEndian.PutUint16(bytes[0:], uint16(n.flags))
	littleEndian.PutUint32(bytes[2:], uint32(n.number))
	littleEndian.PutUint32(bytes[6:], uint32(n.from))
	littleEndian.PutUint32(bytes[10:], uint32(n.to))
	b.SetPrivate(e, bytes[:])
}

func noteOf(b *model.Batch, e *model.Event) note {
	bytes := b.Private(e)
	if len(bytes) != noteSize {
		return note{}
	}
	return note{
		flags:  noteFlags(littleEndian.Uint16(bytes)),
		number: int32(littleEndian.Uint32(bytes[2:])),
		from:   regionRef(littleEndian.Uint32(bytes[6:])),
		to:     regionRef(littleEndian.Uint32(bytes[10:])),
	}
}
