package replay

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/model"
)

// recount sets the bytes of an instance as Score-P would have, on the ranks that are left. It
// finds each rank's share in the fields on which the producers agree, and counts from that.
func (s *halves) recount(defs *model.Definitions, parts []part, root location) {
	comm, n := parts[0].Comm, uint64(len(parts))
	recorded := n
	if int(comm) <= s.uncut.Comms.Len() {
		recorded = max(n, uint64(len(s.uncut.Groups.At(s.uncut.Comms.At(comm).Group).Locations)))
	}
	if s.counting == replaying.AsScoreP && recorded == n {
		return
	}
	b := instanceBytes{parts, root, n, recorded, s.counting}
	switch op := parts[0].Op; op {
	case model.OpBcast, model.OpScatter, model.OpScatterv:
		b.fromRoot()
	case model.OpGather, model.OpGatherv, model.OpReduce:
		b.toRoot()
	case model.OpAllreduce, model.OpAllgather, model.OpAlltoall, model.OpReduceScatterBlock:
		for i := range parts {
			all := n * b.share(&parts[i])
			parts[i].Sent, parts[i].Received = all, all
		}
	case model.OpAllgatherv:
		b.allgatherv()
	case model.OpReduceScatter:
		b.reduceScatter()
	case model.OpAlltoallv, model.OpAlltoallw:
		b.alltoallv()
	case model.OpScan, model.OpExscan:
		members := defs.Groups.At(defs.Comms.At(comm).Group).Locations
		b.scan(members, op == model.OpScan)
	}
}

type instanceBytes struct {
	parts       []part
	root        location
	n, recorded uint64 // the members now, and when the bytes were counted
	counting    replaying.Counting
}

func (b *instanceBytes) sums() (sent, received uint64) {
	for i := range b.parts {
		sent += b.parts[i].Sent
		received += b.parts[i].Received
	}
	return sent, received
}

// spread stands in for sizes that were not recorded: all ranks receive alike.
func (b *instanceBytes) spread(total uint64) {
	for i := range b.parts {
		b.parts[i].Received = total / b.n
		if uint64(i) < total%b.n {
			b.parts[i].Received++
		}
	}
}

func (b *instanceBytes) fromRoot() {
	sent, received := b.sums()
	if b.parts[0].Op == model.OpScatterv {
		if received == 0 {
			b.spread(sent)
		}
	} else {
		share := slices.MaxFunc(b.parts, func(a, b part) int { return cmp.Compare(a.Received, b.Received) }).Received
		if b.n == 1 && b.parts[0].Op == model.OpBcast {
			share = cmp.Or(share, sent)
		}
		b.spread(b.n * share)
	}
	_, received = b.sums()
	for i := range b.parts {
		p := &b.parts[i]
		p.Sent = 0
		if p.at == b.root {
			p.Sent = received
		}
	}
}

func (b *instanceBytes) toRoot() {
	sent, _ := b.sums()
	for i := range b.parts {
		p := &b.parts[i]
		p.Received = 0
		if p.at == b.root {
			p.Received = sent
		}
	}
}

// share returns what one rank has for one other, in an operation where that is the same for all.
func (b *instanceBytes) share(p *part) uint64 {
	switch {
	case b.counting == replaying.AsScoreP:
		return p.Received / b.recorded
	case b.counting == replaying.ByShare, p.Op == model.OpReduceScatterBlock:
		return p.Received
	case p.Op == model.OpAllreduce: // older VampirTrace multiplies what is sent
		return min(p.Sent, p.Received)
	default:
		return p.Received / b.recorded
	}
}

func (b *instanceBytes) allgatherv() {
	sent, _ := b.sums()
	received := b.parts[0].Received
	// Older VampirTrace multiplies what is sent, and then it adds up to more than any rank receives.
	isMultiplied := b.counting == replaying.AsScoreP || b.counting == replaying.ByBuffer && received != 0 && sent > received
	var total uint64
	for i := range b.parts {
		p := &b.parts[i]
		if isMultiplied {
			p.Sent /= b.recorded
		}
		total += p.Sent
		p.Sent *= b.n
	}
	b.spread(b.n * total)
}

func (b *instanceBytes) reduceScatter() {
	var total uint64
	for i := range b.parts {
		p := &b.parts[i]
		if b.counting == replaying.AsScoreP {
			p.Received /= b.recorded
		}
		total += p.Received
		p.Received *= b.n
	}
	for i := range b.parts {
		b.parts[i].Sent = total
	}
}

// alltoallv has sums alone, so each peer that is left gets an even part of them.
func (b *instanceBytes) alltoallv() {
	if b.recorded != b.n {
		for i := range b.parts {
			b.parts[i].Sent = b.parts[i].Sent / b.recorded * b.n
		}
	}
	sent, received := b.sums()
	if sent != received {
		b.spread(sent)
	}
}

func (b *instanceBytes) scan(members []location, includesOwn bool) {
	var own uint64
	if includesOwn {
		own = 1
	}
	ranks := make(map[location]uint64, len(members))
	for rank, at := range members {
		ranks[at] = uint64(rank)
	}
	for i := range b.parts {
		p := &b.parts[i]
		share := max(p.Sent, p.Received)
		if b.counting == replaying.AsScoreP {
			share = (p.Sent + p.Received) / (b.recorded - 1 + 2*own)
		}
		rank := min(ranks[p.at], b.n-1)
		p.Sent, p.Received = (b.n-1-rank+own)*share, (rank+own)*share
	}
}
