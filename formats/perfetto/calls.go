package perfetto

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

// prepared has the fields of the calls that a painter has met, by location and by region.
type prepared struct{ ofTracks, ofRegions []fields }

// fields are up to seven bytes, the first in the lowest, and their number in the highest.
type fields uint64

// mostPrepared bounds the memory of a painter.
const mostPrepared = 1 << 17

// newFields returns 0 if the bytes are too many.
func newFields(m message) fields {
	var word [8]byte
	if copy(word[:7], m) < len(m) {
		return 0
	}
	word[7] = byte(len(m))
	return fields(binary.LittleEndian.Uint64(word[:]))
}

// prepare reports whether the names of a call are interned already, and its fields fit.
func (p *painter) prepare(track timeline.Loc, region model.Ref[model.Region]) bool {
	if p.ofTracks == nil {
		p.ofTracks = make([]fields, min(p.Defs.Locations.Len()+1, mostPrepared))
		p.ofRegions = make([]fields, min(p.Defs.Regions.Len()+1, mostPrepared))
	}
	if int(track) >= len(p.ofTracks) || int(region) >= len(p.ofRegions) {
		return false
	}
	var room [32]byte
	label := p.Region(region)
	if p.interned[internedEventName].Get(label.Name) != nil && p.interned[internedCategory].Get(label.Category) != nil {
		p.ofRegions[region] = newFields(message(room[:0]).uint(eventCategoryID, uint64(label.Category)).uint(eventNameID, uint64(label.Name)))
	}
	p.ofTracks[track] = newFields(message(room[:0]).uint(eventTrack, *p.threads.Get(track)))
	return p.ofTracks[track] != 0 && p.ofRegions[region] != 0
}

// The tags that PaintCall writes, each of one byte.
const (
	bytesType    = uint64(protowire.BytesType)
	packetTag    = tracePacket<<3 | bytesType
	timestampTag = packetTimestamp << 3
	sequenceTag  = packetSequence << 3
	eventTag     = packetEvent<<3 | bytesType
	typeTag      = eventType << 3
	flagsTag     = packetFlags << 3
)

// PaintCall gives the same bytes as Paint, by a few stores of whole words.
func (p *painter) PaintCall(phase timeline.Phase, track timeline.Loc, now int64, region model.Ref[model.Region]) bool {
	isPrepared := int(track) < len(p.ofTracks) && int(region) < len(p.ofRegions) && p.ofTracks[track] != 0 && p.ofRegions[region] != 0
	if now >= 1<<56 || !isPrepared && !p.prepare(track, region) {
		return false
	}
	ifBegin := uint64(phase) - 1 // all ones or 0, since no processor can guess which comes next
	ofTrack, ofRegion := uint64(p.ofTracks[track]), uint64(p.ofRegions[region])&ifBegin
	time, timeSize := varint(uint64(now))
	eventSize := 2 + ofTrack>>56 + ofRegion>>56
	packetSize := uint64(timeSize) + 5 + eventSize + 2&ifBegin

	start := len(p.Out)
	if cap(p.Out)-start < 64 {
		p.Out = slices.Grow(p.Out, 64)
	}
	to, at := (*[64]byte)(p.Out[start:start+64]), uint64(0)
	put := func(word, size uint64) {
		binary.LittleEndian.PutUint64(to[at&31:], word)
		at += size
	}
	put(packetTag|packetSize<<8|timestampTag<<16, 3)
	put(time, uint64(timeSize))
	put(sequenceTag|sequence<<8|eventTag<<16|eventSize<<24|typeTag<<32|eventTypes[phase&1]<<40, 6)
	put(ofTrack, ofTrack>>56)
	put(ofRegion, ofRegion>>56)
	put(flagsTag|stateNeeded<<8, 2&ifBegin)
	p.Out = p.Out[:start+int(at)]
	return true
}
