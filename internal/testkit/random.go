package testkit

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// RandomOptions shape a trace.
type RandomOptions struct {
	Steps int // each is a call, a message, a collective operation or the like
	// Awkward adds what some formats cannot hold: quotes and line breaks in names, sizes above
	// 2^32, negative and fractional values, timestamps above 2^53, messages of worker threads.
	Awkward bool
	// Tangled adds what takes a rule to read: calls that overlap, stay open or are left under another
	// name, stray leaves, tasks, and requests that are cancelled or complete in any order.
	Tangled bool
}

var (
	plainNames   = []string{"main", "solve", "assemble matrix", "std::vector<int>::at(unsigned long) const", "größe", "50% done", "a;b,c"}
	awkwardNames = []string{`say "hi"`, "two\nlines", `back\slash`, "bad \xff byte", " padded ", "tab\there", "=1+1", "\x1b[31mred"}
	resolutions  = []uint64{1e9, 1e6, 1e10, 2_394_455_123}
)

// run is the state of the simulated program.
type run struct {
	*Trace
	*rand.Rand
	RandomOptions
	now       uint64
	threads   [][]topology.Loc // by rank, the main thread first
	stacks    map[topology.Loc][]model.Ref[model.Region]
	functions []model.Ref[model.Region]
	requests  uint64
	cycles    uint64
	metrics   [2]model.Ref[model.Metric] // of integers and of a float
	handles   []model.Ref[model.Handle]  // by rank
}

// Random returns the trace that a seed stands for.
func Random(seed uint64, options RandomOptions) *Trace {
	r := &run{Rand: rand.New(rand.NewPCG(seed, 0)), RandomOptions: options, stacks: map[topology.Loc][]model.Ref[model.Region]{}}
	r.Trace = NewTrace(2 + r.IntN(5))
	r.Defs.Clock.Resolution, r.now = resolutions[seed%uint64(len(resolutions))], r.Uint64N(1e9)
	if r.Awkward {
		r.now += 1 << 60
	}
	r.defineThreads()
	r.defineComms()
	r.defineFunctions()
	r.defineMetrics()
	r.defineFiles()

	all := slices.Concat(r.threads...)
	for _, loc := range all {
		r.enter(loc, r.functions[0])
	}
	if r.Tangled {
		r.runTangled(all)
		return r.Trace
	}
	for range r.Steps {
		pick(r, steps)(r)
	}
	for _, loc := range all {
		for len(r.stacks[loc]) > 0 {
			r.leave(loc)
		}
	}
	return r.Trace
}

func pick[T any](r *run, choices []T) T { return choices[r.IntN(len(choices))] }

func (r *run) defineThreads() {
	for main, location := range r.Defs.Locations.All() {
		r.threads = append(r.threads, []topology.Loc{main})
		r.Defs.Processes.At(location.Process).Node = r.Defs.Nodes.Add(model.Node{
			Name: r.Defs.Intern(fmt.Sprint("node", main)), Class: r.Defs.Intern("node"),
		})
	}
	for rank, threads := range r.threads {
		for thread := range r.IntN(3) {
			r.threads[rank] = append(r.threads[rank], r.Defs.Locations.Add(model.Location{
				Name: r.Defs.Intern(fmt.Sprint("worker ", thread+1)), Type: model.LocationThread, Process: r.Defs.Locations.At(threads[0]).Process,
			}))
		}
	}
}

// defineComms adds communicators whose ranks are in another order than the world's.
func (r *run) defineComms() {
	for i := range 2 {
		var members []topology.Loc
		for _, rank := range r.Perm(len(r.threads))[:2+r.IntN(len(r.threads)-1)] {
			members = append(members, r.threads[rank][0])
		}
		group := r.Defs.Groups.Add(model.Group{Type: model.GroupRanks, Paradigm: model.ParadigmMPI, Locations: members})
		r.Defs.Comms.Add(model.Comm{Name: r.Defs.Intern(fmt.Sprint("split ", i)), Group: group, Parent: 1})
	}
}

func (r *run) defineFunctions() {
	names := plainNames
	if r.Awkward {
		names = slices.Concat(names, awkwardNames)
	}
	for _, name := range names {
		region := r.Region(name)
		r.Defs.Regions.At(region).Paradigm = model.ParadigmCompiler
		r.functions = append(r.functions, region)
	}
}

// library returns the region of an MPI or an I/O call.
func (r *run) library(name string) model.Ref[model.Region] {
	ref := r.Region(name)
	region := r.Defs.Regions.At(ref)
	region.Paradigm, region.Role = naming.Classify(name, "I/O")
	return ref
}

func (r *run) defineMetrics() {
	counter := func(name, unit string, mode model.CounterMode, typ model.Type) model.Ref[model.Counter] {
		return r.Defs.Counters.Add(model.Counter{Name: r.Defs.Intern(name), Unit: r.Defs.Intern(unit), Mode: mode, Type: typ})
	}
	const absolute, asynchronous = model.CounterAbsolute | model.CounterAtPoint, 2
	for i, counters := range [][]model.Ref[model.Counter]{
		{counter("PAPI_TOT_CYC", "#", model.CounterAccumulated, model.TypeUint64), counter("queue length", "#", absolute, model.TypeInt64)},
		{counter("power", "W", absolute, model.TypeFloat64)},
	} {
		r.metrics[i] = r.Defs.Metrics.Add(model.Metric{Counters: counters, Occurrence: asynchronous})
	}
}

func (r *run) defineFiles() {
	posix := r.Defs.IoParadigms.Add(model.IoParadigm{Identification: r.Defs.Intern("POSIX"), Name: r.Defs.Intern("POSIX I/O")})
	for rank := range r.threads {
		name := r.Defs.Intern(fmt.Sprintf("/scratch/out %d.dat", rank))
		file := r.Defs.Files.Add(model.File{Name: name, Scope: 1})
		r.handles = append(r.handles, r.Defs.Handles.Add(model.Handle{Name: name, File: file, Paradigm: posix}))
	}
}
