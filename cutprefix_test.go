package tracecvt

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/analysis/dump"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// watched counts the events that are decoded. Unless it seeks, it hides that its readers can.
type watched struct {
	model.Source
	seeks   bool
	decoded atomic.Int64
}

type watchedReader struct {
	model.Reader
	source *watched
}

func (w *watched) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	reader, err := w.Source.Open(stream, options)
	return watchedReader{reader, w}, err
}

func (r watchedReader) Read(b *model.Batch) error {
	err := r.Reader.Read(b)
	r.source.decoded.Add(int64(len(b.Events)))
	return err
}

func (r watchedReader) Unwrap() model.Reader {
	if r.source.seeks {
		return r.Reader
	}
	return nil
}

// expectSameCut reports whether seeking has spared the cut any reading.
func expectSameCut(t *testing.T, path, window string) (isShorter bool) {
	t.Helper()
	var dumps [2]strings.Builder
	var balances [2][]model.Balance
	var decoded [2]int64
	for i := range dumps {
		in := &watched{Source: open(t, path), seeks: i == 1}
		tables, err := (&Cut{Time: window}).Tables(t.Context(), in, convert.Options{})
		if err != nil {
			dumps[i].WriteString(err.Error())
			continue
		}
		options := convert.Options{Tables: tables}
		testkit.Must(dump.Write(t.Context(), &dumps[i], in, false, options))
		ledger := testkit.Must(convert.Copy(t.Context(), new(testkit.Trace).Sink(consume.Everything()), in, options))
		if strings.HasSuffix(window, "..") { // how far a reader runs past a window depends on its batches
			balances[i] = ledger.Balances()
		}
		decoded[i] = in.decoded.Load()
	}
	if diff := cmp.Diff(dumps[0].String(), dumps[1].String()) + cmp.Diff(balances[0], balances[1]); diff != "" {
		t.Errorf("%s differs where the reader can seek:\n%.3000s", window, diff)
	}
	return decoded[1] < decoded[0]
}

// pipelined has ranks of uneven speed, with messages and collectives far in flight, and requests that complete out of order.
func pipelined(steps uint64) *testkit.Trace {
	trace := testkit.NewTrace(3)
	for at := range trace.Defs.Locations.All() {
		pace, next, previous := 100+7*uint64(at), at%3+1, (at+1)%3+1
		trace.Call(model.Enter, at, 0, "main")
		for step := range steps {
			now, tag := step*pace, uint32(step%2)
			trace.Call(model.Enter, at, now, "step")
			trace.Add(model.IrecvRequest, at, now+10).Message().Request = 1
			trace.Message(model.Isend, at, now+20, next, tag, step).Message().Request = 2
			trace.Message(model.Send, at, now+30, next, tag, step)
			trace.Message(model.Recv, at, now+40, previous, tag, step)
			trace.Message(model.Irecv, at, now+50, previous, tag, step).Message().Request = 1
			trace.Add(model.IsendComplete, at, now+60).Message().Request = 2
			trace.Add(model.CollectiveBegin, at, now+70)
			*trace.Add(model.CollectiveEnd, at, now+80).Collective() = model.CollectiveArgs{Comm: 1, Rank: model.NoRank}
			trace.Call(model.Leave, at, now+90, "step")
		}
		trace.Call(model.Leave, at, steps*pace, "main")
	}
	return trace
}

func TestPassingOverWhatPrecedesAWindowChangesNothing(t *testing.T) {
	path := stored(t, pipelined(600), "t.otf2", Cut{})
	for _, window := range []string{"30%..50%", "49%..61%", "70%..", "98%.."} {
		if !expectSameCut(t, path, window) {
			t.Errorf("%s reads no less", window)
		}
	}
	shorter := 0
	for seed := range uint64(6) {
		path := stored(t, testkit.Random(seed, testkit.RandomOptions{Steps: 2000, Awkward: seed == 4, Tangled: seed == 5}), "t.otf2", Cut{})
		for _, window := range []string{fmt.Sprintf("%d%%..%d%%", 40+7*seed, 50+7*seed), "90%.."} {
			if expectSameCut(t, path, window) {
				shorter++
			}
		}
	}
	if shorter < 6 {
		t.Errorf("only %d cuts read less", shorter)
	}
}

func TestPassingOverChunksAndTheCorpusChangesNothing(t *testing.T) {
	testkit.Oracle(t)
	if !expectSameCut(t, stored(t, pipelined(20_000), "t.otf2", Cut{}), "99.9%..") {
		t.Error("a trace of several chunks is read in full")
	}
	for _, path := range testkit.Corpus(t, "otf2/scorep*/*.otf2") {
		expectSameCut(t, path, "95%..")
	}
}
