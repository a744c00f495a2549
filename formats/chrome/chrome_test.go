package chrome_test

import (
	"encoding/json"
	"math"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/internal/timeline/timelinetest"
)

type event struct {
	Ph, Name, Cat string
	PID, TID      int32
	Ts            json.Number
	Args          map[string]json.RawMessage
	ID            uint64
}

func (e *event) number(key string) uint64 {
	n, err := strconv.ParseUint(string(e.Args[key]), 10, 64)
	if err != nil {
		return math.MaxUint64
	}
	return n
}

func read(t *testing.T, data []byte) *timelinetest.Picture {
	var file struct{ TraceEvents []event }
	if err := json.Unmarshal(data, &file); err != nil || !utf8.Valid(data) {
		t.Fatalf("not JSON in UTF-8: %v", err)
	}
	var r timelinetest.Reader
	places := map[int32]timelinetest.Place{}
	for i, e := range file.TraceEvents {
		now := timelinetest.Digits(e.Ts.String())
		switch at := places[e.TID]; {
		case e.Name == "thread_sort_index":
			places[e.TID] = timelinetest.Place{Rank: int(e.PID) - 1, Thread: int(e.number("sort_index"))}
		case e.Ph == "B":
			r.Begin(at, now, e.Name, e.Cat)
		case e.Ph == "E":
			r.End(at, now)
		case e.Ph == "i":
			r.Begin(at, now, e.Name, e.Cat)
			r.End(at, now)
		case e.Ph == "s":
			send := file.TraceEvents[i-1]
			r.Tail(e.ID, timelinetest.Arrow{From: at, Sent: now, Tag: send.number("tag"), Bytes: send.number("bytes")})
		case e.Ph == "f":
			r.Head(e.ID, at, now)
		case e.Ph == "X":
			t.Fatal("a complete event changes how Perfetto sorts all others")
		case e.Ph == "C":
			for _, value := range e.Args {
				sample := timelinetest.Sample{Rank: at.Rank, Time: now}
				timelinetest.Scan(t, string(value), &sample.Value)
				r.Samples = append(r.Samples, sample)
			}
		}
	}
	return &r.Picture
}

func TestOutputShowsTheTrace(t *testing.T) {
	for name, source := range timelinetest.Generated() {
		t.Run(name, func(t *testing.T) {
			got := read(t, timelinetest.Encode(t, chrome.Format, "", source).Bytes)
			timelinetest.Expect(t, source).Forward().Check(t, got)
		})
	}
}

func TestTrapsInPerfetto(t *testing.T) {
	timelinetest.CheckTrapsInPerfetto(t, chrome.Format,
		"cycles (worker) value", "cycles value", "power (worker) [10^-3 W]", "power [10^-3 W]", "power of node7 [10^-3 W]")
}

func TestAllocations(t *testing.T) { timelinetest.CheckAllocations(t, chrome.Format, "") }

func BenchmarkEncode(b *testing.B) { timelinetest.Benchmark(b, chrome.Format, "") }
