package kit

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// maxNames bounds what one file can name.
	maxNames = 1 << 22
	// maxLater is how many events wait in memory for their time. With more, the file is sorted.
	maxLater = 1 << 16
)

// File is one run of a parser over one file: it gives the bytes, and takes names and events.
type File struct {
	*fileNames
	// Batch holds the payloads. The pointer that Add returns is valid until the next event is added.
	Batch *model.Batch

	ctx     context.Context
	in      io.Reader
	options model.ReadOptions
	// handOn takes the full batch and leaves an empty one.
	handOn func()
	// err ends the run. The parser meets it as the error of its next Read.
	err error

	later   agenda
	delayed int64
	flushes int // begun so far
	texts   map[string]string
	facts   *facts // nil after the first pass
}

// fileNames is what the runs over one file share.
type fileNames struct {
	Part  model.Part
	Index int // among the input's parts

	Threads    Names[Thread, model.Location]
	Regions    Names[Region, model.Region]
	Counters   Names[Counter, model.Metric]
	Attributes Names[Attribute, model.Attribute]
	Comms      Names[Comm, model.Comm]
	Texts      Names[string, model.String]
	Operations Names[Operation, model.Operation]
	Handles    Names[Handle, model.Handle]

	decoder *Decoder
	salvage bool
	// flushStops has the end of each flush, which the first pass finds.
	flushStops []uint64
	pairing    pairing
}

// facts is what the first pass learns of a file besides its names.
type facts struct {
	gaps          Gaps
	hasEvents     []bool // by the first pass's reference to a thread
	latest        uint64
	isUnsorted    bool
	hasWholeCalls bool
	processes     map[string]Process
	threads       map[Thread]ThreadInfo
	properties    []model.Setting
	flushing      map[location]int // by thread: the place of its open flush in flushStops
}

// IsFirstPass reports whether the events are only looked at for their location and time. The
// parser may then leave out their arguments and payloads, but not the names in those.
func (f *File) IsFirstPass() bool { return f.facts != nil }

// Buffer returns how many bytes the parser should read ahead.
func (f *File) Buffer() int { return int(min(int64(f.options.Buffer), f.Part.Size+1)) }

// Read reads the file from front to back. The parser must return when it fails.
func (f *File) Read(buffer []byte) (int, error) {
	if err := f.Check(); err != nil {
		return 0, err
	}
	return f.in.Read(buffer)
}

// Workers returns how many goroutines may parse the file.
func (f *File) Workers() int { return f.options.Workers }

// Shared reads like Read, but on any goroutine. The parser then has to call Check for each block.
func (f *File) Shared() io.Reader { return f.in }

// Check returns an error if the parser must return.
func (f *File) Check() error {
	names := f.Threads.size() + f.Regions.size() + f.Counters.size() + f.Attributes.size() + f.Comms.size() + f.Texts.size() +
		f.Operations.size() + f.Handles.size()
	switch {
	case f.err != nil:
	case f.ctx.Err() != nil:
		f.err = context.Cause(f.ctx)
	case names > maxNames || f.facts != nil && len(f.facts.processes)+len(f.facts.threads) > maxNames:
		f.err = fmt.Errorf("%s: the file has more than the limit of %d names", f.Part.Path, maxNames)
	}
	return f.err
}

// String returns text as a string for a key, and allocates only once for each text.
func (f *File) String(text []byte) string {
	s, known := f.texts[string(text)]
	if !known {
		const remembered = 1 << 16
		if f.texts == nil || len(f.texts) == remembered {
			f.texts = map[string]string{}
		}
		s = string(text)
		f.texts[s] = s
	}
	return s
}

// Add adds an event, in any order. Of a message or a collective operation the parser need not
// give the rank of the peer, nor the communicator if that is the world.
func (f *File) Add(kind model.Kind, at location, time uint64) *model.Event {
	for f.later.isDue(time) {
		f.addLater()
	}
	return f.add(kind, at, time)
}

// Skim is a faster Add that only the first pass may use. It may stand for an event that the second
// run leaves out.
func (f *File) Skim(at location, time uint64) {
	for f.later.isDue(time) {
		f.addLater()
	}
	if len(f.Batch.Events) > 0 {
		f.handOn()
	}
	f.facts.see(at, time)
}

// Call adds a call from a record that has both its ends. The result takes the Enter's attributes,
// and must not be changed otherwise. A call that ends before it begins gets no length.
func (f *File) Call(at location, begin, end uint64, region model.Ref[model.Region]) *model.Event {
	if end < begin {
		f.Note(model.FieldLost, model.Leave, endsBeforeBegin)
	}
	if f.facts != nil {
		f.facts.hasWholeCalls = true
	}
	e := f.Add(wholeCall, at, begin)
	*e.Link() = model.LinkArgs{Link: max(begin, end), Region: region}
	if f.decoder.InnerFirst {
		e.Origin = innerFirst
	}
	return e
}

// End adds a Leave for the innermost Enter that is open at its time. The result takes attributes.
func (f *File) End(at location, time uint64) *model.Event {
	if f.facts != nil {
		f.facts.hasWholeCalls = true
	}
	e := f.Add(model.Leave, at, time)
	e.Origin = unnamedLeave
	return e
}

var endsBeforeBegin = model.Cause{Code: "negative-duration", Fields: "time", Reason: "a call that ends before it begins is given no length"}

// Sample adds a value of a counter, in the bits of the counter's type.
func (f *File) Sample(at location, time uint64, counter model.Ref[model.Metric], value model.Value) {
	e := f.Add(model.MetricSample, at, time)
	e.Metric().Metric = counter
	f.Batch.SetValues(e, []model.Value{value})
}

// Later adds an event without payload that the file gives ahead of its time, such as the receive
// in the record of a send. Unlike Add, it spares a file that is otherwise in order the sort.
func (f *File) Later(e model.Event) {
	f.delayed++
	f.later.add(appointment{Event: e.Bare(), order: f.delayed})
	if len(f.later) > maxLater {
		f.addLater()
	}
}

func (f *File) addLater() {
	e := f.later.take()
	*f.add(e.Kind, e.Location, e.Time) = e
}

func (f *File) add(kind model.Kind, at location, time uint64) *model.Event {
	if len(f.Batch.Events) >= f.options.Events || f.Batch.PayloadSize() > f.options.Buffer {
		f.handOn()
	}
	return f.Batch.Add(kind, at, time)
}

// Damage returns the error for a damaged record. The place is such as "line 7".
func (f *File) Damage(place string, cause error) error {
	return &model.DamageError{Path: f.Part.Path, Place: place, Err: cause}
}

// Skip is for a damaged record after which the parser can go on. It returns nil if the parser is
// to do so, and otherwise the error to return.
func (f *File) Skip(place string, cause error) error {
	switch {
	case f.err != nil:
		return f.err
	case f.facts != nil:
		return f.facts.gaps.Skip(f.Damage(place, cause))
	case f.salvage:
		return nil
	default:
		return f.Damage(place, cause)
	}
}

// Note counts one case in the ledger. Only the first pass is heard, so each case counts once.
func (f *File) Note(effect model.Effect, kind model.Kind, cause model.Cause) {
	if f.facts != nil {
		f.facts.gaps.Findings.Add(effect, kind, cause)
	}
}

// Warn is Note for something odd in the input, with an example that says where.
func (f *File) Warn(cause model.Cause, example string) {
	if f.facts != nil {
		fault.Warn(f.facts.gaps.Findings, cause, 1, example)
	}
}

// Property gives the trace a property. Of several with one name, the first holds.
func (f *File) Property(name, value string) {
	if f.facts != nil {
		f.facts.properties = append(f.facts.properties, model.Setting{Name: name, Value: value})
	}
}

// run runs the parser. The last events stay in the batch.
func (f *File) run() error {
	err := f.decoder.Parse(f)
	for f.later.isDue(math.MaxUint64) {
		f.addLater()
	}
	if f.err != nil {
		return f.err
	}
	return err
}

// observe is the first pass's look at a batch.
func (x *facts) observe(b *model.Batch) {
	for i := range b.Events {
		x.see(b.Events[i].Location, b.Events[i].Time)
	}
	b.Reset()
}

func (x *facts) see(at location, time uint64) {
	x.isUnsorted = x.isUnsorted || time < x.latest
	x.latest = time
	if missing := int(at) + 1 - len(x.hasEvents); missing > 0 {
		x.hasEvents = append(x.hasEvents, make([]bool, missing)...)
	}
	x.hasEvents[at] = true
}
