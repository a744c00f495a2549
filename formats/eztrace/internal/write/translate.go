package write

import (
	"context"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// mostTranslators is where more would gain little, since each reads all of the spool.
const mostTranslators = 4

// translator writes some of the ranks of any trace as EZTrace events.
type translator struct {
	*encoder
	plan            *plan
	scale           timescale
	threads         []*track   // by location; nil for those of other translators
	ranks           [][]*track // the main thread first
	regions         []namedRegion
	sends, postings relate.Pending[requestKey, uint64] // the serials at which pending requests began
	joined          map[membership]int                 // how many collectives
	totals          map[relate.Series]uint64           // the last values of accumulated counters
	serial          uint64
	rounded         [256]int64
	unshown         [256]int64
	isTooDeep       bool  // a thread has more open calls than the decoder takes
	failure         error // of a file
	// Scratch space.
	encoded, body []byte
	args          fields
	bare          [1]part
}

// track is a thread that is being written.
type track struct {
	*translator
	file     *litl.Writer
	rank     int
	number   int
	location location
	time     uint64
	hasBegun bool
	stack    relate.Stack[namedCall]
	call     pendingCall
}

func (e *encoder) translate(ctx context.Context) ([]*litl.Writer, error) {
	if err := e.finishPlan(ctx); err != nil {
		return nil, err
	}
	processes := [][]location{{0}}
	if len(e.topology.Processes) > 0 {
		processes = nil
		for _, p := range e.topology.Processes {
			processes = append(processes, p.Locations)
		}
	}
	translators := make([]*translator, min(max(e.out.Jobs, 1), mostTranslators, len(processes)))
	scale, regions := e.timescale(), e.nameRegions()
	for i := range translators {
		translators[i] = &translator{
			encoder: e, plan: e.planner.plan, scale: scale, regions: regions, threads: make([]*track, e.defs.Locations.Len()+1),
			joined: map[membership]int{}, totals: map[relate.Series]uint64{},
		}
	}
	definitions := translators[0].definitions()
	checksum := wire.Checksum(definitions)
	files := make([]*litl.Writer, len(processes))
	for rank, locations := range processes {
		file, err := e.newFile(strconv.Itoa(rank), len(locations))
		if err != nil {
			return nil, err
		}
		files[rank] = file
		translators[rank*len(translators)/len(processes)].startRank(file, rank, locations, checksum)
	}
	first := translators[0].ranks[0][0]
	first.threads[0] = first
	for piece := range wire.Pieces(definitions) {
		first.put(wire.AppendExtension(nil, first.time, wire.TagDefinitions, piece))
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, t := range translators {
		group.Go(func() error { return t.run(ctx) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return files, closeAll(files)
}

func (t *translator) definitions() []byte {
	written := t.defs.Clone()
	t.plan.strings.EmptyTheRest(written, wire.Held)
	t.scale.convertDefinitions(written, t.ledger)
	return wire.AppendDefinitions(nil, written)
}

func (t *translator) startRank(file *litl.Writer, rank int, locations []location, checksum uint32) {
	file.System = "tracecvt localhost" // one host, since all times are on one clock
	start := t.scale.time(t.earliest)
	tracks := make([]*track, len(locations))
	for number, at := range locations {
		tracks[number] = &track{translator: t, file: file, rank: rank, number: number, location: at, time: start}
		t.threads[at] = tracks[number]
	}
	t.ranks = append(t.ranks, tracks)
	tracks[0].declare()
	for _, k := range tracks {
		k.put(wire.AppendExtension(nil, start, wire.TagThread, wire.ThreadBody(checksum, k.location)))
	}
}

func (t *translator) run(ctx context.Context) error {
	nested, err := newNesting(ctx, t)
	if err != nil {
		return err
	}
	if err := t.events.Replay(ctx, 0, nested.write); err != nil {
		return err
	}
	if err := nested.mender.Finish(t.latest, nested); err != nil {
		return err
	}
	t.finish()
	if t.isTooDeep {
		return relate.ErrTooDeep
	}
	return nil
}

// declare starts a process. MPI_Init has the same time in all, which keeps them aligned.
func (k *track) declare() {
	if k.plan.hasMPI {
		k.packed(k.time, wire.CodeInit, k.args[:0].PutInt(int32(k.rank)).PutInt(int32(len(k.topology.Processes))).
			PutInt(wire.AnySource).PutInt(wire.AnyTag).PutWord(0).PutInt(wire.ProcNull))
		k.packed(k.time, wire.CodeInitComms, k.args[:0].PutWord(worldHandle).PutWord(selfHandle))
	}
	k.begin()
	if k.location == 0 {
		return
	}
	for _, comm := range k.plan.declared[k.rank] {
		k.packed(k.time, wire.CodeNewComm, k.args[:0].PutWord(comm.handle).PutInt(int32(len(comm.members))))
		for _, member := range comm.members {
			k.packed(k.time, wire.CodeCommMember, k.args[:0].PutInt(member))
		}
	}
	if counters := k.plan.counters; len(counters) > 0 {
		k.packed(k.time, wire.CodeCounters, k.args[:0].PutInt(int32(len(counters))))
		for index, counter := range counters {
			name := []byte(showable(k.defs.Text(k.defs.Counters.At(counter).Name)) + "\x00")
			k.packed(k.time, wire.CodeCounterSetup, k.args[:0].PutInt(int32(index)).PutInt(int32(counter)))
			k.event(&litl.Event{Time: k.time, Code: wire.CodeCounterSetup, Type: litl.Raw, Data: name})
			k.event(&litl.Event{Time: k.time, Code: wire.CodeCounterSetup, Type: litl.Raw, Data: name})
		}
	}
}

func (k *track) begin() {
	k.hasBegun = true
	k.event(&litl.Event{Time: k.time, Code: wire.CodeThreadStart})
}

func (t *translator) finish() {
	for _, tracks := range t.ranks {
		var end uint64
		for i := len(tracks) - 1; i >= 0; i-- {
			k := tracks[i]
			k.abandon()
			if i == 0 {
				k.time = max(k.time, end)
			}
			end = max(end, k.time)
			if k.hasBegun {
				k.event(&litl.Event{Time: k.time, Code: wire.CodeThreadEnd})
			}
		}
	}
	for kind := range model.Kinds() {
		t.ledger.Note(timeRounded.Note(model.FieldLost, kind, t.rounded[kind], ""))
		t.ledger.Note(onlyExtension.Note(model.Rewritten, kind, t.unshown[kind], ""))
	}
}

// write translates the event of the spool that has the translator's serial.
// A leave that isStray ends no region of the converter.
func (k *track) write(b *model.Batch, e *model.Event, isStray bool) {
	if e.Kind == model.NativeEvent {
		k.ledger.Refuse(e, onlyInCopy)
		return
	}
	if len(k.call.inside) > maxPendingCall {
		k.abandon()
	}
	k.advance(e)
	if e.Location == 0 {
		k.extend(wire.TagGlobal, b, e)
		k.unshown[e.Kind]++
		return
	}
	switch e.Kind {
	case model.Enter:
		k.enter(b, e)
	case model.Leave:
		k.leave(b, e, isStray)
	case model.Send, model.Isend, model.Recv, model.Irecv, model.IrecvRequest, model.IsendComplete, model.RequestCancelled,
		model.CollectiveBegin, model.CollectiveEnd:
		k.communicate(b, e)
	default:
		k.extend(wire.TagRecord, b, e)
		k.show(b, e)
	}
}

// advance sets the thread's time, which must not decrease.
func (k *track) advance(e *model.Event) {
	time := k.scale.time(e.Time)
	isClamped := k.scale.convertArguments(e)
	switch {
	case k.scale.isExact(e.Time, time):
	case k.scale.isClamped(time):
		isClamped = true
	default:
		k.rounded[e.Kind]++
	}
	if isClamped {
		k.ledger.Add(model.FieldLost, e.Kind, timeClamped)
	}
	if time < k.time {
		k.ledger.Add(model.FieldLost, e.Kind, timeForward)
	}
	k.time = max(k.time, time)
	if !k.hasBegun {
		k.begin()
	}
}

// show restates an extension record for the converter, if there is a way.
func (k *track) show(b *model.Batch, e *model.Event) {
	switch values := b.Values(e); e.Kind {
	case model.MetricSample:
		k.showSample(e, values)
	case model.Point:
		if recorded, ok := k.bareEvent(b, e); ok {
			k.event(&recorded)
			return
		}
		k.enterNamed(k.time, e.Call().Region, 0)
		k.stack.Pop()
		k.leaveNamed()
	case model.Unrecognised:
		recorded := litl.Event{Time: k.time, Code: e.Native().Code, Data: b.Data(e)}
		if len(values) == 1 {
			recorded.Type = litl.Type(values[0].Bits)
		}
		if litl.IsPortable(&recorded) && recorded.Code != wire.CodeExtension && !k.decoder.Interprets(&recorded) {
			k.event(&recorded)
		}
	default:
		k.unshown[e.Kind]++
	}
}

// bareEvent returns the bare LiTL event that a point was made from, if it still bears its name.
func (k *track) bareEvent(b *model.Batch, e *model.Event) (recorded litl.Event, ok bool) {
	for rest := b.Private(e); k.isCopy() && len(rest) > 0; {
		rest, ok = litl.Cut(rest, &recorded)
		if !ok {
			break
		}
	}
	recorded.Time = k.time
	return recorded, ok && litl.IsPortable(&recorded) && k.regions[e.Call().Region].name == wire.BareName(recorded.Code)
}

// extend writes an event as an extension record.
func (k *track) extend(tag byte, b *model.Batch, e *model.Event) {
	k.body = wire.AppendRecord(k.body[:0], b, e)
	k.encoded = wire.AppendExtension(k.encoded[:0], k.time, tag, k.body)
	k.put(k.encoded)
}

func (k *track) packed(time uint64, code uint32, args fields) {
	k.args = args
	k.event(&litl.Event{Time: time, Code: code, Type: litl.Packed, Data: args})
}

func (k *track) event(e *litl.Event) {
	if k.call.shape != nil {
		k.call.inside = litl.Append(k.call.inside, e)
		return
	}
	k.file.WriteEvent(k.number, e)
	k.check()
}

// put adds encoded events to the file, or to the call whose form is not yet decided.
func (k *track) put(events []byte) {
	if k.call.shape != nil {
		k.call.inside = append(k.call.inside, events...)
		return
	}
	k.file.Write(k.number, events)
	k.check()
}

func (k *track) check() {
	if k.file.Err() != nil {
		k.failure = k.file.Err()
	}
}
