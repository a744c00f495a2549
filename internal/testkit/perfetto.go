package testkit

import (
	"math"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// protoFields is a decoded message: by field number, its numbers and its bytes.
type protoFields struct {
	numbers map[protowire.Number]uint64
	bytes   map[protowire.Number][][]byte
}

func decodeProto(t testing.TB, parts ...[]byte) protoFields {
	f := protoFields{map[protowire.Number]uint64{}, map[protowire.Number][][]byte{}}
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

// perfettoReader follows the packets in file order, so it fails on anything that is used before it is declared.
type perfettoReader struct {
	testing.TB
	Canvas
	places   map[uint64]Place
	isRate   map[uint64]bool
	interned map[[2]uint64]string
}

// ReadPerfetto returns what a Perfetto trace shows. It needs no tool.
func ReadPerfetto(t testing.TB, data []byte) *Picture {
	r := perfettoReader{TB: t, places: map[uint64]Place{}, isRate: map[uint64]bool{}, interned: map[[2]uint64]string{}}
	for _, raw := range decodeProto(t, data).bytes[1] {
		packet := decodeProto(t, raw)
		for table, entries := range decodeProto(t, packet.bytes[12]...).bytes {
			for _, raw := range entries {
				entry := decodeProto(t, raw)
				r.interned[[2]uint64{uint64(table), entry.numbers[1]}] = string(entry.bytes[2][0])
			}
		}
		if packet.bytes[60] != nil {
			r.track(decodeProto(t, packet.bytes[60]...))
		} else if packet.bytes[11] != nil {
			r.event(int64(packet.numbers[8]), decodeProto(t, packet.bytes[11]...))
		}
	}
	return &r.Picture
}

func (r *perfettoReader) track(track protoFields) {
	uuid := track.numbers[1]
	switch {
	case track.bytes[3] != nil:
		r.places[uuid] = Place{Rank: int(decodeProto(r.TB, track.bytes[3]...).numbers[1]) - 1}
	case track.bytes[4] != nil:
		thread := decodeProto(r.TB, track.bytes[4]...)
		r.places[uuid] = Place{Rank: int(thread.numbers[1]) - 1, Thread: int(thread.numbers[3])}
	case track.bytes[8] != nil:
		r.places[uuid] = r.places[track.numbers[5]]
		r.isRate[uuid] = IsRate(string(track.bytes[2][0]))
	}
}

func (r *perfettoReader) event(now int64, event protoFields) {
	at, declared := r.places[event.numbers[11]]
	if !declared {
		r.Fatalf("track %d is not declared", event.numbers[11])
	}
	name, category := r.interned[[2]uint64{2, event.numbers[10]}], r.interned[[2]uint64{1, event.numbers[3]}]
	on := Track{at, event.numbers[11]}
	args := map[string]uint64{}
	for _, raw := range event.bytes[4] {
		arg := decodeProto(r.TB, raw)
		args[r.interned[[2]uint64{3, arg.numbers[1]}]] = arg.numbers[4]
	}
	switch kind := event.numbers[9]; {
	case kind == 1:
		r.Begin(on, now, name, category)
	case kind == 2:
		r.End(on, now)
	case r.isRate[on.ID]:
	case kind == 4:
		value := float64(int64(event.numbers[30])) + math.Float64frombits(event.numbers[44])
		r.Samples = append(r.Samples, Sample{Rank: at.Rank, Time: now, Value: value})
	case event.numbers[47] != 0:
		r.Tail(event.numbers[47], Arrow{From: at, Sent: now, Tag: args["tag"], Bytes: args["bytes"]})
	case event.numbers[48] != 0:
		r.Head(event.numbers[48], at, now)
	default:
		r.Begin(on, now, name, category)
		r.End(on, now)
	}
}
