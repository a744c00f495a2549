package read

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// maxSkimmed bounds the definitions that events alone can bring about.
const maxSkimmed = 1 << 22

// opening is a file together with the number of one of its handles.
type opening struct {
	file   token
	stream uint32 // if it has a file of its own under that token; otherwise 0
	handle uint64
}

// usage is a process group as events use it.
type usage struct {
	group    token
	stream   uint32 // as in opening
	asWindow bool
}

// skimmed is what only the events of a trace tell.
type skimmed struct {
	undefined               map[token]bool
	usages                  map[usage]bool
	openings                map[opening]bool
	codes                   [wire.CodeCount]bool
	hasScl                  bool
	bareLeaves, namedLeaves int64
}

func newSkimmed() skimmed {
	return skimmed{undefined: map[token]bool{}, usages: map[usage]bool{}, openings: map[opening]bool{}}
}

func (d *skimmed) merge(other *skimmed) {
	maps.Copy(d.undefined, other.undefined)
	maps.Copy(d.usages, other.usages)
	maps.Copy(d.openings, other.openings)
	for c, seen := range other.codes {
		d.codes[c] = d.codes[c] || seen
	}
	d.hasScl = d.hasScl || other.hasScl
	d.bareLeaves, d.namedLeaves = d.bareLeaves+other.bareLeaves, d.namedLeaves+other.namedLeaves
}

func (d *skimmed) checkSize(path string) error {
	if len(d.undefined)+len(d.usages)+len(d.openings) > maxSkimmed {
		return fmt.Errorf("%s: events use more than the limit of %d undefined tokens and file handles", path, maxSkimmed)
	}
	return nil
}

func compareTokens(a, b token) int {
	return cmp.Or(cmp.Compare(a.space, b.space), cmp.Compare(a.id, b.id))
}

// firstPass skims all files of events, and fills in the processes of each.
func (s *source) firstPass(ctx context.Context, in model.Input) (*skimmed, error) {
	all := newSkimmed()
	skim := func(ctx context.Context, file *streamFile) (*skimmer, error) {
		v := &skimmer{skimmed: newSkimmed(), file: file, scope: s.scopeOf(file.Stream), processes: map[uint32]bool{}}
		return v, v.run(ctx)
	}
	err := kit.FirstPass(ctx, in, &s.findings, s.files, skim, func(file *streamFile, v *skimmer) error {
		file.seen = slices.Sorted(maps.Keys(v.processes))
		all.merge(&v.skimmed)
		return all.checkSize(file.part.Path)
	})
	return &all, err
}

// skimmer skims one file. It passes over damage, which the reader reports in its place.
type skimmer struct {
	skimmed
	file        *streamFile
	scope       scope
	processes   map[uint32]bool // that have records
	process     uint32
	sameProcess wire.Echo
	isNew       bool // no record of process has been seen since it became the current one
	named       bool // there has been a process line
	record      wire.Record
	lastUsage   usage
}

func (v *skimmer) run(ctx context.Context) error {
	lines := wire.NewLineReader(v.file.part, wire.SmallBuffer, nil)
	for lines.Fill() == nil {
		v.skim(lines.Rest())
		lines.Next = len(lines.Block)
		if err := cmp.Or(ctx.Err(), v.checkSize(v.file.part.Path)); err != nil {
			return err
		}
		if len(v.processes) > maxSkimmed {
			return fmt.Errorf("%s: more than the limit of %d processes", v.file.part.Path, maxSkimmed)
		}
	}
	return nil
}

// skim takes a block of lines.
func (v *skimmer) skim(block []byte) {
	for i, end := 0, 0; i < len(block); i = end + 1 {
		if wire.DigitValues[block[i]] != wire.NotDigit {
			end = i + bytes.IndexByte(block[i:], '\n')
			end += v.sameProcess.Match(block[end:])
			continue
		}
		end = v.skimFast(block, i)
		if end == 0 {
			end = i + bytes.IndexByte(block[i:], '\n')
			v.inspect(block[i:end])
		}
	}
}

// skimFast knows the same events by sight as the reader. It returns the end of the line, or 0.
func (v *skimmer) skimFast(block []byte, i int) (end int) {
	if v.file.Kind != wire.EventsFile {
		return 0
	}
	var id, group uint64
	switch block[i] {
	case 'E', 'L':
		id, end = wire.ScanHex(block, i+1)
		if block[end] != '\n' || end-i > 9 {
			return 0
		}
		if block[i] == 'L' {
			v.leave(uint32(id))
		} else {
			v.use(wire.Functions, uint32(id))
		}
	case 'C':
		id, _, end = wire.ScanCounter(block, i)
		if end != 0 {
			v.use(wire.Counters, uint32(id))
		}
	case 'S', 'R':
		id, _, _, group, end = wire.ScanMessage(block, i)
		if end != 0 {
			v.codes[wire.EvSend] = true
			v.record.Code = wire.EvSend
			v.use(wire.Processes, uint32(id))
			v.use(wire.Groups, uint32(group))
			v.addUse(token{wire.Groups, uint32(group)})
		}
	}
	return end
}

func (v *skimmer) switchTo(process uint32) {
	if process != v.process || !v.named {
		v.process = process
		v.sameProcess = wire.NewEcho(process)
		v.isNew = true
		v.named = true
	}
}

func (v *skimmer) sawRecord() {
	if v.isNew {
		v.processes[v.process] = true
		v.isNew = false
	}
}

func (v *skimmer) use(sp wire.Space, id uint32) {
	v.sawRecord()
	if t := (token{sp, id}); v.scope.find(sp, id) == 0 && !t.meansNone() {
		v.undefined[t] = true
	}
}

func (v *skimmer) leave(function uint32) {
	if function == 0 {
		v.sawRecord()
		v.bareLeaves++
	} else {
		v.use(wire.Functions, function)
		v.namedLeaves++
	}
}

func (v *skimmer) inspect(line wire.Cursor) {
	if line.AtEnd() || line.AtDigit() {
		return
	}
	if line.At('*') {
		line.Skip()
		process, err := line.State(math.MaxUint32)
		if err == nil {
			v.switchTo(uint32(process))
		}
		return
	}
	r := &v.record
	if err := r.Parse(line, v.file.Kind); err != nil {
		return // the reader reports it
	}
	v.sawRecord()
	v.codes[r.Code] = true
	fields := r.Syntax().Fields
	for i := range fields {
		switch f, id := &fields[i], uint32(r.Numbers[fields[i].Slot]); {
		case f.Space == wire.NoSpace:
		case f.Space == wire.Functions && r.Code == wire.EvLeave:
			v.leave(id)
		default:
			v.use(f.Space, id)
			v.addUse(token{f.Space, id})
		}
	}
}

// addUse records what a token in the current event calls for besides its definition.
func (v *skimmer) addUse(t token) {
	c := v.record.Code
	if c < wire.EvEnter || c > wire.EvRmaEnd {
		return
	}
	switch t.space {
	case wire.Scls:
		v.hasScl = v.hasScl || t.id != 0
	case wire.Groups:
		if u := (usage{t, v.definingStream(t), c >= wire.EvPut}); u != v.lastUsage {
			v.usages[u] = true
			v.lastUsage = u
		}
	case wire.Files:
		v.openings[opening{t, v.definingStream(t), v.record.Number("handle")}] = true
	}
}

func (v *skimmer) definingStream(t token) uint32 {
	if v.scope.local[t] != 0 {
		return v.file.Stream
	}
	return 0
}
