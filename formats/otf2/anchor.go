package otf2

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

const (
	anchorMagic     = "OTF2\x00"
	anchorMagicSize = 2 + len(anchorMagic)
	maxAnchorSize   = 256 << 10

	anchorVersion = 3
	traceFormat   = 2

	substratePOSIX  = 1
	substrateSION   = 2
	compressionNone = 1
	compressionZlib = 2

	minChunkSize        = 256 << 10
	maxChunkSize        = 16 << 20
	usualEventChunkSize = 1 << 20
	usualDefChunkSize   = 4 << 20
)

// The names in Header.Storage that the encoder reads back.
const (
	settingEventChunk = "event_chunk_size"
	settingDefChunk   = "definition_chunk_size"
	settingSnapshots  = "snapshots"
	settingByteOrder  = "byte_order"
	valueBigEndian    = "big-endian"
)

// anchor is the content of the file that names an archive.
type anchor struct {
	bigEndian                     bool
	format                        uint8
	library                       [3]uint8
	eventChunk, defChunk          int64
	substrate, compression        uint8
	locations, definitions        uint64
	machine, creator, description string
	properties                    []model.Setting
	traceID                       uint64
	snapshots, thumbnails         uint32
}

// writtenLibrary is the release of OTF2 whose records the encoder writes.
var writtenLibrary = [3]uint8{3, 0, 2}

func usualAnchor() anchor {
	return anchor{
		format: traceFormat, library: writtenLibrary, eventChunk: usualEventChunkSize, defChunk: usualDefChunkSize,
		substrate: substratePOSIX, compression: compressionNone,
	}
}

func isAnchor(head []byte) bool {
	return len(head) >= anchorMagicSize && isChunkStart(head) && bytes.HasPrefix(head[2:], []byte(anchorMagic))
}

func isChunkSize(size int64) bool { return size >= minChunkSize && size <= maxChunkSize }

// readAnchor returns the usual values for what a damaged anchor does not tell.
func readAnchor(part model.Part) (anchor, error) {
	a, data := usualAnchor(), fileio.Head(part, maxAnchorSize)
	if !isAnchor(data) {
		return a, fmt.Errorf("%s: not an OTF2 anchor file", part.Path)
	}
	a.bigEndian = data[1] == markBigEndian
	c := &cursor{data: data, pos: anchorMagicSize, bigEndian: a.bigEndian}
	version, stated := c.u8(), a
	stated.readStorage(c)
	if c.err == nil {
		if err := stated.unsupported(); err != nil {
			return a, fmt.Errorf("%s: %w", part.Path, err)
		}
		if version == 0 || !isChunkSize(stated.eventChunk) || !isChunkSize(stated.defChunk) {
			return a, &model.DamageError{Path: part.Path, Err: errors.New("its version or a chunk size is not valid")}
		}
		a = stated
		a.readDescription(c, version)
	}
	if c.err != nil {
		return a, &model.DamageError{Path: part.Path, Place: offsetPlace(int64(len(data))), Err: errTruncated}
	}
	return a, nil
}

func (a *anchor) readStorage(c *cursor) {
	a.format, a.library = c.u8(), [3]uint8{c.u8(), c.u8(), c.u8()}
	a.eventChunk, a.defChunk = int64(c.fixed(8)), int64(c.fixed(8))
	a.substrate, a.compression = c.u8(), c.u8()
}

func (a *anchor) readDescription(c *cursor, version uint8) {
	a.locations, a.definitions = c.fixed(8), c.fixed(8)
	a.machine, a.creator, a.description = c.text(), c.text(), c.text()
	if version >= 2 {
		for n := c.fixed(4); n > 0 && c.err == nil; n-- {
			if property := (model.Setting{Name: c.text(), Value: c.text()}); c.err == nil {
				a.properties = append(a.properties, property)
			}
		}
		a.traceID = c.fixed(8)
	}
	if version >= 3 {
		a.snapshots, a.thumbnails = uint32(c.fixed(4)), uint32(c.fixed(4))
	}
}

func (a *anchor) unsupported() error {
	switch {
	case a.format > traceFormat:
		return fmt.Errorf("OTF2 trace format %d is newer than this program, which reads up to %d", a.format, traceFormat)
	case a.substrate == substrateSION:
		return errors.New("SION archives (SIONlib containers) are not supported; record or rewrite the trace with the POSIX substrate")
	case a.substrate != substratePOSIX:
		return fmt.Errorf("file substrate %d is not supported; record the trace with the POSIX substrate", a.substrate)
	case a.compression == compressionZlib:
		return errors.New("zlib-compressed archives are not supported, nor by OTF2 3.0; record the trace without compression")
	case a.compression != compressionNone:
		return fmt.Errorf("compression %d is not supported; record the trace without compression", a.compression)
	}
	return nil
}

// hasExperimentalSampling reports whether the archive comes from OTF2 1.5, whose records for
// sampling have the ids of today's but other fields.
func (a *anchor) hasExperimentalSampling() bool { return a.library[0] == 1 && a.library[1] == 5 }

func (a *anchor) header() model.Header {
	byteOrder := "little-endian"
	if a.bigEndian {
		byteOrder = valueBigEndian
	}
	return model.Header{
		Format: formatName, Version: fmt.Sprintf("%d.%d.%d", a.library[0], a.library[1], a.library[2]),
		Creator: a.creator, Description: a.description, Machine: a.machine, TraceID: a.traceID, Properties: a.properties,
		Storage: []model.Setting{
			{Name: settingEventChunk, Value: fmt.Sprint(a.eventChunk)},
			{Name: settingDefChunk, Value: fmt.Sprint(a.defChunk)},
			{Name: "substrate", Value: "posix"},
			{Name: "compression", Value: "none"},
			{Name: settingByteOrder, Value: byteOrder},
			{Name: settingSnapshots, Value: fmt.Sprint(a.snapshots)},
			{Name: "thumbnails", Value: fmt.Sprint(a.thumbnails)},
		},
	}
}

// keepStorage takes over how the OTF2 archive with this header was stored.
func (a *anchor) keepStorage(h *model.Header) {
	for _, setting := range h.Storage {
		switch n, _ := strconv.ParseInt(setting.Value, 10, 64); {
		case setting.Name == settingEventChunk && isChunkSize(n):
			a.eventChunk = n
		case setting.Name == settingDefChunk && isChunkSize(n):
			a.defChunk = n
		case setting.Name == settingSnapshots:
			a.snapshots = uint32(n)
		}
	}
	// A newer release stays named, since the copy has that release's values and records.
	var library [3]uint8
	_, err := fmt.Sscanf(h.Version, "%d.%d.%d", &library[0], &library[1], &library[2])
	if err == nil && bytes.Compare(library[:], a.library[:]) > 0 {
		a.library = library
	}
}

func (a *anchor) bytes() []byte {
	p := payload{data: append([]byte{idChunkHeader, markLittleEndian}, anchorMagic...)}
	p.data = append(p.data, anchorVersion, a.format, a.library[0], a.library[1], a.library[2])
	p.fixed(uint64(a.eventChunk), 8)
	p.fixed(uint64(a.defChunk), 8)
	p.data = append(p.data, a.substrate, a.compression)
	p.fixed(a.locations, 8)
	p.fixed(a.definitions, 8)
	p.text(a.machine)
	p.text(a.creator)
	p.text(a.description)
	p.fixed(uint64(len(a.properties)), 4)
	for _, property := range a.properties {
		p.text(property.Name)
		p.text(property.Value)
	}
	p.fixed(a.traceID, 8)
	p.fixed(uint64(a.snapshots), 4)
	p.fixed(uint64(a.thumbnails), 4)
	return append(p.data, idEndOfFile, idEndOfBuffer, 0)
}
