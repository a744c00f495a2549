package read

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

func extensionRules() []rule {
	return []rule{{code: wire.CodeExtension, layout: textLayout, scan: (*firstPass).extension, emit: func(t *thread, f fields) {
		if tag, _ := wire.ParseExtension(f); tag == 0 {
			t.carry(&t.next)
		}
	}}}
}

// extensions is what the first pass finds in the extension records of a process.
type extensions struct {
	hasSystem   bool
	definitions []byte
	checksum    uint32
	threads     int // that have a record with this checksum
}

func (s *firstPass) extension(f fields) {
	switch tag, body := wire.ParseExtension(f); tag {
	case wire.TagSystem:
		s.system, s.extensions.hasSystem = string(body), true
	case wire.TagDefinitions:
		s.extensions.definitions = append(s.extensions.definitions, body...)
	case wire.TagThread:
		s.extensions.checksum, s.thread.location = wire.ParseThread(body)
		s.extensions.threads++
	}
}

var errBadExtension = errors.New("an extension record that tracecvt wrote is corrupt")

func (s *source) hasExtensions() bool {
	return slices.ContainsFunc(s.processes, func(p *process) bool { return p.extensions.threads > 0 })
}

// restoreDefinitions takes the definitions from the extension records if tracecvt wrote all
// of the trace. Any other trace that has some is read as EZTrace's own tools would read it.
func (s *source) restoreDefinitions() error {
	if !s.hasExtensions() {
		return nil
	}
	first := s.processes[0]
	isStranger := func(p *process) bool {
		if p.extensions.threads == 0 {
			return p.data != nil && len(p.data.Damage) == 0
		}
		return p.extensions.checksum != first.extensions.checksum
	}
	if first.extensions.definitions == nil || slices.ContainsFunc(s.processes, isStranger) {
		fault.Warn(&s.findings, extensionsUnused, 1, "")
		return nil
	}
	defs, kinds, ok := wire.ParseDefinitions(first.extensions.definitions)
	first.extensions.definitions = nil
	for _, p := range s.processes {
		for i := range p.threads {
			ok = ok && wire.Exists(defs, model.DefLocation, uint64(p.threads[i].location))
		}
	}
	if !ok {
		return s.tolerate(&model.DamageError{Path: first.part.Path, Err: errBadExtension})
	}
	s.defs, s.kinds = defs, kinds
	s.isExtended = true
	return nil
}

// restore interprets an event of a trace that tracecvt wrote. Its records are in the extension
// records and the named regions; the other events restate them for the converter.
func (t *thread) restore(e *litl.Event) {
	switch {
	case e.Code == wire.CodeExtension:
		t.restoreExtension(wire.ParseExtension(e.Data))
	case e.Code == wire.CodeUserLeave && t.stack.Depth() > 0:
		t.exiting = t.stack.Pop().Value
		if t.exiting.region != 0 {
			t.leave()
		}
	case e.Code&wire.ModuleMask == wire.ModuleUser && e.Type == litl.Raw && ruleFor(e.Code, e) != nil:
		// The number of the region follows its name. It is 0 if an extension record gives it.
		_, after, _ := bytes.Cut(e.Data, []byte{0})
		region, _ := binary.Uvarint(after)
		if t.location == 0 || !wire.Exists(t.reader.defs, model.DefRegion, region) {
			t.badExtension()
			region = 0
		}
		t.push(model.Ref[model.Region](region), userCall)
		if region != 0 {
			t.add(model.Enter).Call().Region = t.top().region
		}
	}
}

func (t *thread) restoreExtension(tag byte, body []byte) {
	if tag == wire.TagStart || t.longBody != nil {
		t.longBody = append(t.longBody, body...)
		if tag == wire.TagStart {
			return
		}
		body, t.longBody = t.longBody, nil
	}
	at := t.location
	switch tag {
	case wire.TagRecord:
	case wire.TagGlobal:
		at = 0
	case wire.TagLeave:
		if t.stack.Depth() > 0 {
			t.top().region = 0
		}
		if len(body) == 0 {
			return
		}
	case wire.TagDefinitions, wire.TagThread, wire.TagSystem:
		return
	default:
		t.badExtension()
		return
	}
	r := t.reader
	isSound := (at != 0 || tag == wire.TagGlobal) && r.record.Parse(r.out, r.defs, body, at, t.time)
	if !isSound {
		t.badExtension()
		return
	}
	nameOwnRoot(&r.out.Events[len(r.out.Events)-1])
}

// nameOwnRoot completes the record of a root on an inter-communicator. The first release wrote
// only that it is the root, and no location.
func nameOwnRoot(e *model.Event) {
	switch e.Kind {
	case model.CollectiveEnd, model.CollectiveComplete:
		if args := e.Collective(); args.Rank == model.RootSelf && args.Root == 0 {
			args.Root = e.Location
		}
	}
}

func (t *thread) badExtension() {
	err := &model.DamageError{Path: t.part.Path, Place: fmt.Sprint("thread ", t.number), Err: errBadExtension}
	switch {
	case !t.reader.salvage:
		t.reader.fail(err)
	case !t.hasBadExtension:
		t.hasBadExtension = true
		t.reader.options.Ledger.Miss(err)
	}
}
