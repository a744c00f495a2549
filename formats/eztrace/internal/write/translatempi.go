package write

import (
	"math"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// maxPendingCall is how many bytes of events a call may hold before it becomes a named region.
const maxPendingCall = 64 << 10

// shape is how a call is written with EZTrace's own events.
type shape struct {
	code uint32 // of its entry
	// fits reports whether the records within a call give all the arguments.
	fits func(parts []part) bool
	// entry and exit write the events.
	entry, exit func(k *track, time uint64, code uint32, parts []part)
}

func only(kind model.Kind) func([]part) bool {
	return func(parts []part) bool { return len(parts) == 1 && parts[0].kind == kind && !parts[0].isLate }
}

var (
	sendShape       = shape{wire.CodeSend, only(model.Send), (*track).messageEvent, (*track).sendExit}
	recvShape       = shape{wire.CodeRecv, only(model.Recv), (*track).messageEvent, (*track).recvExit}
	isendShape      = shape{wire.CodeIsend, only(model.Isend), (*track).requestEntry, requestExit(wire.IsendExit)}
	irecvShape      = shape{wire.CodeIrecv, only(model.IrecvRequest), (*track).requestEntry, requestExit(1)}
	testShape       = shape{wire.CodeTest, nil, func(*track, uint64, uint32, []part) {}, requestExit(0)}
	sendrecvShape   = shape{wire.CodeSendrecv, isExchange, sendrecvEvents(0), sendrecvEvents(1)}
	waitShape       = shape{wire.CodeWait, areCompletions, waitEvents(0), waitEvents(1)}
	waitallShape    = shape{wire.CodeWaitall, areCompletions, waitEvents(0), waitEvents(1)}
	collectiveShape = shape{0, only(model.CollectiveEnd), (*track).collectiveEntry, (*track).collectiveExit}
)

// bareShapes write a record by itself, as a call that takes no time.
var bareShapes = map[model.Kind]*shape{
	model.Send: &sendShape, model.Recv: &recvShape, model.Isend: &isendShape, model.IrecvRequest: &irecvShape,
	model.IsendComplete: &testShape, model.Irecv: &testShape, model.CollectiveEnd: &collectiveShape,
}

// shapesOf finds the regions that are MPI calls with events of their own.
func shapesOf(defs *model.Definitions) []*shape {
	byName := map[string]*shape{
		"MPI_Recv": &recvShape, "MPI_Irecv": &irecvShape, "MPI_Sendrecv": &sendrecvShape, "MPI_Sendrecv_replace": &sendrecvShape,
		"MPI_Wait": &waitShape, "MPI_Waitall": &waitallShape, "MPI_Waitany": &waitallShape, "MPI_Waitsome": &waitallShape,
	}
	for _, mode := range wire.SendModes {
		send, isend := sendShape, isendShape
		send.code, isend.code = send.code+mode.Shift, isend.code+mode.Shift
		byName[mode.Blocking], byName[mode.NonBlocking] = &send, &isend
	}
	for _, c := range wire.Collectives {
		byName[naming.CollectiveName(c.Op)] = &collectiveShape
	}
	shapes := make([]*shape, defs.Regions.Len()+1)
	for ref, region := range defs.Regions.All() {
		shapes[ref] = byName[strings.TrimSuffix(defs.Text(region.Name), "()")]
	}
	return shapes
}

// part is a record that the plan lets the converter see, with the arguments of its events.
type part struct {
	kind model.Kind
	address
	request    uint64
	isLate     bool
	collective *wire.Collective
	time       uint64
	offset     int // in the call's events
}

// pendingCall is an open call that may yet turn out to fit its shape.
type pendingCall struct {
	shape  *shape
	region model.Ref[model.Region] // 0 for a collective outside any call of its name
	time   uint64
	inside []byte
	parts  []part
}

func (c *pendingCall) open(s *shape, region model.Ref[model.Region], time uint64) {
	*c = pendingCall{s, region, time, c.inside[:0], c.parts[:0]}
}

func (k *track) communicate(b *model.Batch, e *model.Event) {
	if e.Kind == model.CollectiveBegin && k.call.shape == nil {
		k.call.open(&collectiveShape, 0, k.time)
	}
	k.extend(wire.TagRecord, b, e)
	p, isShown := k.partOf(e)
	switch {
	case isShown && k.call.shape != nil:
		p.offset = len(k.call.inside)
		k.call.parts = append(k.call.parts, p)
	case isShown:
		k.writeBare(p)
	case e.Kind != model.CollectiveBegin:
		k.unshown[e.Kind]++
	}
	if e.Kind == model.CollectiveEnd && k.call.region == 0 {
		k.resolve()
		k.abandon() // unless it is resolved
	}
}

func (k *track) partOf(e *model.Event) (p part, isShown bool) {
	p = part{kind: e.Kind, time: k.time}
	switch e.Kind {
	case model.CollectiveBegin, model.RequestCancelled:
		return p, false
	case model.CollectiveEnd:
		return k.collectivePart(p, e)
	}
	m := e.Message()
	key := requestKey{k.rank, m.Request}
	if e.Kind == model.IsendComplete {
		serial, isKnown := k.sends.End(key, e.Location)
		p.request = sendAddress(serial)
		return p, isKnown
	}
	if !isMessage(e) {
		return p, false
	}
	switch e.Kind {
	case model.Isend:
		k.sends.Begin(key, e.Location, k.serial)
		p.request = sendAddress(k.serial)
	case model.IrecvRequest:
		k.postings.Begin(key, e.Location, k.serial)
		p.request = receiveAddress(k.serial)
	case model.Irecv:
		posting, isPosted := k.postings.End(key, e.Location)
		if isPosted {
			p.request = receiveAddress(posting)
			return p, !k.plan.refused[posting]
		}
		p.kind = model.Recv
		p.isLate = true // it is posted here
	case model.Recv:
		p.isLate = k.plan.late[k.serial]
	}
	if k.plan.refused[k.serial] {
		return p, false
	}
	p.address = k.plan.comms.address(k.rank, m)
	p.length = k.length(e.Kind, m.Bytes)
	if uint32(p.tag) != m.Tag {
		k.ledger.Add(model.Rewritten, e.Kind, tagCut)
	}
	return p, true
}

// A request's address is made up from the serial of its start, and tells its direction.
func sendAddress(serial uint64) uint64    { return serial << 1 }
func receiveAddress(serial uint64) uint64 { return serial<<1 | 1 }

// length returns the size that the converter is shown.
func (k *track) length(kind model.Kind, bytes uint64) int32 {
	if bytes > math.MaxInt32 {
		k.ledger.Add(model.Rewritten, kind, sizeClamped)
	}
	return int32(min(bytes, math.MaxInt32))
}

// collectivePart puts the root into the place of the peer.
func (k *track) collectivePart(p part, e *model.Event) (_ part, isShown bool) {
	args := e.Collective()
	comm := k.plan.comms.ofCollective(k.rank, args)
	if comm == nil {
		return p, false
	}
	member := membership{k.rank, comm}
	instance := instanceKey{comm.ref, k.joined[member]}
	k.joined[member]++
	if k.plan.broken[instance] {
		return p, false
	}
	p.collective = collectiveFor(args.Op)
	p.comm = comm.handle
	root := k.topology.Rank(args.Root)
	p.peer, _ = comm.place(root)
	size := uint64(len(comm.members))
	sent, received := p.collective.Sent.Times(size, root == k.rank), p.collective.Received.Times(size, root == k.rank)
	switch {
	case sent != 0:
		p.length = k.length(e.Kind, args.Sent/sent)
	case received != 0:
		p.length = k.length(e.Kind, args.Received/received)
	}
	return p, true
}

// resolve ends the pending call with its own events, if it fits its shape.
func (k *track) resolve() bool {
	c := k.call
	if c.shape == nil || !c.shape.fits(c.parts) {
		return false
	}
	k.call.open(nil, 0, 0)
	c.shape.entry(k, c.time, c.shape.code, c.parts)
	k.put(c.inside)
	c.shape.exit(k, k.time, c.shape.code, c.parts)
	return true
}

// abandon turns any pending call into a named region, which stays open.
func (k *track) abandon() {
	c := k.call
	if c.shape == nil {
		return
	}
	k.call.open(nil, 0, 0)
	if c.region != 0 {
		k.enterNamed(c.time, c.region, 0)
	}
	done := 0
	for _, p := range c.parts {
		k.put(c.inside[done:p.offset])
		k.writeBare(p)
		done = p.offset
	}
	k.put(c.inside[done:])
}

func (k *track) writeBare(p part) {
	s := bareShapes[p.kind]
	k.bare[0] = p
	s.entry(k, p.time, s.code, k.bare[:])
	s.exit(k, p.time, s.code, k.bare[:])
}

func (k *track) messageEvent(time uint64, code uint32, parts []part) {
	k.packed(time, code, parts[0].put(k.args[:0]).PutWord(parts[0].comm))
}

func (k *track) sendExit(time uint64, code uint32, parts []part) {
	k.packed(time, code+1, k.args[:0].PutInt(parts[0].peer).PutInt(parts[0].tag).PutWord(parts[0].comm))
}

func (k *track) recvExit(time uint64, code uint32, parts []part) { k.messageEvent(time, code+1, parts) }

func (k *track) requestEntry(time uint64, code uint32, parts []part) {
	k.packed(time, code, parts[0].put(k.args[:0]).PutWord(parts[0].request).PutWord(parts[0].comm))
}

func requestExit(shift uint32) func(*track, uint64, uint32, []part) {
	return func(k *track, time uint64, code uint32, parts []part) {
		k.packed(time, code+shift, k.args[:0].PutWord(parts[0].request))
	}
}

// isExchange also asks for one communicator, since the event has room for no more.
func isExchange(parts []part) bool {
	return len(parts) == 2 && parts[0].kind == model.Send && parts[1].kind == model.Recv && !parts[1].isLate && parts[0].comm == parts[1].comm
}

func sendrecvEvents(shift uint32) func(*track, uint64, uint32, []part) {
	return func(k *track, time uint64, code uint32, parts []part) {
		k.messageEvent(time, code+shift, parts[1:])
		k.packed(time, wire.CodeInfo, parts[0].put(k.args[:0]))
	}
}

func areCompletions(parts []part) bool {
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(p part) bool { return bareShapes[p.kind] != &testShape })
}

func waitEvents(shift uint32) func(*track, uint64, uint32, []part) {
	return func(k *track, time uint64, code uint32, parts []part) {
		if code == wire.CodeWait && len(parts) == 1 {
			k.packed(time, wire.CodeWait+shift, k.args[:0].PutWord(parts[0].request))
			return
		}
		k.packed(time, wire.CodeWaitall+shift, k.args[:0].PutInt(int32(len(parts))))
		for i := range parts {
			k.packed(time, wire.CodeInfo, k.args[:0].PutWord(parts[i].request))
		}
	}
}

func (k *track) collectiveHead(p *part) fields {
	comm := k.plan.comms.byHandle(p.comm)
	first := int32(len(comm.members))
	second, _ := comm.place(k.rank)
	if p.collective.Op == model.OpBarrier {
		first, second = second, first
	}
	return k.args[:0].PutWord(p.comm).PutInt(first).PutInt(second)
}

func (k *track) collectiveEntry(time uint64, _ uint32, parts []part) {
	p := &parts[0]
	args := k.collectiveHead(p)
	switch c := p.collective; {
	case c.Op == model.OpBarrier:
	case c.Op == model.OpBcast:
		args = args.PutInt(p.peer).PutInt(p.length)
	case c.HasRoot:
		args = args.PutInt(p.length).PutInt(p.peer)
	default:
		args = args.PutInt(p.length)
	}
	k.packed(time, wire.CodeCollectiveEntry+p.collective.Number, args)
}

func (k *track) collectiveExit(time uint64, _ uint32, parts []part) {
	k.packed(time, wire.CodeCollectiveExit+parts[0].collective.Number, k.collectiveHead(&parts[0]))
}
