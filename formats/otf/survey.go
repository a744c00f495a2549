package otf

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// maxDiscoveries bounds the definitions that events alone can bring about.
const maxDiscoveries = 1 << 22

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

// discoveries is what only the events of a trace tell.
type discoveries struct {
	undefined               map[token]bool
	usages                  map[usage]bool
	openings                map[opening]bool
	codes                   [codeCount]bool
	hasScl                  bool
	bareLeaves, namedLeaves int64
}

func newDiscoveries() discoveries {
	return discoveries{undefined: map[token]bool{}, usages: map[usage]bool{}, openings: map[opening]bool{}}
}

func (d *discoveries) merge(other *discoveries) {
	maps.Copy(d.undefined, other.undefined)
	maps.Copy(d.usages, other.usages)
	maps.Copy(d.openings, other.openings)
	for c, seen := range other.codes {
		d.codes[c] = d.codes[c] || seen
	}
	d.hasScl = d.hasScl || other.hasScl
	d.bareLeaves, d.namedLeaves = d.bareLeaves+other.bareLeaves, d.namedLeaves+other.namedLeaves
}

func (d *discoveries) checkSize(path string) error {
	if len(d.undefined)+len(d.usages)+len(d.openings) > maxDiscoveries {
		return fmt.Errorf("%s: events use more than the limit of %d undefined tokens and file handles", path, maxDiscoveries)
	}
	return nil
}

func compareTokens(a, b token) int {
	return cmp.Or(cmp.Compare(a.space, b.space), cmp.Compare(a.id, b.id))
}

// survey skims all files of events, and fills in the processes of each.
func (s *source) survey(ctx context.Context, jobs int) (*discoveries, error) {
	all := newDiscoveries()
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(jobs, 1))
	for _, file := range s.files {
		group.Go(func() error {
			v := surveyor{discoveries: newDiscoveries(), file: file, scope: s.scopeOf(file.stream), processes: map[uint32]bool{}}
			if err := v.run(ctx); err != nil {
				return err
			}
			file.seen = slices.Sorted(maps.Keys(v.processes))
			mutex.Lock()
			defer mutex.Unlock()
			all.merge(&v.discoveries)
			return all.checkSize(file.part.Path)
		})
	}
	return &all, group.Wait()
}

// surveyor skims one file. It passes over damage, which the reader reports in its place.
type surveyor struct {
	discoveries
	file        *streamFile
	scope       scope
	processes   map[uint32]bool // that have records
	process     uint32
	sameProcess echo
	isNew       bool // no record of process has been seen since it became the current one
	named       bool // there has been a process line
	record      record
	lastUsage   usage
}

func (v *surveyor) run(ctx context.Context) error {
	lines := newLineReader(v.file.part, smallBuffer, nil)
	for lines.fill() == nil {
		v.skim(lines.rest())
		lines.next = len(lines.block)
		if err := cmp.Or(ctx.Err(), v.checkSize(v.file.part.Path)); err != nil {
			return err
		} else if len(v.processes) > maxDiscoveries {
			return fmt.Errorf("%s: more than the limit of %d processes", v.file.part.Path, maxDiscoveries)
		}
	}
	return nil
}

// skim takes a block of lines.
func (v *surveyor) skim(block []byte) {
	for i, end := 0, 0; i < len(block); i = end + 1 {
		if digitValues[block[i]] != notDigit {
			end = i + bytes.IndexByte(block[i:], '\n')
			end += v.sameProcess.match(block[end:])
		} else if end = v.skimHot(block, i); end == 0 {
			end = i + bytes.IndexByte(block[i:], '\n')
			v.inspect(block[i:end])
		}
	}
}

// skimHot knows the same events by sight as the reader. It returns the end of the line, or 0.
func (v *surveyor) skimHot(block []byte, i int) (end int) {
	if v.file.kind != eventsFile {
		return 0
	}
	var id, group uint64
	switch block[i] {
	case 'E', 'L':
		id, end = scanHex(block, i+1)
		if block[end] != '\n' || end-i > 9 {
			return 0
		}
		if block[i] == 'L' {
			v.leave(uint32(id))
		} else {
			v.use(functions, uint32(id))
		}
	case 'C':
		if id, _, end = scanCounter(block, i); end != 0 {
			v.use(counters, uint32(id))
		}
	case 'S', 'R':
		if id, _, _, group, end = scanMessage(block, i); end != 0 {
			v.codes[evSend], v.record.code = true, evSend
			v.use(processes, uint32(id))
			v.use(groups, uint32(group))
			v.noteUse(token{groups, uint32(group)})
		}
	}
	return end
}

func (v *surveyor) switchTo(process uint32) {
	if process != v.process || !v.named {
		v.process, v.sameProcess, v.isNew, v.named = process, newEcho(process), true, true
	}
}

func (v *surveyor) sawRecord() {
	if v.isNew {
		v.processes[v.process], v.isNew = true, false
	}
}

func (v *surveyor) use(sp space, id uint32) {
	v.sawRecord()
	if t := (token{sp, id}); v.scope.find(sp, id) == 0 && !t.meansNone() {
		v.undefined[t] = true
	}
}

func (v *surveyor) leave(function uint32) {
	if function == 0 {
		v.sawRecord()
		v.bareLeaves++
	} else {
		v.use(functions, function)
		v.namedLeaves++
	}
}

func (v *surveyor) inspect(line cursor) {
	if line.atEnd() || line.atDigit() {
		return
	}
	if line.skip('*') {
		if process, err := line.state(math.MaxUint32); err == nil {
			v.switchTo(uint32(process))
		}
		return
	}
	r := &v.record
	if r.parse(line, v.file.kind) != nil {
		return
	}
	v.sawRecord()
	v.codes[r.code] = true
	fields := r.syntax().fields
	for i := range fields {
		switch f, id := &fields[i], uint32(r.numbers[fields[i].slot]); {
		case f.space == noSpace:
		case f.space == functions && r.code == evLeave:
			v.leave(id)
		default:
			v.use(f.space, id)
			v.noteUse(token{f.space, id})
		}
	}
}

// noteUse records what a token in the current event calls for besides its definition.
func (v *surveyor) noteUse(t token) {
	c := v.record.code
	if c < evEnter || c > evRmaEnd {
		return
	}
	switch t.space {
	case scls:
		v.hasScl = v.hasScl || t.id != 0
	case groups:
		if u := (usage{t, v.definingStream(t), c >= evPut}); u != v.lastUsage {
			v.usages[u], v.lastUsage = true, u
		}
	case files:
		v.openings[opening{t, v.definingStream(t), v.record.number("handle")}] = true
	}
}

func (v *surveyor) definingStream(t token) uint32 {
	if v.scope.local[t] != 0 {
		return v.file.stream
	}
	return 0
}
