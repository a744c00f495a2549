package write

import (
	"math"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// maxBuffer is as much as is worth collecting for one write.
	maxBuffer = 256 << 10
	// lastTime is the greatest time that is not reserved.
	lastTime = math.MaxUint64 - 1
)

// writer encodes one stream.
type writer struct {
	*sink
	stream    outStream
	limit     int
	tracks    [wire.StatsFile + 1]track
	processes map[loc]*outProcess
	current   *outProcess
	at        loc // as the last event gave it, which may be 0

	record        wire.Record
	scopedSamples int64
	end           heldEnd
}

// track is one of the files of a stream, with the state that its lines have set.
type track struct {
	fileio.Appender
	first, time uint64
	high        wire.Spelling // of the upper half of time
	process     *outProcess   // nil while the file is empty
}

// outProcess is what a writer remembers of one process.
type outProcess struct {
	location loc
	token    wire.Spelling
	begunBy  model.Kind // 0 before its first event
	last     model.Kind

	calls       relate.Regions                 // only if leaves may be bare
	collectives relate.Pending[uint64, uint64] // the matching id of each request
	matches     uint64                         // how many matching ids have been given out
}

func newWriter(s *sink, stream outStream, buffer int) *writer {
	w := &writer{sink: s, stream: stream, limit: min(buffer*3/4, maxBuffer), processes: map[loc]*outProcess{}}
	for kind := range w.tracks {
		w.tracks[kind].Path = wire.FileID{Stream: stream.id, Kind: wire.FileKind(kind)}.Path(s.stem)
	}
	for _, location := range stream.locations {
		w.processes[location] = &outProcess{location: location, token: wire.Spell(s.token(location.Value()))}
	}
	w.processes[0] = w.processes[stream.locations[0]]
	w.current = w.processes[0]
	return w
}

func (w *writer) Write(b *model.Batch) error {
	events := &w.tracks[wire.EventsFile]
	for i := range b.Events {
		e := &b.Events[i]
		if e.Location != w.at || e.Location == 0 {
			w.switchTo(e)
		}
		isWritten := false
		if w.Form == wire.ShortForm && w.end.process == nil {
			isWritten = w.writeFast(b, e)
		}
		if !isWritten {
			if err := w.writeAny(b, e); err != nil {
				return err
			}
		}
		if len(events.Buffer) >= w.limit {
			if err := events.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// switchTo makes the process of e the current one, and begins it if the source does not.
func (w *writer) switchTo(e *model.Event) {
	w.at, w.current = e.Location, w.processes[e.Location]
	if e.Location == 0 {
		w.Ledger.Add(model.FieldLost, e.ReadAs(), noLocation)
	}
	if !w.isOwn && w.current.begunBy == 0 && e.Kind != model.ProgramBegin && e.Kind != model.ThreadBegin {
		w.current.begunBy = model.Added
		w.writeEnd()
		w.addBoundary(wire.EvBeginProcess, model.ProgramBegin, min(e.Time, lastTime))
	}
}

// addBoundary writes a begin or an end of the current process that the source lacks. Without
// them a viewer may not show all of it.
func (w *writer) addBoundary(c wire.Code, kind model.Kind, time uint64) {
	events := &w.tracks[wire.EventsFile]
	events.Buffer = w.Append(events.stamp(w.current, max(time, events.time)), &wire.Record{Code: c}, kind)
	w.Ledger.Count(model.Balance{Kind: kind, Added: 1})
	w.Ledger.Add(model.Rewritten, kind, boundaryAdded)
}

// stamp returns the buffer with the state lines that a record needs. A time line always has a
// process line after it, since that is where the library resumes after a seek.
func (t *track) stamp(p *outProcess, time uint64) []byte {
	out := t.Buffer
	if time != t.time || t.process == nil {
		if t.process == nil {
			t.first = time
		}
		switch high := uint32(time >> 32); {
		case high == 0:
			out = wire.Spell(uint32(time)).AppendTo(out)
		case high != uint32(t.time>>32):
			t.high = wire.Spell(high)
			fallthrough
		default:
			out = wire.SpellPadded(uint32(time)).AppendTo(t.high.AppendTo(out))
		}
		out = append(out, '\n')
	} else if p == t.process {
		return out
	}
	t.time, t.process = time, p
	return append(p.token.AppendTo(append(out, '*')), '\n')
}

// writeFast writes the commonest events, and reports whether e was one of them.
func (w *writer) writeFast(b *model.Batch, e *model.Event) bool {
	events, p := &w.tracks[wire.EventsFile], w.current
	if e.Time < events.time || e.Time > lastTime || e.HasPayload() && (e.Kind != model.MetricSample || len(b.Attrs(e)) > 0) {
		return false
	}
	var out []byte
	switch e.Kind {
	case model.Enter:
		out = wire.Spell(w.enter(e)).AppendTo(append(events.stamp(p, e.Time), 'E'))
	case model.Leave:
		out = append(events.stamp(p, e.Time), 'L')
		function := w.leave(e, false)
		if function != 0 {
			out = wire.Spell(function).AppendTo(out)
		}
	case model.Send, model.Recv:
		if e.Message().Bytes > math.MaxUint32 {
			return false
		}
		c, n := w.message(e)
		out = wire.AppendHex(append(events.stamp(p, e.Time), wire.Grammar[c].Keyword[wire.ShortForm][0]), n[0])
		out = wire.AppendHex(append(out, 'L'), n[1])
		out = wire.AppendHex(append(out, 'T'), n[2])
		out = wire.AppendHex(append(out, 'C'), n[3])
	case model.MetricSample:
		members, values := w.defs.Metrics.At(e.Metric().Metric).Counters, b.Values(e)
		if len(values) != len(members) || len(values) == 0 {
			return false
		}
		w.countScoped(e)
		out = events.stamp(p, e.Time)
		tokens := w.countersOf[e.Metric().Metric]
		for i, counter := range members {
			out = wire.AppendHex(append(out, "CNT"...), uint64(tokens[i]))
			out = append(wire.AppendHex(append(out, 'V'), w.counterBits(counter, values[i])), '\n')
		}
		out = out[:len(out)-1]
	default:
		return false
	}
	out = append(out, '\n')
	events.Buffer, p.last = out, e.Kind
	return true
}

// writeAny writes an event of any kind, in either form.
func (w *writer) writeAny(b *model.Batch, e *model.Event) error {
	w.record = wire.Record{}
	refusal := encoders[e.Kind](w, b, e)
	if refusal != nil {
		w.Ledger.Refuse(e, *refusal)
		return nil
	}
	w.passEnd(e)
	t := &w.tracks[fileOf(e)]
	time := min(max(e.Time, t.time), lastTime)
	if time != e.Time {
		w.Ledger.Add(model.FieldLost, e.ReadAs(), timeMoved)
	}
	if !w.isOwn && isEnd(e.Kind) {
		w.holdEnd(b, e, time)
		return nil
	}
	t.Buffer = w.Append(w.appendAttrs(t.stamp(w.current, time), b, e), &w.record, e.ReadAs())
	if e.Kind == model.MetricSample {
		for i := 1; i < w.valueCount(b, e); i++ {
			w.sample(b, e, i)
			t.Buffer = w.Append(t.Buffer, &w.record, e.ReadAs())
		}
	}
	w.current.last = e.Kind
	return t.FlushOver(w.limit)
}

func fileOf(e *model.Event) wire.FileKind {
	switch {
	case e.Kind == model.Summary:
		return wire.StatsFile
	case e.Kind == model.Snapshot && e.Native().Code&schema.InlineFlag == 0:
		return wire.SnapsFile
	default:
		return wire.EventsFile
	}
}

func (w *writer) Close() error {
	w.Ledger.Note(counterPerScope.Note(model.Rewritten, model.MetricSample, w.scopedSamples, ""))
	w.writeEnd()
	events := &w.tracks[wire.EventsFile]
	for _, location := range w.stream.locations {
		p := w.processes[location]
		w.current = p
		if !w.isOwn && p.begunBy != 0 && !isEnd(p.last) {
			w.addBoundary(wire.EvEndProcess, model.ProgramEnd, events.time)
		}
	}
	if events.process != nil {
		w.cover(events.first, events.time)
	} else { // the library reads no stream at all if one lacks its state lines
		events.process = w.processes[0]
	}
	for kind := range w.tracks {
		if t := &w.tracks[kind]; t.process != nil {
			// The library repeats the last state at the end, and looks for it there.
			t.Buffer = append(t.process.token.AppendTo(append(wire.AppendHex(t.Buffer, t.time), "\n*"...)), '\n')
			if err := w.finish(&t.Appender, wire.FileKind(kind)); err != nil {
				return err
			}
		}
	}
	return nil
}
