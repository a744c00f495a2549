package timeline_test

import (
	"encoding/json"
	"math"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

type chromeEvent struct {
	Ph, Name, Cat string
	PID, TID      int32
	Ts            json.Number
	Args          map[string]json.RawMessage
	ID            uint64
}

func (e *chromeEvent) number(key string) uint64 {
	n, err := strconv.ParseUint(string(e.Args[key]), 10, 64)
	if err != nil {
		return math.MaxUint64
	}
	return n
}

func readChrome(t *testing.T, data []byte) *testkit.Picture {
	var file struct{ TraceEvents []chromeEvent }
	if err := json.Unmarshal(data, &file); err != nil || !utf8.Valid(data) {
		t.Fatalf("not JSON in UTF-8: %v", err)
	}
	var r testkit.Canvas
	places := map[int32]testkit.Place{}
	for i, e := range file.TraceEvents {
		now := digits(e.Ts.String())
		at := places[e.TID]
		on := testkit.Track{Place: at, ID: uint64(e.TID)}
		switch {
		case e.Name == "thread_sort_index":
			places[e.TID] = testkit.Place{Rank: int(e.PID) - 1, Thread: int(e.number("sort_index"))}
		case e.Ph == "B":
			r.Begin(on, now, e.Name, e.Cat)
		case e.Ph == "E":
			r.End(on, now)
		case e.Ph == "i":
			r.Begin(on, now, e.Name, e.Cat)
			r.End(on, now)
		case e.Ph == "s":
			send := file.TraceEvents[i-1]
			r.Tail(e.ID, testkit.Arrow{From: at, Sent: now, Tag: send.number("tag"), Bytes: send.number("bytes")})
		case e.Ph == "f":
			r.Head(e.ID, at, now)
		case e.Ph == "X":
			t.Fatal("a complete event changes how Perfetto sorts all others")
		case e.Ph == "C" && !testkit.IsRate(e.Name):
			for _, value := range e.Args {
				sample := testkit.Sample{Rank: at.Rank, Time: now}
				scan(t, string(value), &sample.Value)
				r.Samples = append(r.Samples, sample)
			}
		}
	}
	return &r.Picture
}

func TestChromeShowsTheTrace(t *testing.T) {
	for name, source := range generated() {
		t.Run(name, func(t *testing.T) {
			got := readChrome(t, encode(t, chrome.Format, "", source).Bytes)
			expectDrawn(t, source).Check(t, got)
		})
	}
}

func TestChromeTrapsInTheTraceProcessor(t *testing.T) {
	checkTrapsInPerfetto(t, chrome.Format,
		"cycles (worker) value", "cycles rate [1/s]", "cycles value", "power (worker) [W]", "power [W]", "power of node7 [W]")
}

func TestChromeAllocations(t *testing.T) { checkAllocations(t, chrome.Format, "") }

func BenchmarkChrome(b *testing.B) { benchmark(b, chrome.Format, "") }
