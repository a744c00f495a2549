package read

import (
	"errors"
	"fmt"
	"io"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/extension"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// reader is the second pass over a file. It turns records into events, in the order of the file.
type reader struct {
	*decoder
	model.ReadOptions
	in         wire.Scanner
	extensions *extension.Scanner // nil unless the file is extended
	ranks      *topology.Ranks
	ops        []model.CollectiveOp // by operation
	excused    int64
	warned     map[model.Cause]bool

	record    wire.Record
	isPending bool // the record is read but not yet translated
	// The fields below describe the record at hand.
	batch *model.Batch
	at    locationRef
	time  uint64
	// lacksSource says that the batch ends in an event to which a source record can still apply.
	lacksSource bool

	recentStates stateCache
	calls        []relate.Regions // by location
	transfers    map[transferKey]transferCount
}

type transferKey struct {
	at               locationRef
	token, direction int32
}

// transferCount pairs the nth end on a file with its nth begin.
type transferCount struct{ begun, ended uint32 }

func newReader(c *decoder, options model.ReadOptions) *reader {
	in, extensions := c.newScanner(wire.ScanOptions{Buffer: options.Buffer, Workers: options.Workers, Progress: options.Progress})
	r := &reader{
		decoder: c, ReadOptions: options, in: in, extensions: extensions,
		ranks: topology.NewRanks(topology.New(c.defs)), ops: make([]model.CollectiveOp, c.defs.Operations.Len()+1),
		calls: make([]relate.Regions, c.defs.Locations.Len()+1), transfers: map[transferKey]transferCount{},
		warned: map[model.Cause]bool{},
	}
	for ref, operation := range c.defs.Operations.All() {
		r.ops[ref] = naming.CollectiveOp(c.defs.Text(operation.Name))
	}
	r.time, _ = c.timeline.convert(c.timeline.earliest, c.timeline.shift)
	return r
}

func (r *reader) Close() error {
	r.in.Close()
	return nil
}

func (r *reader) Read(b *model.Batch) error {
	r.batch, r.lacksSource = b, false
	for rec := &r.record; ; r.isPending = false {
		if !r.isPending {
			if err := r.in.Next(rec); err != nil {
				if errors.Is(err, io.EOF) || r.excused == r.damaged {
					return err
				}
				r.excused++ // the first pass has reported it
				continue
			}
		}
		if !rec.IsEvent {
			continue
		}
		if rec.Code == wire.CodeSource && r.isForLatest(rec) {
			r.applySource(rec)
			continue
		}
		// A batch ends only before an event, so that a source record finds the event that it is for.
		r.isPending = len(b.Events) >= r.Events || b.PayloadSize() > r.Buffer
		if r.isPending {
			return nil
		}
		if err := r.translate(rec); err != nil {
			return &model.DamageError{Path: r.part.Path, Place: r.in.Place(), Err: err}
		}
	}
}

func (r *reader) ticks(value wire.Ticks, shift uint64) uint64 {
	converted, isExact := r.timeline.convert(value, shift)
	if !isExact {
		r.Ledger.Add(model.FieldLost, 0, timeRounded)
	}
	return converted
}

func (r *reader) translate(rec *wire.Record) error {
	// A binary record that is not understood takes the time of the event before it.
	if !rec.IsUnread || !r.isBinary {
		r.time = r.ticks(rec.Time, r.timeline.shift)
	}
	r.lacksSource = false
	if !rec.HasCPU() {
		r.ownerlessEvent(rec)
		return nil
	}
	r.at = r.location(rec.CPU)
	switch rec.Code {
	case wire.CodeSend:
		r.message(model.Send, rec)
	case wire.CodeRecv:
		r.message(model.Recv, rec)
	case wire.CodeCollective:
		r.collective(rec)
	case wire.CodeIoBegin, wire.CodeIoEnd:
		r.transfer(rec)
	case wire.CodeSample:
		e := r.add(model.MetricSample)
		e.Metric().Metric = r.metrics.find(rec.Token)
		r.batch.SetValues(e, []model.Value{{Type: model.TypeUint64, Bits: rec.Value}})
	case extension.CodeSample:
		e := r.add(model.MetricSample)
		e.Metric().Metric = r.extendedMetrics.find(rec.Token)
		r.batch.SetValues(e, r.extensions.Values)
	case wire.CodeSource:
		rec.Source.IsSet = true
		r.finish(r.native(wire.CodeSource), rec, convention.Private{})
	default:
		return r.exchange(rec)
	}
	return nil
}

func (r *reader) add(kind model.Kind) *model.Event { return r.batch.Add(kind, r.at, r.time) }

func (r *reader) native(c wire.Code) *model.Event {
	e := r.add(model.NativeEvent)
	*e.Native() = model.NativeArgs{Type: r.recordTypes[c.String()], Code: uint32(c)}
	return e
}

// finish gives the last event of a record its source line and its private data.
func (r *reader) finish(e *model.Event, rec *wire.Record, n convention.Private) {
	r.lacksSource = !rec.Source.IsSet
	if rec.Source.IsSet {
		r.batch.SetAttrs(e, []model.Attr{{Key: r.sourceKey, Value: r.lines[rec.Source].Value()}})
	}
	if n.Flags != 0 {
		n.Attach(r.batch, e)
	}
}

// isForLatest reports whether a source record belongs to the event before it: that is at the same CPU and time.
func (r *reader) isForLatest(rec *wire.Record) bool {
	time, _ := r.timeline.convert(rec.Time, r.timeline.shift)
	return r.lacksSource && time == r.time && r.location(rec.CPU) == r.at
}

// applySource gives a source record to the event before it.
func (r *reader) applySource(rec *wire.Record) {
	e := &r.batch.Events[len(r.batch.Events)-1]
	n := convention.PrivateOf(r.batch, e)
	n.Flags |= convention.SourceApart
	rec.Source.IsSet = true
	r.finish(e, rec, n)
}

func (r *reader) ownerlessEvent(rec *wire.Record) {
	e := r.batch.Add(model.Comment, 0, r.time)
	if rec.IsUnread {
		e.Kind = model.Unrecognised
		*e.Native() = model.NativeArgs{Type: r.recordTypes[rec.TypeName(r.isBinary)], Code: uint32(rec.Code)}
	}
	r.batch.SetData(e, rec.Text)
}

// warn counts an oddity, with the first case as its example.
func (r *reader) warn(cause model.Cause, what string) {
	example := ""
	if !r.warned[cause] {
		example = fmt.Sprintf("%s at %s", what, r.in.Place())
		r.warned[cause] = true
	}
	fault.Warn(r.Ledger, cause, 1, example)
}

// bytesOf takes a negative size for one that has overflowed into the sign.
func bytesOf(n *convention.Private, size int64, flag convention.PrivateFlags) uint64 {
	if size < 0 {
		n.Flags |= flag
		return uint64(uint32(size))
	}
	return uint64(size)
}

func (r *reader) peer(rec *wire.Record, comm commRef, n *convention.Private) (locationRef, uint32) {
	if peer := r.location(rec.Peer); peer != 0 {
		return peer, r.ranks.Rank(comm, r.at, peer)
	}
	if rec.Peer != wire.NoCPU {
		n.Flags |= convention.HasStrayPeer
		n.Number = rec.Peer
	}
	return 0, model.NoRank
}

func (r *reader) message(kind model.Kind, rec *wire.Record) {
	var n convention.Private
	e := r.add(kind)
	m := e.Message()
	m.Comm = r.comms.find(rec.Comm)
	m.Tag = uint32(rec.Tag)
	m.Bytes = bytesOf(&n, rec.Size, convention.NegativeSize)
	m.Peer, m.Rank = r.peer(rec, m.Comm, &n)
	if m.Peer == 0 && rec.Peer >= 0 {
		r.warn(fault.Undefined, "the peer of a message")
	}
	r.finish(e, rec, n)
}

func (r *reader) collective(rec *wire.Record) {
	var n convention.Private
	e := r.add(model.Collective)
	c := e.Collective()
	c.Name = r.operations.find(rec.Token)
	c.Comm = r.comms.find(rec.Comm)
	c.Duration = r.ticks(rec.Duration, 0)
	c.Op = r.ops[c.Name]
	c.Sent = bytesOf(&n, rec.Size, convention.NegativeSize)
	c.Received = bytesOf(&n, rec.Received, convention.NegativeReceived)
	c.Root, c.Rank = r.peer(rec, c.Comm, &n)
	r.finish(e, rec, n)
}

func (r *reader) transfer(rec *wire.Record) {
	var n convention.Private
	key := transferKey{r.at, rec.Token, rec.Direction}
	count := r.transfers[key]
	e := r.add(model.IoOperationComplete)
	args := e.Io()
	switch {
	case rec.Code == wire.CodeIoBegin:
		count.begun++
		e.Kind, args.Match = model.IoOperationBegin, uint64(count.begun)
		if rec.Direction == wire.Writing {
			args.Mode = model.IoWrite
		}
	case count.ended == count.begun:
		n.Flags, n.Number = convention.HasDirection, rec.Direction
	default:
		count.ended++
		args.Match = uint64(count.ended)
	}
	r.transfers[key] = count
	// All CPUs and both directions share the handle.
	args.Match |= uint64(r.at)<<33 | uint64(rec.Direction-wire.Reading)<<32
	args.Handle = r.handles.find(rec.Token)
	args.Bytes = bytesOf(&n, rec.Size, convention.NegativeSize)
	r.finish(e, rec, n)
}
