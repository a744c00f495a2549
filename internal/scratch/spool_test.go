package scratch

import (
	"errors"
	"io"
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
