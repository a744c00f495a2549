package wire

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// What an anchor may hold.
const (
	anchorMagic     = "OTF2\x00"
	AnchorMagicSize = 2 + len(anchorMagic)
	MaxAnchorSize   = 256 << 10

	anchorVersion = 3
	traceFormat   = 2

	substratePOSIX  = 1
	substrateSION   = 2
	compressionNone = 1
	compressionZlib = 2

	MinChunkSize        = 256 << 10
	MaxChunkSize        = 16 << 20
	UsualEventChunkSize = 1 << 20
	usualDefChunkSize   = 4 << 20
)

// Anchor is the content of the file that names an archive.
type Anchor struct {
	BigEndian                     bool
	format                        uint8
	Library                       [3]uint8
	EventChunk, DefChunk          int64
	substrate, compression        uint8
	Locations, Definitions        uint64
	Machine, Creator, Description string
	Properties                    []model.Setting
	TraceID                       uint64
	Snapshots, Thumbnails         uint32
}

// writtenLibrary is the release of OTF2 whose records the encoder writes.
var writtenLibrary = [3]uint8{3, 0, 2}

// UsualAnchor returns the settings with which the library writes by default.
func UsualAnchor() Anchor {
	return Anchor{
		format: traceFormat, Library: writtenLibrary, EventChunk: UsualEventChunkSize, DefChunk: usualDefChunkSize,
		substrate: substratePOSIX, compression: compressionNone,
	}
}

func isAnchor(head []byte) bool {
	return len(head) >= AnchorMagicSize && isChunkStart(head) && bytes.HasPrefix(head[2:], []byte(anchorMagic))
}

// Probe reports whether a file is an anchor.
func Probe(part model.Part) bool { return isAnchor(fileio.Head(part, AnchorMagicSize)) }

// IsChunkSize reports whether the library takes chunks of this size.
func IsChunkSize(size int64) bool { return size >= MinChunkSize && size <= MaxChunkSize }

// ReadAnchor returns the usual values for what a damaged anchor does not tell.
func ReadAnchor(part model.Part) (Anchor, error) {
	a, data := UsualAnchor(), fileio.Head(part, MaxAnchorSize)
	if !isAnchor(data) {
		return a, fmt.Errorf("%s: not an OTF2 anchor file", part.Path)
	}
	a.BigEndian = data[1] == markBigEndian
	c := &Cursor{Data: data, pos: AnchorMagicSize, BigEndian: a.BigEndian}
	version, stated := c.U8(), a
	stated.readStorage(c)
	if c.Err == nil {
		if err := stated.unsupported(); err != nil {
			return a, fmt.Errorf("%s: %w", part.Path, err)
		}
		if version == 0 || !IsChunkSize(stated.EventChunk) || !IsChunkSize(stated.DefChunk) {
			return a, &model.DamageError{Path: part.Path, Err: errors.New("its version or a chunk size is not valid")}
		}
		a = stated
		a.readDescription(c, version)
	}
	if c.Err != nil {
		return a, &model.DamageError{Path: part.Path, Place: offsetPlace(int64(len(data))), Err: ErrTruncated}
	}
	return a, nil
}

func (a *Anchor) readStorage(c *Cursor) {
	a.format, a.Library = c.U8(), [3]uint8{c.U8(), c.U8(), c.U8()}
	a.EventChunk, a.DefChunk = int64(c.Fixed(8)), int64(c.Fixed(8))
	a.substrate, a.compression = c.U8(), c.U8()
}

func (a *Anchor) readDescription(c *Cursor, version uint8) {
	a.Locations, a.Definitions = c.Fixed(8), c.Fixed(8)
	a.Machine = c.Text()
	a.Creator = c.Text()
	a.Description = c.Text()
	if version >= 2 {
		for n := c.Fixed(4); n > 0 && c.Err == nil; n-- {
			if property := (model.Setting{Name: c.Text(), Value: c.Text()}); c.Err == nil {
				a.Properties = append(a.Properties, property)
			}
		}
		a.TraceID = c.Fixed(8)
	}
	if version >= 3 {
		a.Snapshots, a.Thumbnails = uint32(c.Fixed(4)), uint32(c.Fixed(4))
	}
}

func (a *Anchor) unsupported() error {
	switch {
	case a.format > traceFormat:
		return fmt.Errorf("OTF2 trace format %d is newer than this program, which reads up to %d", a.format, traceFormat)
	case a.substrate != substratePOSIX && !a.IsSION():
		return fmt.Errorf("file substrate %d is not supported; record the trace with the POSIX substrate", a.substrate)
	case a.compression == compressionZlib:
		return errors.New("zlib-compressed archives are not supported, nor by OTF2 3.0; record the trace without compression")
	case a.compression != compressionNone:
		return fmt.Errorf("compression %d is not supported; record the trace without compression", a.compression)
	}
	return nil
}

// IsSION reports whether the locations' files lie in SION containers.
func (a *Anchor) IsSION() bool { return a.substrate == substrateSION }

// HasExperimentalSampling reports whether the archive comes from OTF2 1.5, whose records for
// sampling have the ids of today's but other fields.
func (a *Anchor) HasExperimentalSampling() bool { return a.Library[0] == 1 && a.Library[1] == 5 }

// Bytes returns the content of the anchor file.
func (a *Anchor) Bytes() []byte {
	p := Payload{Data: append([]byte{IDChunkHeader, markLittleEndian}, anchorMagic...)}
	p.Data = append(p.Data, anchorVersion, a.format, a.Library[0], a.Library[1], a.Library[2])
	p.Fixed(uint64(a.EventChunk), 8)
	p.Fixed(uint64(a.DefChunk), 8)
	p.Data = append(p.Data, a.substrate, a.compression)
	p.Fixed(a.Locations, 8)
	p.Fixed(a.Definitions, 8)
	p.Text(a.Machine)
	p.Text(a.Creator)
	p.Text(a.Description)
	p.Fixed(uint64(len(a.Properties)), 4)
	for _, property := range a.Properties {
		p.Text(property.Name)
		p.Text(property.Value)
	}
	p.Fixed(a.TraceID, 8)
	p.Fixed(uint64(a.Snapshots), 4)
	p.Fixed(uint64(a.Thumbnails), 4)
	return append(p.Data, idEndOfFile, idEndOfBuffer, 0)
}
