package diff

import (
	"bytes"
	"context"
	"errors"
	"io"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/model"
)

var errNotIdentical = errors.New("the output is not the very same trace")

// isRepeatedBy reports whether the output has the very same definitions and events as the record, as
// most copies within one format do. No comparison could then find a difference, and this one takes a
// single pass. If not, nothing is known.
func (r *recording) isRepeatedBy(ctx context.Context, output model.Source, jobs int) bool {
	if !sameDefinitions(r.defs, output.Definitions()) {
		return false
	}
	ledger, err := convert.Copy(ctx, repetition{r}, output, convert.Options{Jobs: jobs})
	// An event of a location that the record lacks is dropped.
	return err == nil && !ledger.HasLoss()
}

// sameDefinitions allows b only further strings, which an encoder adds for its own records.
func sameDefinitions(a, b *model.Definitions) bool {
	if a.Header.Format != b.Header.Format || a.Clock.Resolution != b.Clock.Resolution {
		return false
	}
	for k := range model.Kinds() {
		if !k.IsDefinition() {
			continue
		}
		if a.Len(k) > b.Len(k) || a.Len(k) < b.Len(k) && k != model.DefString {
			return false
		}
		for index := range uint32(a.Len(k)) {
			if !reflect.DeepEqual(a.At(k, index+1), b.At(k, index+1)) {
				return false
			}
		}
	}
	return true
}

// repetition is the sink that fails unless each stream is its lane of the record.
type repetition struct{ *recording }

func (repetition) Needs(*model.Definitions) model.Needs { return consume.Everything() }
func (repetition) End(context.Context) error            { return nil }

func (r repetition) Begin(*model.Definitions, *model.Ledger) ([]model.Stream, error) {
	return r.streams, nil
}

func (r repetition) Open(stream, _ int) (model.Writer, error) {
	return &follower{lane: r.file.Reader(r.lanes[stream]), given: givenBatches.Get().(*model.Batch)}, nil
}

var givenBatches = sync.Pool{New: func() any { return new(model.Batch) }}

// follower compares one stream with its lane.
type follower struct {
	lane  model.Reader
	given *model.Batch
	rest  []model.Event // of given
}

func (f *follower) Write(b *model.Batch) error {
	for events := b.Events; len(events) > 0; {
		if len(f.rest) == 0 {
			f.given.Reset()
			if err := f.lane.Read(f.given); err != nil {
				return errNotIdentical
			}
			f.rest = f.given.Events
		}
		n := min(len(events), len(f.rest))
		for i := range n {
			if x, y := &f.rest[i], &events[i]; !sameBits(x, y) && !isIdentical(record{x, f.given}, record{y, b}) {
				return errNotIdentical
			}
		}
		events, f.rest = events[n:], f.rest[n:]
	}
	return nil
}

func (f *follower) Close() error {
	defer givenBatches.Put(f.given)
	if len(f.rest) > 0 || !errors.Is(f.lane.Read(f.given), io.EOF) {
		return errNotIdentical
	}
	return nil
}

// sameBits is the fast test for events without a payload.
func sameBits(x, y *model.Event) bool {
	type memory = [unsafe.Sizeof(model.Event{})]byte
	return !x.HasPayload() && *(*memory)(unsafe.Pointer(x)) == *(*memory)(unsafe.Pointer(y))
}

// isIdentical leaves out how the events came about, and what a decoder notes for its own encoder.
func isIdentical(a, b record) bool {
	x, y := a.Bare(), b.Bare()
	x.Origin, y.Origin = 0, 0
	sameAttr := func(p, q model.Attr) bool {
		if p.Type == model.TypeBytes && q.Type == model.TypeBytes {
			return p.Key == q.Key && bytes.Equal(a.batch.Bytes(p.Value), b.batch.Bytes(q.Value))
		}
		return p == q
	}
	return x == y && slices.Equal(a.batch.Values(a.Event), b.batch.Values(b.Event)) &&
		bytes.Equal(a.batch.Data(a.Event), b.batch.Data(b.Event)) && slices.EqualFunc(a.batch.Attrs(a.Event), b.batch.Attrs(b.Event), sameAttr)
}
