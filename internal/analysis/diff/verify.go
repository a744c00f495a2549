package diff

import (
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Verifier stands in front of an encoder and records what that is given, which is the input less
// what the pipeline has entered in the ledger. The output must equal this record less what the
// encoder itself declares. Calls are compared as recorded, and each difference needs a note:
//
//   - a missing record, one that drops a record of its class
//   - a new record, a repair of its class that names no field
//   - another value, one that names the field as dump spells it, or time, attributes, values or data
//   - a record that has moved past others or to another thread, one that names order or location
//   - a message that is no longer matched, the loss of its partner or a change of peer, communicator or tag
//   - another name of a region or counter, one on that name; it may differ only in punctuation, in
//     characters outside ASCII, or by a cut to a limit
//
// Rounding to another clock excuses less than one tick.
type Verifier struct {
	folder   string // for the record
	encoder  model.Sink
	ledger   *model.Ledger // the run's
	declared model.Ledger  // the encoder's own entries
	takes    model.KindSet
	given    recording
}

// NewVerifier returns the sink to use in the encoder's place. It must be closed.
func NewVerifier(ctx context.Context, encoder model.Sink) *Verifier {
	return &Verifier{folder: scratch.Folder(ctx), encoder: encoder}
}

// Needs implements model.Sink.
func (v *Verifier) Needs(defs *model.Definitions) model.Needs {
	needs := v.encoder.Needs(defs)
	v.takes = needs.Kinds
	return needs
}

// Begin implements model.Sink.
func (v *Verifier) Begin(defs *model.Definitions, ledger *model.Ledger) (streams []model.Stream, err error) {
	// The record has the definitions as the encoder is given them, without what it adds.
	v.ledger = ledger
	v.given.defs = defs.Clone()
	streams, err = v.encoder.Begin(defs, &v.declared)
	if err != nil {
		return nil, err
	}
	isAdded := func(loc topology.Loc) bool { return int(loc) > v.given.defs.Locations.Len() }
	for lane, stream := range streams {
		v.given.add(lane, model.Stream{Locations: slices.DeleteFunc(slices.Clone(stream.Locations), isAdded)})
	}
	v.given.file, err = scratch.NewSpool(v.folder, len(streams))
	return streams, err
}

// Open implements model.Sink.
func (v *Verifier) Open(stream, buffer int) (model.Writer, error) {
	writer, err := v.encoder.Open(stream, buffer)
	return recorder{writer, v.given.file, stream}, err
}

// End implements model.Sink.
func (v *Verifier) End(ctx context.Context) error {
	err := v.encoder.End(ctx)
	v.ledger.Merge(&v.declared)
	return err
}

// Close removes the record. It does not close the encoder.
func (v *Verifier) Close() error {
	if v.given.file == nil {
		return nil
	}
	return v.given.file.Close()
}

// Verify compares the finished output with the record. If they differ by more than the encoder
// has declared, the error is a *Mismatch.
func (v *Verifier) Verify(ctx context.Context, output model.Source, jobs int) error {
	if v.given.isRepeatedBy(ctx, output, jobs) {
		return nil
	}
	s := newScope(Options{Jobs: jobs, Portable: v.given.defs.Header.Format != output.Definitions().Header.Format})
	s.verifies = true
	s.narrow(Trace{Source: output, Holds: v.takes})
	found, err := s.compare(ctx, &v.given, output)
	if err != nil {
		return err
	}
	return undeclared(found, v.declared.Notes(), v.given.defs)
}

type recorder struct {
	model.Writer
	file *scratch.Spool
	lane int
}

func (r recorder) Write(b *model.Batch) error {
	if err := r.file.Write(r.lane, b); err != nil {
		return err
	}
	return r.Writer.Write(b)
}

// recording is the model.Source that replays lanes of a scratch file.
type recording struct {
	defs    *model.Definitions
	streams []model.Stream
	lanes   []int // by stream
	file    *scratch.Spool
}

func (r *recording) add(lane int, stream model.Stream) {
	r.lanes = append(r.lanes, lane)
	r.streams = append(r.streams, stream)
}

func (r *recording) Definitions() *model.Definitions { return r.defs }
func (r *recording) Findings() *model.Ledger         { return nil }
func (r *recording) Streams() []model.Stream         { return r.streams }
func (r *recording) Close() error                    { return nil }

func (r *recording) Open(stream int, _ model.ReadOptions) (model.Reader, error) {
	return replay{r.file.Reader(r.lanes[stream])}, nil
}

type replay struct{ model.Reader }

// Read forgets how the events came about, which was the business of the first run's ledger.
func (r replay) Read(b *model.Batch) error {
	err := r.Reader.Read(b)
	for i := range b.Events {
		b.Events[i].Origin = 0
	}
	return err
}
