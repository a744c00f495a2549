package write

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

const definitionBuffer = 256 << 10

var errLargeDefinition = errors.New("a definition is larger than the 16 MiB that OTF2 allows")

// recordList holds the encoded records of one file, until the size of a chunk is known.
type recordList struct {
	payloads wire.Payload // of the records since the last full block
	start    int          // there, of the record that is being appended
	full     [][]byte     // one growing slice would need its size twice
	ids      []uint8
	sizes    []uint32
	largest  int
}

// end closes the record whose payload was appended last.
func (list *recordList) end(id uint8) {
	size := len(list.payloads.Data) - list.start
	list.ids = append(list.ids, id)
	list.sizes = append(list.sizes, uint32(size))
	list.largest = max(list.largest, size)
	if len(list.payloads.Data) >= definitionBuffer {
		list.full = append(list.full, slices.Clone(list.payloads.Data))
		list.payloads.Data = list.payloads.Data[:0]
	}
	list.start = len(list.payloads.Data)
}

func (list *recordList) writeTo(file *wire.ChunkFile) error {
	var rest []byte
	blocks := append(slices.Clip(list.full), list.payloads.Data)
	for i, size := range list.sizes {
		if len(rest) == 0 && size > 0 {
			rest, blocks = blocks[0], blocks[1:]
		}
		if err := file.Define(list.ids[i], rest[:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	return nil
}

func (list *recordList) writeFile(path string, chunkSize int64) error {
	if !wire.FitsChunk(wire.FramedSize(list.largest), chunkSize) {
		return errLargeDefinition
	}
	file := wire.NewChunkFile(path, chunkSize, definitionBuffer)
	if err := list.writeTo(file); err != nil {
		return err
	}
	return file.Close()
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
		f.addDefinition(s.defs.At(e.kind, e.index), s.ids[e.kind][e.index])
	}
	for i, result := range s.results {
		if at := s.streams[i].Locations[0]; at != 0 && len(result.metrics) > 0 {
			f.local[at] = s.metricTable(result.metrics)
		}
	}
	s.anchor.Definitions, s.anchor.Thumbnails = uint64(len(f.global.ids)), uint32(len(f.thumbnails))
	return f.write()
}

// addDefinition puts a definition in the file that it belongs in, or counts it as dropped.
func (f *definitionFiles) addDefinition(def model.Definition, id uint64) {
	kind := def.Kind()
	if kind == model.DefIoParadigm && id >= wire.AllOnes && !f.isCopy { // its id is one byte
		f.ledger.RefuseDefinition(def, manyParadigms)
		f.ledger.Add(model.FieldLost, model.DefHandle, manyParadigms)
		return
	}
	if native, ok := def.(*model.Native); ok {
		f.addNative(native, id)
		return
	}
	r, refusal := f.recordOf(def, id)
	switch {
	case refusal != nil:
		f.ledger.RefuseDefinition(def, *refusal)
	case kind == model.DefMarker || kind == model.DefMarkerClass:
		f.add(&f.markers, r)
	default:
		f.add(&f.global, r)
	}
}

func (f *definitionFiles) addClock() {
	clock, p := &f.defs.Clock, &f.global.payloads
	if clock.Assumed && f.isCopy {
		return
	}
	wall := uint64(wire.Undefined)
	if seconds := clock.Wall.Unix(); seconds >= 0 && uint64(seconds) < wire.Undefined/1_000_000_000 {
		wall = uint64(seconds)*1e9 + uint64(clock.Wall.Nanosecond())
	} else if !clock.Wall.IsZero() {
		f.ledger.Add(model.FieldLost, 0, otherDate)
	}
	for _, field := range []uint64{clock.Resolution, clock.Start, clock.Length, wall} {
		p.Packed(field, 8)
	}
	f.global.end(wire.IDClock)
}

func (f *definitionFiles) add(list *recordList, r *schema.Record) {
	isWhole := r.Write(&list.payloads, f.identify)
	if !isWhole {
		f.ledger.Add(model.FieldLost, r.Kind, listCut)
	}
	list.end(r.ID)
}

func (f *definitionFiles) addNative(native *model.Native, id uint64) {
	name := f.defs.RecordTypes.At(native.Type).Name
	list, known := &f.global, schema.DefinitionLayouts
	switch {
	case native.Owner != 0:
		if f.local[native.Owner] == nil {
			f.local[native.Owner] = new(recordList)
		}
		list, known = f.local[native.Owner], schema.LocalLayouts
	case name == schema.UnknownMarker:
		list, known = &f.markers, schema.MarkerLayouts
	}
	l := nativeLayouts[name]
	if l == nil {
		if !f.canCopyUnknown(native, known) {
			f.ledger.RefuseDefinition(native, unknownRecord)
			return
		}
		list.payloads.Data = append(list.payloads.Data, native.Data...)
		list.end(uint8(native.Code))
		return
	}
	r := f.nativeRecord(native, l, id)
	if r != nil && l == schema.ThumbnailLayouts[l.ID] {
		list = f.thumbnailFor(l)
	}
	if r == nil || list == nil {
		f.ledger.RefuseDefinition(native, misshapen)
		return
	}
	f.add(list, r)
}

// thumbnailFor returns the file of a thumbnail's record: a new one for a header.
func (f *definitionFiles) thumbnailFor(l *schema.Layout) *recordList {
	if l.ID == wire.IDThumbnail {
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
	chunkSize := &f.anchor.DefChunk
	for !wire.FitsChunk(wire.FramedSize(largest), *chunkSize) {
		if *chunkSize == wire.MaxChunkSize {
			return errLargeDefinition
		}
		*chunkSize = min(2**chunkSize, wire.MaxChunkSize)
	}
	errs := []error{f.global.writeFile(f.archive.Definitions(), *chunkSize), f.writeMarkers(&f.markers)}
	for i, stream := range f.streams {
		if list := f.local[stream.Locations[len(stream.Locations)-1]]; list != nil {
			errs = append(errs, list.writeFile(f.pathOf(i, wire.LocalFile), *chunkSize))
		}
	}
	for n, list := range f.thumbnails {
		errs = append(errs, list.writeFile(f.archive.Thumbnail(n), wire.ThumbnailChunkSize))
	}
	return cmp.Or(errs...)
}
