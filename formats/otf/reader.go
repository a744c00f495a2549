package otf

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// reader decodes a file of events, snapshots or summaries.
type reader struct {
	*source
	file    *streamFile
	scope   scope
	options model.ReadOptions
	lines   *lineReader

	time        uint64
	hasTime     bool
	current     *process // nil before the first process line
	sameProcess echo
	processes   map[uint32]*process

	record record
	pairs  pairList
	attrs  []model.Attr

	hadUnknown bool
}

// process is what a reader remembers of one process.
type process struct {
	token       uint32
	location    loc
	calls       callStack
	collectives []model.CollectiveArgs // that have begun
}

func newReader(s *source, file *streamFile, options model.ReadOptions) *reader {
	return &reader{
		source: s, file: file, scope: s.scopeOf(file.stream), options: options,
		lines: newLineReader(file.part, options.Buffer, options.Progress), processes: map[uint32]*process{},
	}
}

func (r *reader) Read(b *model.Batch) error {
	for len(b.Events) < r.options.Events && (len(b.Events) == 0 || b.PayloadSize() < max(r.options.Buffer, 64*r.options.Events)) {
		if err := r.lines.fill(); err != nil {
			return r.end(err)
		}
		if r.hasTime && r.current != nil && len(r.pairs.pairs) == 0 && r.file.kind == eventsFile {
			if r.readHot(b); len(r.lines.rest()) == 0 {
				continue
			}
		}
		if err := r.readLine(b, r.lines.take()); err != nil {
			r.pairs.reset()
			if err = r.lines.reject(err, r.salvage); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) end(err error) error {
	r.lines.reportSkipped(r.options.Ledger)
	if errors.Is(err, io.EOF) && len(r.pairs.pairs) > 0 {
		return r.lines.damageAhead(errLonePairs)
	}
	return err
}

func (r *reader) Close() error { return nil }

// readLine takes a line of any kind, in any spelling.
func (r *reader) readLine(b *model.Batch, line cursor) error {
	switch {
	case line.atEnd():
		return nil
	case line.atDigit():
		time, err := line.state(math.MaxUint64)
		if err == nil {
			r.time, r.hasTime = time, true
		}
		return err
	case line.skip('*'):
		token, err := line.state(math.MaxUint32)
		if err == nil {
			r.switchTo(uint32(token))
		}
		return err
	}
	if err := r.record.read(line, r.file.kind, r.options.Ledger); err != nil {
		return err
	}
	switch {
	case r.record.code == recPair:
		return r.pairs.add(&r.record)
	case !r.hasTime || r.current == nil:
		return fmt.Errorf("%s record comes before the first time line and process line", r.record.syntax().name)
	}
	decoders[r.record.code](r, b)
	r.attach(b, &b.Events[len(b.Events)-1])
	return nil
}

func (r *reader) switchTo(token uint32) {
	if r.current != nil && r.current.token == token {
		return
	}
	r.sameProcess = newEcho(token)
	if r.current = r.processes[token]; r.current != nil {
		return
	}
	location, isGuest := r.file.guests[token]
	if !isGuest {
		location = loc(r.scope.find(processes, token))
	}
	r.current = &process{token: token, location: location}
	if _, belongs := slices.BinarySearch(r.file.locations, location); belongs {
		r.processes[token] = r.current
	} else { // it has no records here, unless the survey was left out and they are only counted
		r.current.location = r.file.locations[0]
	}
}

// attach gives an event its key-value pairs and its place in the source code.
func (r *reader) attach(b *model.Batch, e *model.Event) {
	r.attrs = r.attrs[:0]
	if f := r.record.syntax().sclField(); f != nil && r.record.numbers[f.slot] != 0 && r.sclKey != 0 && !e.Kind.IsDerived() {
		r.attrs = append(r.attrs, model.Attr{Key: r.sclKey, Value: r.scope.value(scls, r.record.numbers[f.slot])})
	}
	for _, p := range r.pairs.pairs {
		attr := model.Attr{Key: model.Ref[model.Attribute](r.scope.find(keys, p.key)), Value: p.value}
		if attr.Key != 0 && r.hasAttr(attr.Key) {
			r.options.Ledger.Lose(e.Kind, "key-value pair ignored: the record already has one with that key")
			continue
		}
		if attr.Type == model.TypeBytes {
			attr.Value = b.AddBytes(r.pairs.array(p))
		}
		r.attrs = append(r.attrs, attr)
	}
	if r.pairs.reset(); len(r.attrs) > 0 {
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
