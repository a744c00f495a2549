package kit

import (
	"context"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Decoder is a format's parser and what the kit has to know about it.
type Decoder struct {
	Format     string // the name of the model.Format
	Resolution uint64 // ticks per second
	// Parse reads a whole file. It runs at least twice for each, and for several files at once.
	// Damage that it returns ends the file, and what came before can be salvaged.
	Parse func(f *File) error
	// InnerFirst says that a [File.Call] comes after the calls inside it. That decides between calls
	// with the same begin and end.
	InnerFirst bool
	// Finish, if set, completes the definitions after the first pass: the clock, say, or the header.
	Finish func(defs *model.Definitions, findings *model.Ledger) error
}

// Region is the key of a region. Its paradigm and role follow from the name and the group.
type Region struct {
	Name, Group string
	File        string
	Line        uint32
}

// Counter is the key of a metric with one counter.
type Counter struct {
	Name, Unit string
	Mode       model.CounterMode
	Type       model.Type
	// These are as in [model.Counter].
	Description string
	Base        uint8
	Exponent    int64
}

// Operation is the key of a format's own name for a collective operation.
type Operation struct {
	Name string
	Role model.Role
}

// Handle is the key of a file that a process has open, without a record of its opening.
type Handle struct{ Process, File string }

// Attribute is the key of an attribute. One of TypeRef takes references from [File.Texts].
type Attribute struct {
	Name string
	Type model.Type
}

// parserCost is about what a paused parser holds besides its buffer.
const parserCost = 16 << 10

// Open reads the definitions of the input's parts. It fits [model.Format.Open].
func (d *Decoder) Open(ctx context.Context, in model.Input) (model.Source, error) {
	t := newTrace(d, in)
	files := make([]*fileNames, len(in.Parts))
	for i, part := range in.Parts {
		files[i] = &fileNames{Part: part, Index: i, decoder: d, salvage: in.Salvage}
	}
	if err := FirstPass(ctx, in, t.findings, files, t.skim, t.gather); err != nil {
		return nil, err
	}
	streams := t.finish()
	if d.Finish != nil {
		if err := d.Finish(t.defs, t.findings); err != nil {
			return nil, err
		}
	}
	t.ranks = topology.NewRanks(topology.New(t.defs))
	return NewSource(ctx, in, t.defs, t.findings, streams)
}

// trace makes one set of definitions from the names of all files.
type trace struct {
	defs     *model.Definitions
	findings *model.Ledger
	machine  *machine
	ranks    *topology.Ranks
	files    []gathered
	workers  int // for the first pass over each file

	threads    registry[Thread, model.Location]
	regions    registry[Region, model.Region]
	counters   registry[Counter, model.Metric]
	attributes registry[Attribute, model.Attribute]
	comms      registry[Comm, model.Comm]
	texts      registry[string, model.String]
	operations registry[Operation, model.Operation]
	handles    registry[Handle, model.Handle]
	groups     map[string]model.Ref[model.Group]
	paths      map[model.Ref[model.String]]model.Ref[model.File]
	properties map[string]bool
}

// gathered is a file whose threads and communicators wait until all ranks are known.
type gathered struct {
	*fileNames
	facts   *facts
	threads []Thread
	comms   []Comm
}

func newTrace(d *Decoder, in model.Input) *trace {
	t := &trace{
		defs:     &model.Definitions{Header: model.Header{Format: d.Format}, Clock: model.Clock{Resolution: d.Resolution}},
		findings: new(model.Ledger), groups: map[string]model.Ref[model.Group]{}, properties: map[string]bool{},
		paths: map[model.Ref[model.String]]model.Ref[model.File]{}, workers: in.Jobs / max(len(in.Parts), 1),
	}
	t.machine = newMachine(t.defs, t.findings, in.Parts)
	t.threads = newRegistry("thread", t.machine.location, func(name string) Thread { return Thread{Process: name} })
	t.regions = newRegistry("region", t.defineRegion, func(name string) Region { return Region{Name: name} })
	t.counters = newRegistry("counter", t.defineCounter, func(name string) Counter {
		return Counter{Name: name, Mode: model.CounterAbsolute | model.CounterAtPoint, Type: model.TypeInt64}
	})
	t.attributes = newRegistry("attribute", t.defineAttribute, func(name string) Attribute { return Attribute{name, model.TypeInt64} })
	t.comms = newRegistry("communicator", t.machine.defineComm, func(name string) Comm { return Comm{Name: name} })
	t.texts = newRegistry("string", t.defs.Intern, func(name string) string { return name })
	t.operations = newRegistry("operation", t.defineOperation, func(name string) Operation { return Operation{Name: name} })
	t.handles = newRegistry("file", t.defineHandle, func(name string) Handle { return Handle{File: name} })
	return t
}

func newFile(ctx context.Context, names *fileNames, options model.ReadOptions) *File {
	return &File{
		fileNames: names, Batch: new(model.Batch), ctx: ctx, options: options,
		in: fileio.Reader(names.Part, options.Progress),
	}
}

func (t *trace) skim(ctx context.Context, names *fileNames) (*facts, error) {
	x := &facts{
		gaps:      Gaps{Path: names.Part.Path, Salvage: names.salvage, Findings: t.findings},
		processes: map[string]Process{}, threads: map[Thread]ThreadInfo{},
	}
	f := newFile(ctx, names, passOptions(t.findings, t.workers))
	f.facts = x
	f.handOn = func() { x.observe(f.Batch) }
	err := f.run()
	f.handOn()
	x.gaps.Finish()
	names.pairing.finish(t.findings)
	return x, err
}

func (t *trace) gather(f *fileNames, x *facts) error {
	undefined := func(what string, id uint64) string {
		WarnUndefined(t.findings, what, id, f.Part.Path)
		return fmt.Sprint(what, " ", id)
	}
	t.regions.settle(&f.Regions, t.regions.keys(&f.Regions, undefined))
	t.counters.settle(&f.Counters, t.counters.keys(&f.Counters, undefined))
	t.attributes.settle(&f.Attributes, t.attributes.keys(&f.Attributes, undefined))
	t.texts.settle(&f.Texts, t.texts.keys(&f.Texts, undefined))
	t.operations.settle(&f.Operations, t.operations.keys(&f.Operations, undefined))
	t.handles.settle(&f.Handles, t.handles.keys(&f.Handles, undefined))
	threads := t.threads.keys(&f.Threads, undefined)
	t.machine.gather(x, threads)
	t.files = append(t.files, gathered{f, x, threads, t.comms.keys(&f.Comms, undefined)})
	for _, property := range x.properties {
		if !t.properties[property.Name] {
			t.properties[property.Name] = true
			t.defs.Header.Properties = append(t.defs.Header.Properties, property)
		}
	}
	x.processes, x.threads, x.properties = nil, nil, nil
	return nil
}

// finish defines the locations and communicators, and returns a stream for each file with events.
func (t *trace) finish() (streams []Stream) {
	t.machine.define()
	for _, f := range t.files {
		t.threads.settle(&f.Threads, f.threads)
		t.comms.settle(&f.Comms, f.comms)
		if locations := t.locationsWithEvents(f); locations != nil {
			streams = append(streams, Stream{
				Stream:     model.Stream{Locations: locations, Size: f.Part.Size, Overhead: parserCost},
				IsUnsorted: f.facts.isUnsorted, hasWholeCalls: f.facts.hasWholeCalls,
				Open: func(options model.ReadOptions) model.Reader {
					// Whoever reads stops by closing the reader.
					return newFileReader(newFile(context.Background(), f.fileNames, options), t.ranks, t.machine.world)
				},
			})
		}
	}
	return streams
}

func (t *trace) locationsWithEvents(f gathered) (locations []location) {
	for ref, hasEvents := range f.facts.hasEvents {
		switch {
		case !hasEvents:
		case ref == 0:
			locations = append(locations, 0)
		default:
			locations = append(locations, t.machine.location(f.threads[ref-1]))
		}
	}
	slices.Sort(locations)
	return slices.Compact(locations)
}

func (t *trace) defineRegion(key Region) model.Ref[model.Region] {
	region := model.Region{Name: t.defs.Intern(key.Name), File: t.optional(key.File), BeginLine: key.Line}
	region.Paradigm, region.Role = naming.Classify(key.Name, key.Group)
	ref := t.defs.Regions.Add(region)
	if key.Group == "" {
		return ref
	}
	if t.groups[key.Group] == 0 {
		t.groups[key.Group] = t.defs.Groups.Add(model.Group{Name: t.defs.Intern(key.Group), Type: model.GroupRegions})
	}
	group := t.defs.Groups.At(t.groups[key.Group])
	group.Regions = append(group.Regions, ref)
	return ref
}

func (t *trace) defineCounter(key Counter) model.Ref[model.Metric] {
	counter := t.defs.Counters.Add(model.Counter{
		Name: t.defs.Intern(key.Name), Unit: t.optional(key.Unit), Mode: key.Mode, Type: key.Type,
		Description: t.optional(key.Description), Base: key.Base, Exponent: key.Exponent,
	})
	return t.defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{counter}, Occurrence: model.OccursAnyTime})
}

func (t *trace) defineAttribute(key Attribute) model.Ref[model.Attribute] {
	attribute := model.Attribute{Name: t.defs.Intern(key.Name), Type: key.Type}
	if key.Type == model.TypeRef {
		attribute.Target = model.DefString
	}
	return t.defs.Attributes.Add(attribute)
}

func (t *trace) defineOperation(key Operation) model.Ref[model.Operation] {
	return t.defs.Operations.Add(model.Operation{Name: t.defs.Intern(key.Name), Role: key.Role})
}

func (t *trace) defineHandle(key Handle) model.Ref[model.Handle] {
	name := t.defs.Intern(key.File)
	if t.paths[name] == 0 {
		t.paths[name] = t.defs.Files.Add(model.File{Name: name})
	}
	return t.defs.Handles.Add(model.Handle{Name: name, File: t.paths[name]})
}

func (t *trace) optional(text string) model.Ref[model.String] {
	if text == "" {
		return 0
	}
	return t.defs.Intern(text)
}
