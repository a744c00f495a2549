package otf2

import (
	"cmp"
	"errors"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

const definitionBuffer = 256 << 10

var errLargeDefinition = errors.New("a definition is larger than the 16 MiB that OTF2 allows")

// recordList holds the encoded records of one file, until the size of a chunk is known.
type recordList struct {
	payloads payload
	ids      []uint8
	ends     []int
	largest  int
}

// end closes the record whose payload was appended last.
func (list *recordList) end(id uint8) {
	start := 0
	if len(list.ends) > 0 {
		start = list.ends[len(list.ends)-1]
	}
	list.ids, list.ends = append(list.ids, id), append(list.ends, len(list.payloads.data))
	list.largest = max(list.largest, len(list.payloads.data)-start)
}

func (list *recordList) writeTo(file *chunkFile) error {
	start := 0
	for i, end := range list.ends {
		if err := file.define(list.ids[i], list.payloads.data[start:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}

func (list *recordList) writeFile(path string, chunkSize int64) error {
	if !fitsChunk(framedSize(list.largest), chunkSize) {
		return errLargeDefinition
	}
	file := newChunkFile(path, chunkSize, definitionBuffer)
	if err := list.writeTo(file); err != nil {
		return err
	}
	return file.close()
}

// definitionFiles sorts the definitions into their files.
type definitionFiles struct {
	recordMaker
	global, markers recordList
	local           map[topology.Loc]*recordList
	thumbnails      []*recordList
}

func (s *sink) writeDefinitions() error {
	f := &definitionFiles{recordMaker: newRecordMaker(s), local: map[topology.Loc]*recordList{}}
	f.addClock()
	for _, e := range s.order {
		def, id := s.defs.At(e.kind, e.index), s.ids[e.kind][e.index]
		if native, ok := def.(*model.Native); ok {
			f.addNative(native, id)
		} else if r, reason := f.recordOf(def, id); r == nil {
			s.ledger.DropDefinition(def, reason)
		} else if e.kind == model.DefMarker || e.kind == model.DefMarkerClass {
			f.add(&f.markers, r)
		} else {
			f.add(&f.global, r)
		}
	}
	s.anchor.definitions, s.anchor.thumbnails = uint64(len(f.global.ids)), uint32(len(f.thumbnails))
	return f.write()
}

func (f *definitionFiles) addClock() {
	clock, p := &f.defs.Clock, &f.global.payloads
	if clock.Assumed && f.isOTF2 {
		return
	}
	wall := uint64(undefined)
	if seconds := clock.Wall.Unix(); seconds >= 0 && uint64(seconds) <= undefined/1_000_000_000 {
		wall = uint64(seconds)*1e9 + uint64(clock.Wall.Nanosecond())
	}
	for _, field := range []uint64{clock.Resolution, clock.Start, clock.Length, wall} {
		p.packed(field, 8)
	}
	f.global.end(idClock)
}

func (f *definitionFiles) add(list *recordList, r *record) {
	if !r.write(&list.payloads, f.identify) {
		f.ledger.Lose(r.kind, reasonListCut)
	}
	list.end(r.id)
}

func (f *definitionFiles) addNative(native *model.Native, id uint64) {
	name := f.defs.RecordTypes.At(native.Type).Name
	list, known := &f.global, definitionLayouts
	switch {
	case native.Owner != 0:
		if f.local[native.Owner] == nil {
			f.local[native.Owner] = new(recordList)
		}
		list, known = f.local[native.Owner], localLayouts
	case name == unknownMarker:
		list, known = &f.markers, markerLayouts
	}
	l := nativeLayouts[name]
	if l == nil {
		if !f.canCopyUnknown(native, known) {
			f.ledger.DropDefinition(native, reasonUnknownRecord)
			return
		}
		list.payloads.data = append(list.payloads.data, native.Data...)
		list.end(uint8(native.Code))
		return
	}
	r := f.nativeRecord(native, l, id)
	if r != nil && l == thumbnailLayouts[l.id] {
		list = f.thumbnailFor(l)
	}
	if r == nil || list == nil {
		f.ledger.DropDefinition(native, reasonMisshapen)
		return
	}
	f.add(list, r)
}

// thumbnailFor returns the file of a thumbnail's record: a new one for a header.
func (f *definitionFiles) thumbnailFor(l *layout) *recordList {
	if l.id == idThumbnail {
		f.thumbnails = append(f.thumbnails, new(recordList))
	}
	if len(f.thumbnails) == 0 {
		return nil
	}
	return f.thumbnails[len(f.thumbnails)-1]
}

func (f *definitionFiles) write() error {
	largest := max(f.global.largest, f.markers.largest)
	for _, list := range f.local {
		largest = max(largest, list.largest)
	}
	chunkSize := &f.anchor.defChunk
	for !fitsChunk(framedSize(largest), *chunkSize) {
		if *chunkSize == maxChunkSize {
			return errLargeDefinition
		}
		*chunkSize = min(2**chunkSize, maxChunkSize)
	}
	errs := []error{f.global.writeFile(f.archive.definitions(), *chunkSize), f.writeMarkers(&f.markers)}
	for i, stream := range f.streams {
		if list := f.local[stream.Locations[len(stream.Locations)-1]]; list != nil {
			errs = append(errs, list.writeFile(f.pathOf(i, localFile), *chunkSize))
		}
	}
	for n, list := range f.thumbnails {
		errs = append(errs, list.writeFile(f.archive.thumbnail(n), thumbnailChunkSize))
	}
	return cmp.Or(errs...)
}
