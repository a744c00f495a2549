package perfetto_test

import (
	"math"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tracecvt/tracecvt/formats/internal/timeline/timelinetest"
	"github.com/tracecvt/tracecvt/formats/perfetto"
)

// fields is a decoded message: by field number, its numbers and its bytes.
type fields struct {
	numbers map[protowire.Number]uint64
	bytes   map[protowire.Number][][]byte
}

func decode(t *testing.T, parts ...[]byte) fields {
	f := fields{map[protowire.Number]uint64{}, map[protowire.Number][][]byte{}}
	for _, data := range parts {
		for len(data) > 0 {
			number, kind, size := protowire.ConsumeField(data)
			if size < 0 {
				t.Fatal(protowire.ParseError(size))
			}
			switch value := data[protowire.SizeTag(number):size]; kind {
			case protowire.VarintType:
				f.numbers[number], _ = protowire.ConsumeVarint(value)
			case protowire.Fixed64Type:
				f.numbers[number], _ = protowire.ConsumeFixed64(value)
			default:
				content, _ := protowire.ConsumeBytes(value)
				f.bytes[number] = append(f.bytes[number], content)
			}
			data = data[size:]
		}
	}
	return f
}

// reader follows the packets in file order, so it fails on anything that is used before it is declared.
type reader struct {
	*testing.T
	timelinetest.Reader
	places   map[uint64]timelinetest.Place
	threads  map[uint64]int
	interned map[[2]uint64]string
}

func read(t *testing.T, data []byte) *timelinetest.Picture {
	r := reader{T: t, places: map[uint64]timelinetest.Place{}, threads: map[uint64]int{}, interned: map[[2]uint64]string{}}
	for _, raw := range decode(t, data).bytes[1] {
		packet := decode(t, raw)
		for table, entries := range decode(t, packet.bytes[12]...).bytes {
			for _, raw := range entries {
				entry := decode(t, raw)
				r.interned[[2]uint64{uint64(table), entry.numbers[1]}] = string(entry.bytes[2][0])
			}
		}
		if packet.bytes[60] != nil {
			r.track(decode(t, packet.bytes[60]...))
		} else if packet.bytes[11] != nil {
			r.event(int64(packet.numbers[8]), decode(t, packet.bytes[11]...))
		}
	}
	return &r.Picture
}

func (r *reader) track(track fields) {
	uuid := track.numbers[1]
	switch {
	case track.bytes[3] != nil:
		r.places[uuid] = timelinetest.Place{Rank: int(decode(r.T, track.bytes[3]...).numbers[1]) - 1}
	case track.bytes[4] != nil:
		pid := decode(r.T, track.bytes[4]...).numbers[1]
		r.places[uuid] = timelinetest.Place{Rank: int(pid) - 1, Thread: r.threads[pid]}
		r.threads[pid]++
	case track.bytes[8] != nil:
		r.places[uuid] = r.places[track.numbers[5]]
	}
}

func (r *reader) event(now int64, event fields) {
	at, declared := r.places[event.numbers[11]]
	if !declared {
		r.Fatalf("track %d is not declared", event.numbers[11])
	}
	name, category := r.interned[[2]uint64{2, event.numbers[10]}], r.interned[[2]uint64{1, event.numbers[3]}]
	args := map[string]uint64{}
	for _, raw := range event.bytes[4] {
		arg := decode(r.T, raw)
		args[r.interned[[2]uint64{3, arg.numbers[1]}]] = arg.numbers[4]
	}
	switch kind := event.numbers[9]; {
	case kind == 1:
		r.Begin(at, now, name, category)
	case kind == 2:
		r.End(at, now)
	case kind == 4:
		value := float64(int64(event.numbers[30])) + math.Float64frombits(event.numbers[44])
		r.Samples = append(r.Samples, timelinetest.Sample{Rank: at.Rank, Time: now, Value: value})
	case event.numbers[47] != 0:
		r.Tail(event.numbers[47], timelinetest.Arrow{From: at, Sent: now, Tag: args["tag"], Bytes: args["bytes"]})
	case event.numbers[48] != 0:
		r.Head(event.numbers[48], at, now)
	default:
		r.Begin(at, now, name, category)
		r.End(at, now)
	}
}

func TestOutputShowsTheTrace(t *testing.T) {
	for name, source := range timelinetest.Generated() {
		t.Run(name, func(t *testing.T) {
			got := read(t, timelinetest.Encode(t, perfetto.Format, "", source).Bytes)
			timelinetest.Expect(t, source).Forward().Check(t, got)
		})
	}
}

func TestTrapsInPerfetto(t *testing.T) {
	timelinetest.CheckTrapsInPerfetto(t, perfetto.Format, "cycles", "cycles (worker)", "power", "power (worker)", "power of node7")
}

func TestAllocations(t *testing.T) { timelinetest.CheckAllocations(t, perfetto.Format, "") }

func BenchmarkEncode(b *testing.B) { timelinetest.Benchmark(b, perfetto.Format, "") }
