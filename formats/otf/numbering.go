package otf

import (
	"math"

	"github.com/tracecvt/tracecvt/model"
)

// firstGroup is where VampirTrace begins to number process groups, far from any process.
const firstGroup = 1_000_000_000

// numbering hands out tokens. A definition that was read from OTF keeps its own if no other
// has it, which can happen since all definitions become global.
type numbering struct {
	keepIDs bool
	taken   map[token]bool
	waiting []claim
}

type claim struct {
	space space
	into  *uint32
}

// claim asks for a token, which is in place after settle. The definition may be nil.
func (n *numbering) claim(sp space, def model.Definition, into *uint32) {
	if def != nil && n.keepIDs {
		identity := def.Identity()
		if t := (token{sp, uint32(identity.ID)}); identity.State != model.Implied && identity.ID < math.MaxUint32 && !n.taken[t] {
			*into, n.taken[t] = t.id, true
			return
		}
	}
	n.waiting = append(n.waiting, claim{sp, into})
}

func (n *numbering) settle() {
	last := [spaceCount]uint32{groups: firstGroup - 1}
	for _, c := range n.waiting {
		last[c.space]++
		for n.isTaken(token{c.space, last[c.space]}) {
			last[c.space]++
		}
		*c.into = last[c.space]
	}
	n.waiting, n.taken = nil, nil
}

// isTaken knows that processes and their groups share their numbers.
func (n *numbering) isTaken(t token) bool {
	if t.space == processes || t.space == groups {
		return n.taken[token{processes, t.id}] || n.taken[token{groups, t.id}]
	}
	return n.taken[t]
}
