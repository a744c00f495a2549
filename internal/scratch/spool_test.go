package scratch

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/model"
)

func TestLanesGiveBackTheirBatchesWithEveryPayload(t *testing.T) {
	f, err := NewSpool(t.TempDir(), 2)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for time := range uint64(6) {
		var b model.Batch
		e := b.Add(model.Comment, 1, time)
		b.SetData(e, []byte("data"))
		b.SetPrivate(e, []byte("private"))
		b.SetValues(e, []model.Value{{Bits: time}})
		b.SetAttrs(e, []model.Attr{{Key: 3, Value: b.AddBytes([]byte("bytes"))}})
		if err := f.Write(int(time%2), &b); err != nil {
			t.Fatal(err)
		}
	}
	reader := f.Reader(1)
	for _, time := range []uint64{1, 3, 5} {
		var b model.Batch
		if err := reader.Read(&b); err != nil {
			t.Fatal(err)
		}
		e := &b.Events[0]
		got := string(b.Data(e)) + " " + string(b.Private(e)) + " " + string(b.Bytes(b.Attrs(e)[0].Value))
		if e.Time != time || b.Values(e)[0].Bits != time || got != "data private bytes" {
			t.Errorf("at %d: %+v with %q", time, *e, got)
		}
	}
	if err := reader.Read(new(model.Batch)); !errors.Is(err, io.EOF) {
		t.Errorf("got %v at the end", err)
	}
}

func TestEveryBitOfAnEventSurvives(t *testing.T) {
	f, err := NewSpool(t.TempDir(), 1)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	random := rand.New(rand.NewPCG(1, 2))
	number := func() uint64 { return random.Uint64() >> random.IntN(100) }
	var given, got model.Batch
	for range 5000 {
		e := given.Add(model.Kind(number()), model.Ref[model.Location](number()), number())
		e.Origin = model.Kind(number())
		for i := range argsOf(e) {
			argsOf(e)[i] = number()
		}
		v := model.Value{Bits: number(), Type: model.TypeRef, Target: model.Kind(number())}
		given.SetValues(e, slices.Repeat([]model.Value{v}, random.IntN(3)))
		given.SetAttrs(e, slices.Repeat([]model.Attr{{Key: model.Ref[model.Attribute](number()), Value: v}}, random.IntN(3)))
	}
	if err := errors.Join(f.Write(0, &given), f.Reader(0).Read(&got)); err != nil || len(got.Events) != len(given.Events) {
		t.Fatalf("%d events: %v", len(got.Events), err)
	}
	for i := range given.Events {
		a, b := &given.Events[i], &got.Events[i]
		if a.Bare() != b.Bare() || !slices.Equal(given.Values(a), got.Values(b)) || !slices.Equal(given.Attrs(a), got.Attrs(b)) {
			t.Fatalf("%+v became %+v", *a, *b)
		}
	}
}

// The calls lie on both sides of what the short form holds, and the queues on both sides of the file's tail.
func TestQueuesGiveBackCallsWhileTheyAreWritten(t *testing.T) {
	f, err := NewSpool(t.TempDir(), 0)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	random := rand.New(rand.NewPCG(3, 4))
	queues := []*Queue{f.NewQueue(), f.NewQueue(), f.NewQueue()}
	waiting := make([][][]model.Event, len(queues))
	for range 1000 {
		i := random.IntN(len(queues))
		var b model.Batch
		if len(waiting[i]) > 0 && random.IntN(5) < 2 {
			if err := queues[i].Pop(&b); err != nil || !slices.Equal(b.Events, waiting[i][0]) {
				t.Fatalf("queue %d gives other events: %v", i, err)
			}
			waiting[i] = waiting[i][1:]
			continue
		}
		for range 1 + random.IntN(500) {
			e := b.Add(model.Enter, model.Ref[model.Location](random.IntN(10)/9), random.Uint64N(3<<31))
			e.Call().Region = model.Ref[model.Region](random.IntN(3 << (shortArgBits - 1)))
		}
		if err := queues[i].Push(&b); err != nil {
			t.Fatal(err)
		}
		waiting[i] = append(waiting[i], b.Events)
	}
	if f.file.onDisk < 4*tailSize {
		t.Errorf("only %d bytes have reached the file", f.file.onDisk)
	}
}
