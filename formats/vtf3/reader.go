package vtf3

import (
	"errors"
	"fmt"
	"io"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// reader is the second pass over a file. It turns records into events, in the order of the file.
type reader struct {
	*catalog
	model.ReadOptions
	in      scanner
	ranks   *topology.Ranks
	ops     []model.CollectiveOp // by operation
	excused int64
	warned  map[string]bool

	record    record
	isPending bool // the record is read but not yet translated
	// The fields below describe the record at hand.
	batch *model.Batch
	at    locationRef
	time  uint64
	// lacksSource says that the batch ends in an event to which a source record can still apply.
	lacksSource bool

	recentStates stateCache
	calls        []callStack[regionRef] // by location
	transfers    map[transferKey]transferCount
}

type transferKey struct {
	at               locationRef
	token, direction int32
}

// transferCount pairs the nth end on a file with its nth begin.
type transferCount struct{ begun, ended uint32 }

func newReader(c *catalog, options model.ReadOptions) *reader {
	r := &reader{
		catalog: c, ReadOptions: options, in: newScanner(c.part, options.Buffer, options.Progress),
		ranks: topology.NewRanks(topology.New(c.defs)), ops: make([]model.CollectiveOp, c.defs.Operations.Len()+1),
		calls: make([]callStack[regionRef], c.defs.Locations.Len()+1), transfers: map[transferKey]transferCount{},
		warned: map[string]bool{},
	}
	for ref, operation := range c.defs.Operations.All() {
		r.ops[ref] = naming.CollectiveOp(c.defs.Text(operation.Name))
	}
	r.time, _ = c.timeline.convert(c.timeline.earliest, c.timeline.shift)
	return r
}

func (*reader) Close() error { return nil }

func (r *reader) Read(b *model.Batch) error {
	r.batch, r.lacksSource = b, false
	for rec := &r.record; ; r.isPending = false {
		if !r.isPending {
			if err := r.in.next(rec); err != nil {
				if errors.Is(err, io.EOF) || r.excused == r.damaged {
					return err
				}
				r.excused++
				continue
			}
		}
		if !rec.isEvent || rec.code == codeSource && r.applySource(rec) {
			continue
		}
		if r.isPending = len(b.Events) >= r.Events || b.PayloadSize() > r.Buffer; r.isPending {
			return nil
		}
		if err := r.translate(rec); err != nil {
			return &model.DamageError{Path: r.part.Path, Place: r.in.place(), Err: err}
		}
	}
}

func (r *reader) ticks(value ticks, shift uint64) uint64 {
	converted, isExact := r.timeline.convert(value, shift)
	if !isExact {
		r.Ledger.Lose(0, "a time with a long fraction or a negative duration is rounded")
	}
	return converted
}

func (r *reader) translate(rec *record) error {
	// A binary record that is not understood takes the time of the event before it.
	if !rec.isUnread || !r.isBinary {
		r.time = r.ticks(rec.time, r.timeline.shift)
	}
	if r.lacksSource = false; !rec.hasCPU() {
		r.ownerlessEvent(rec)
		return nil
	}
	switch r.at = r.location(rec.cpu); rec.code {
	case codeSend:
		r.message(model.Send, rec)
	case codeRecv:
		r.message(model.Recv, rec)
	case codeCollective:
		r.collective(rec)
	case codeIoBegin, codeIoEnd:
		r.transfer(rec)
	case codeSample:
		e := r.add(model.MetricSample)
		e.Metric().Metric = r.metrics[rec.token]
		r.batch.SetValues(e, []model.Value{{Type: model.TypeUint64, Bits: rec.value}})
	case codeSource:
		rec.source.isSet = true
		r.finish(r.native(codeSource), rec, note{})
	default:
		return r.exchange(rec)
	}
	return nil
}

func (r *reader) add(kind model.Kind) *model.Event { return r.batch.Add(kind, r.at, r.time) }

func (r *reader) native(c code) *model.Event {
	e := r.add(model.NativeEvent)
	*e.Native() = model.NativeArgs{Type: r.recordTypes[c.String()], Code: uint32(c)}
	return e
}

// finish gives the last event of a record its source line and its note.
func (r *reader) finish(e *model.Event, rec *record, n note) {
	if r.lacksSource = !rec.source.isSet; rec.source.isSet {
		r.batch.SetAttrs(e, []model.Attr{{Key: r.sourceKey, Value: r.lines[rec.source].Value()}})
	}
	if n.flags != 0 {
		n.attach(r.batch, e)
	}
}

// applySource gives a source record to the event before it, if that is at the same CPU and time.
func (r *reader) applySource(rec *record) bool {
	time, _ := r.timeline.convert(rec.time, r.timeline.shift)
	if !r.lacksSource || time != r.time || r.location(rec.cpu) != r.at {
		return false
	}
	e := &r.batch.Events[len(r.batch.Events)-1]
	n := noteOf(r.batch, e)
	n.flags, rec.source.isSet = n.flags|sourceApart, true
	r.finish(e, rec, n)
	return true
}

func (r *reader) ownerlessEvent(rec *record) {
	e := r.batch.Add(model.Comment, 0, r.time)
	if rec.isUnread {
		e.Kind = model.Unrecognised
		*e.Native() = model.NativeArgs{Type: r.recordTypes[r.typeName(rec)], Code: uint32(rec.code)}
	}
	r.batch.SetData(e, rec.text)
}

// warn counts an oddity, with the first case as its example.
func (r *reader) warn(reason, what string) {
	example := ""
	if !r.warned[reason] {
		example, r.warned[reason] = fmt.Sprintf("%s at %s", what, r.in.place()), true
	}
	r.Ledger.Warn(reason, 1, example)
}

// bytes takes a negative size for one that has overflowed into the sign.
func (n *note) bytes(size int64, flag noteFlags) uint64 {
	if size < 0 {
		n.flags |= flag
		return uint64(uint32(size))
	}
	return uint64(size)
}

func (r *reader) peer(rec *record, comm commRef, n *note) (locationRef, uint32) {
	if peer := r.location(rec.peer); peer != 0 {
		return peer, r.ranks.Rank(comm, r.at, peer)
	}
	if rec.peer != noCPU {
		n.flags, n.number = n.flags|hasStrayPeer, rec.peer
	}
	return 0, model.NoRank
}

func (r *reader) message(kind model.Kind, rec *record) {
	var n note
	e := r.add(kind)
	m := e.Message()
	m.Comm, m.Tag, m.Bytes = r.comms[rec.comm], uint32(rec.tag), n.bytes(rec.size, negativeSize)
	if m.Peer, m.Rank = r.peer(rec, m.Comm, &n); m.Peer == 0 && rec.peer >= 0 {
		r.warn(fault.Undefined.Reason, "the peer of a message")
	}
	r.finish(e, rec, n)
}

func (r *reader) collective(rec *record) {
	var n note
	e := r.add(model.Collective)
	c := e.Collective()
	c.Name, c.Comm, c.Duration = r.operations[rec.token], r.comms[rec.comm], r.ticks(rec.duration, 0)
	c.Op, c.Sent, c.Received = r.ops[c.Name], n.bytes(rec.size, negativeSize), n.bytes(rec.received, negativeReceived)
	c.Root, c.Rank = r.peer(rec, c.Comm, &n)
	r.finish(e, rec, n)
}

func (r *reader) transfer(rec *record) {
	var n note
	key := transferKey{r.at, rec.token, rec.direction}
	count, e := r.transfers[key], r.add(model.IoOperationComplete)
	args := e.Io()
	switch {
	case rec.code == codeIoBegin:
		count.begun++
		if e.Kind, args.Match = model.IoOperationBegin, uint64(count.begun); rec.direction == writing {
			args.Mode = model.IoWrite
		}
	case count.ended == count.begun:
		n.flags, n.number = hasDirection, rec.direction
	default:
		count.ended++
		args.Match = uint64(count.ended)
	}
	r.transfers[key] = count
	// All CPUs and both directions share the handle.
	args.Match |= uint64(r.at)<<33 | uint64(rec.direction-reading)<<32
	args.Handle, args.Bytes = r.handles[rec.token], n.bytes(rec.size, negativeSize)
	r.finish(e, rec, n)
}
