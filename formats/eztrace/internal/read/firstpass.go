package read

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/model"
)

type location = model.Ref[model.Location]

// process is what the first pass learns about one process. Readers do not change it.
type process struct {
	data    *litl.Process // nil for a rank whose file is missing
	file    *litl.File
	part    model.Part
	system  string // the uname of its host; an archive has only the first one's
	threads []threadFacts
	main    int // the thread that called MPI_Init

	isBare       bool   // it has no events of EZTrace
	mpiModule    uint32 // what the build numbers MPI as
	init         mpiInit
	hasWildcards bool
	isSpawned    bool
	parentPID    int32
	spawns       []*spawnRecord
	seats        map[teamSeat]bool
	files        map[ioTarget]model.Ref[model.Handle]
	counters     map[int32]counter
	extensions   extensions

	index      int32
	label      string // its rank, after those of its ancestors; or its number if it has none
	world      *world
	parentPort *port
	teams      map[int32]model.Ref[model.Comm] // by size
	ref        model.Ref[model.Process]
	shift      int64 // what aligns its clock
}

type threadFacts struct {
	location  location
	comms     []*commRecord
	mastered  []teamRun
	cancelled map[int64]bool // the events that start a request which is cancelled, counted from 1

	// The state of the first pass.
	previous uint32 // code
	members  []byte
	counter  int32
	starts   map[uint64]int64 // the event that last started a request, by its address
}

// mpiInit is the event of MPI_Init.
type mpiInit struct {
	isKnown                     bool
	time                        uint64
	rank, size                  int32
	anySource, anyTag, procNull int32
}

// openMPI is assumed without an Init.
var openMPI = mpiInit{anySource: wire.AnySource, anyTag: wire.AnyTag, procNull: wire.ProcNull}

func (p *process) mainLocation() location {
	if p == nil {
		return 0
	}
	return p.threads[p.main].location
}

func (p *process) title() string {
	if p.world == nil {
		return "Process " + p.label
	}
	return "MPI Rank " + p.label
}

func (p *process) host() string {
	if words := strings.Fields(p.system); len(words) > 1 {
		return words[1]
	}
	return "unknown host"
}

// canonical returns a code as the tables have it.
func (p *process) canonical(code uint32) uint32 {
	if p.mpiModule == wire.ModuleMPI {
		return code
	}
	switch code & wire.ModuleMask {
	case p.mpiModule, wire.ModuleMPI:
		return code ^ p.mpiModule ^ wire.ModuleMPI
	default:
		return code
	}
}

// needs lists what the events call for that all processes share.
type needs struct {
	calls                   []bool
	userRegions             map[string]bool
	bareCodes               map[uint32]bool
	threads, memory, window bool
}

func newNeeds() needs {
	return needs{calls: make([]bool, len(calls)), userRegions: map[string]bool{}, bareCodes: map[uint32]bool{}}
}

func (n *needs) add(other *needs) {
	for i, isUsed := range other.calls {
		n.calls[i] = n.calls[i] || isUsed
	}
	maps.Copy(n.userRegions, other.userRegions)
	n.threads = n.threads || other.threads
	n.memory = n.memory || other.memory
	n.window = n.window || other.window
}

// sharedTexts keeps one copy of what many processes record alike.
type sharedTexts struct{ texts sync.Map }

func (s *sharedTexts) share(data []byte) string {
	text := string(data)
	shared, _ := s.texts.LoadOrStore(text, text)
	return shared.(string)
}

// firstPass is the first pass over one process. It sees each thread's events in order, but not
// those of different threads.
type firstPass struct {
	*process
	needs       needs
	memberLists *sharedTexts
	handles     map[uint64]*commRecord
	isEZTrace   bool
	hasAltInit  bool

	index  int // of the thread that the event is in
	thread *threadFacts
	time   uint64
}

// scanAll runs the first pass over all processes.
func (s *source) scanAll(ctx context.Context, in model.Input) (*needs, error) {
	var memberLists sharedTexts
	all := newNeeds()
	// Damage stays listed with its process, which may have some in each thread.
	scan := func(ctx context.Context, p *process) (*needs, error) {
		return &scanProcess(ctx, p, &memberLists).needs, nil
	}
	gather := func(p *process, found *needs) error {
		if p.isBare {
			maps.Copy(all.bareCodes, found.bareCodes)
		} else {
			all.add(found)
		}
		return nil
	}
	return &all, kit.FirstPass(ctx, in, &s.findings, s.processes, scan, gather)
}

// scanProcess scans once more if MPI turns out to have its other module number.
func scanProcess(ctx context.Context, p *process, memberLists *sharedTexts) *firstPass {
	blank := *p
	scan := func(mpiModule uint32) *firstPass {
		*p = blank
		p.mpiModule, p.init = mpiModule, openMPI
		p.threads = make([]threadFacts, max(len(p.data.Threads), 1))
		s := &firstPass{process: p, needs: newNeeds(), memberLists: memberLists}
		p.data.Scan(ctx, s.visit)
		p.isBare = !s.isEZTrace
		for i := range p.threads {
			p.threads[i].starts = nil
		}
		return s
	}
	s := scan(wire.ModuleMPI)
	if p.init.isKnown || !s.hasAltInit {
		return s
	}
	return scan(wire.ModuleMPIAlt)
}

func (s *firstPass) visit(thread int, e *litl.Event) {
	s.index, s.thread = thread, &s.threads[thread]
	s.time = e.Time
	code := s.canonical(e.Code)
	r := ruleFor(code, e)
	if s.file.Layout.BigEndian {
		r = nil // no such recording has been seen, so its fields are not guessed at
	}
	// Any program may use the small codes of the core, but EZTrace starts each thread with one.
	if r != nil && (code > 0xffff || code == wire.CodeThreadStart && s.data.Threads[thread].Events == 0) {
		s.isEZTrace = true
	} else if !s.isEZTrace {
		s.needs.bareCodes[e.Code] = true
	}
	if r == nil {
		s.hasAltInit = s.hasAltInit || code == wire.CodeInit^wire.ModuleMPI^wire.ModuleMPIAlt && ruleFor(wire.CodeInit, e) != nil
	} else {
		if r.call != nil {
			s.needs.calls[r.call.index] = true
		}
		if r.scan != nil {
			r.scan(s, e.Data)
		}
	}
	s.thread.previous = code
}

func (s *firstPass) mpiInit(f fields) {
	if !s.init.isKnown {
		s.main = s.index
		s.init = mpiInit{isKnown: true, time: s.time, rank: f.Int(), size: f.Int(), anySource: f.Int(), anyTag: f.Int()}
		f.Word()
		s.init.procNull = f.Int()
	}
}

// damage names the file, and the process if the file has several.
func (p *process) damage(e *litl.Error) error {
	cause := e.Err
	if len(p.file.Processes) > 1 {
		cause = fmt.Errorf("process %q: %w", p.data.Name, cause)
	}
	return &model.DamageError{Path: p.part.Path, Place: fmt.Sprint("offset ", e.Offset), Err: cause}
}

// put stores a value in a map that is made on first use, since most processes need few of theirs.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
