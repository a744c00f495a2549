package write

import (
	"math"

	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// firstGroup is where VampirTrace begins to number process groups, far from any process.
const firstGroup = 1_000_000_000

// numbering hands out tokens. A definition that was read from OTF keeps its own if no other
// has it, which can happen since all definitions become global.
type numbering struct {
	keepIDs bool
	spaces  [wire.SpaceCount]ids.Numbering[uint32]
	waiting []claim
}

type claim struct {
	space wire.Space
	into  *uint32
}

func newNumbering(keepIDs bool) *numbering {
	n := &numbering{keepIDs: keepIDs}
	for sp := range n.spaces {
		n.spaces[sp].First = 1
	}
	n.spaces[wire.Groups].First = firstGroup
	// Some fields hold a process or a group, so the two share their numbers.
	n.spaces[wire.Processes].Avoid, n.spaces[wire.Groups].Avoid = &n.spaces[wire.Groups], &n.spaces[wire.Processes]
	return n
}

// claim asks for a token, which is in place after settle. The definition may be nil.
func (n *numbering) claim(sp wire.Space, def model.Definition, into *uint32) {
	if def != nil && n.keepIDs && def.Identity().State != model.Implied && def.Identity().ID < math.MaxUint32 {
		own := uint32(def.Identity().ID)
		isFree := n.spaces[sp].Keep(own)
		if isFree {
			*into = own
			return
		}
	}
	n.waiting = append(n.waiting, claim{sp, into})
}

// settle numbers the rest only now, so that no new token displaces one of the source.
func (n *numbering) settle() {
	for _, c := range n.waiting {
		*c.into = n.spaces[c.space].Next()
	}
}
