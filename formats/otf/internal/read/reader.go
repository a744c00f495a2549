package read

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// reader decodes a file of events, snapshots or summaries.
type reader struct {
	*source
	file    *streamFile
	scope   scope
	options model.ReadOptions
	lines   *wire.LineReader

	time        uint64
	hasTime     bool
	current     *process // nil before the first process line
	sameProcess wire.Echo
	processes   map[uint32]*process

	record wire.Record
	pairs  pairList
	attrs  []model.Attr

	hadUnknown bool
}

// process is what a reader remembers of one process.
type process struct {
	token       uint32
	location    loc
	calls       relate.Regions                               // only if the trace has a Leave without a function
	collectives relate.Pending[uint64, model.CollectiveArgs] // by matching id
}

func newReader(s *source, file *streamFile, options model.ReadOptions) *reader {
	return &reader{
		source: s, file: file, scope: s.scopeOf(file.Stream), options: options,
		lines: wire.NewLineReader(file.part, options.Buffer, options.Progress), processes: map[uint32]*process{},
	}
}

func (r *reader) Read(b *model.Batch) error {
	for len(b.Events) < r.options.Events && (len(b.Events) == 0 || b.PayloadSize() < max(r.options.Buffer, 64*r.options.Events)) {
		if err := r.lines.Fill(); err != nil {
			return r.end(err)
		}
		if r.hasTime && r.current != nil && len(r.pairs.pairs) == 0 && r.file.Kind == wire.EventsFile {
			r.readFast(b)
			if len(r.lines.Rest()) == 0 {
				continue
			}
		}
		if err := r.readLine(b, r.lines.Take()); err != nil {
			r.pairs.reset()
			err = r.lines.Reject(err, r.salvage)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) end(err error) error {
	r.lines.ReportSkipped(r.options.Ledger)
	if errors.Is(err, io.EOF) && len(r.pairs.pairs) > 0 {
		return r.lines.DamageAhead(errLonePairs)
	}
	return err
}

func (r *reader) Close() error { return nil }

// readLine takes a line of any kind, in any spelling.
func (r *reader) readLine(b *model.Batch, line wire.Cursor) error {
	switch {
	case line.AtEnd():
		return nil
	case fileio.IsZeroed(line):
		r.hasTime = false // the time and the process of the next records are lost with it
		return fileio.ErrZeroed
	case line.AtDigit():
		time, err := line.State(math.MaxUint64)
		if err == nil {
			r.time = time
			r.hasTime = true
		}
		return err
	case line.At('*'):
		line.Skip()
		token, err := line.State(math.MaxUint32)
		if err == nil {
			r.switchTo(uint32(token))
		}
		return err
	}
	if err := r.record.Read(line, r.file.Kind, r.options.Ledger); err != nil {
		return err
	}
	switch {
	case r.record.Code == wire.RecPair:
		return r.pairs.add(&r.record)
	case !r.hasTime || r.current == nil:
		return fmt.Errorf("%s record comes before the first time line and process line", r.record.Syntax().Name)
	case r.record.Code == wire.EvEnter && r.current.calls.Depth() == relate.MaxDepth:
		return relate.ErrTooDeep
	}
	decoders[r.record.Code](r, b)
	r.attach(b, &b.Events[len(b.Events)-1])
	return nil
}

func (r *reader) switchTo(token uint32) {
	if r.current != nil && r.current.token == token {
		return
	}
	r.sameProcess = wire.NewEcho(token)
	r.current = r.processes[token]
	if r.current != nil {
		return
	}
	location, isGuest := r.file.guests[token]
	if !isGuest {
		location = loc(r.scope.find(wire.Processes, token))
	}
	r.current = &process{token: token, location: location}
	if _, belongs := slices.BinarySearch(r.file.locations, location); belongs {
		r.processes[token] = r.current
	} else { // it has no records here, unless the first pass was left out and they are only counted
		r.current.location = r.file.locations[0]
	}
}

// attach gives an event its key-value pairs and its place in the source code.
func (r *reader) attach(b *model.Batch, e *model.Event) {
	r.attrs = r.attrs[:0]
	if f := r.record.Syntax().SclField(); f != nil && r.record.Numbers[f.Slot] != 0 && r.sclKey != 0 && !e.Kind.IsDerived() {
		r.attrs = append(r.attrs, model.Attr{Key: r.sclKey, Value: r.scope.value(wire.Scls, r.record.Numbers[f.Slot])})
	}
	for _, p := range r.pairs.pairs {
		attr := model.Attr{Key: model.Ref[model.Attribute](r.scope.find(wire.Keys, p.key)), Value: p.value}
		if attr.Key != 0 && r.hasAttr(attr.Key) {
			r.options.Ledger.Add(model.FieldLost, e.Kind, repeatedKey)
			continue
		}
		if attr.Type == model.TypeBytes {
			attr.Value = b.AddBytes(r.pairs.array(p))
		}
		r.attrs = append(r.attrs, attr)
	}
	r.pairs.reset()
	if len(r.attrs) > 0 {
		b.SetAttrs(e, r.attrs)
	}
}

func (r *reader) hasAttr(key model.Ref[model.Attribute]) bool {
	for i := range r.attrs {
		if r.attrs[i].Key == key {
			return true
		}
	}
	return false
}
