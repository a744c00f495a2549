package wire

import (
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// What frames the records of every file but the anchor.
const (
	idEndOfChunk  = 0
	idEndOfBuffer = 1
	idEndOfFile   = 2
	IDChunkHeader = 3

	markLittleEndian = 0x42
	markBigEndian    = 0x23
	LongLength       = 0xFF // in place of a length: the length follows in 8 bytes

	chunkHeaderSize = 18
	EmptyFileSize   = chunkHeaderSize + 2
	maxFrameSize    = 10 // an id and a long length
	TimestampSize   = 9
)

// What ends a scan.
var (
	ErrEndOfChunk    = errors.New("end of chunk")
	ErrTruncated     = errors.New("the file is truncated")
	errNoChunkHeader = errors.New("a chunk header is expected here")
	errCrossesChunk  = errors.New("the record reaches beyond its chunk")
	ErrNoSuchRecord  = errors.New("this byte starts no record")
)

func isChunkStart(head []byte) bool {
	return head[0] == IDChunkHeader && (head[1] == markLittleEndian || head[1] == markBigEndian)
}

func offsetPlace(offset int64) string { return "offset " + strconv.FormatInt(offset, 10) }

// Scanner splits one chunk at a time into records, through a window that is smaller than a chunk.
type Scanner struct {
	File      model.Part
	ChunkSize int64
	ReadAhead int
	// Bare marks the records that are one packed integer, without a length. It is nil for a file
	// of definitions, which has no timestamps either.
	Bare *[256]bool

	Window   []byte // the file from offset base on, never beyond the chunk
	base     int64
	Pos      int
	chunkEnd int64

	start  int64  // the offset of the current record
	Fields Cursor // its payload, valid until the next record
}

// Offset returns the place in the file that the scanner has reached.
func (s *Scanner) Offset() int64 { return s.base + int64(s.Pos) }

// Chunks returns how many chunks the file has begun. An empty file counts as a truncated one.
func (s *Scanner) Chunks() int64 { return max((s.File.Size+s.ChunkSize-1)/s.ChunkSize, 1) }

// Damage says that the current record is bad.
func (s *Scanner) Damage(cause error) error {
	return &model.DamageError{Path: s.File.Path, Place: offsetPlace(s.start), Err: cause}
}

// need makes the window hold the next n bytes, or all that the chunk has left.
func (s *Scanner) need(n int) error {
	if len(s.Window)-s.Pos >= n {
		return nil
	}
	end := min(s.chunkEnd, s.File.Size)
	if s.base+int64(len(s.Window)) >= end {
		return nil
	}
	s.base = s.Offset()
	s.Pos = 0
	size := int(min(int64(max(n, s.ReadAhead)), end-s.base))
	s.Window = slices.Grow(s.Window[:0], size)[:size]
	got, err := s.File.ReadAt(s.Window, s.base)
	if got < size {
		s.Window = s.Window[:0]
		if errors.Is(err, io.EOF) {
			err = ErrTruncated
		}
		return s.Damage(fileio.Cause(err))
	}
	return nil
}

// Enter moves to the first record of a chunk.
func (s *Scanner) Enter(chunk int64) error {
	s.base = chunk * s.ChunkSize
	s.Pos = 0
	s.Window = s.Window[:0]
	s.start, s.chunkEnd = s.base, s.base+s.ChunkSize
	err := s.need(chunkHeaderSize)
	switch {
	case err != nil:
		return err
	case len(s.Window) < chunkHeaderSize:
		return s.Damage(ErrTruncated)
	case !isChunkStart(s.Window):
		return s.Damage(errNoChunkHeader)
	}
	s.Pos, s.Fields.BigEndian = chunkHeaderSize, s.Window[1] == markBigEndian
	return nil
}

// EnterAt moves to an offset that an earlier scan has reached within a chunk.
func (s *Scanner) EnterAt(offset int64) error {
	err := s.Enter(offset / s.ChunkSize)
	s.base, s.Pos, s.Window = offset, 0, s.Window[:0]
	return err
}

// Next moves to the next record and returns its id. After the last record of a chunk it returns
// ErrEndOfChunk if another follows, and otherwise io.EOF.
func (s *Scanner) Next() (uint8, error) {
	s.start = s.Offset()
	if err := s.need(maxFrameSize); err != nil {
		return 0, err
	}
	frame := Cursor{Data: s.Window, pos: s.Pos, BigEndian: s.Fields.BigEndian}
	id := frame.U8()
	if id <= IDChunkHeader {
		return 0, s.endOfRecords(id)
	}
	length := s.length(id, &frame)
	if frame.Err != nil || length > uint64(min(s.chunkEnd, s.File.Size)-s.base-int64(frame.pos)) {
		if s.File.Size < s.chunkEnd {
			return 0, s.Damage(ErrTruncated)
		}
		return 0, s.Damage(errCrossesChunk)
	}
	s.Pos = frame.pos
	if err := s.need(int(length)); err != nil {
		return 0, err
	}
	s.Fields.Data = s.Window[s.Pos : s.Pos+int(length)]
	s.Fields.pos = 0
	s.Fields.Err = nil
	s.Pos += int(length)
	return id, nil
}

func (s *Scanner) endOfRecords(id uint8) error {
	switch {
	case id == idEndOfFile:
		return io.EOF
	case id != idEndOfChunk:
		return s.Damage(ErrNoSuchRecord)
	case s.chunkEnd >= s.File.Size:
		return s.Damage(ErrTruncated)
	default:
		return ErrEndOfChunk
	}
}

// length returns the size of a record's payload, and leaves frame at its start.
func (s *Scanner) length(id uint8, frame *Cursor) uint64 {
	if s.Bare != nil && id == IDTimestamp {
		return 8
	}
	first := frame.U8()
	switch {
	case s.Bare != nil && s.Bare[id]:
		frame.pos--
		if first == AllOnes {
			return 1
		}
		return 1 + uint64(first)
	case first == LongLength:
		return frame.Fixed(8)
	default:
		return uint64(first)
	}
}

const definitionReadAhead = 64 << 10

// EachRecord calls visit for the records of a file of definitions, up to the first damage.
func EachRecord(file model.Part, chunkSize int64, visit func(id uint8, fields *Cursor) error) error {
	s := &Scanner{File: file, ChunkSize: chunkSize, ReadAhead: definitionReadAhead}
	err := s.Enter(0)
	for err == nil {
		var id uint8
		id, err = s.Next()
		if errors.Is(err, ErrEndOfChunk) {
			err = s.Enter(s.chunkEnd / chunkSize)
		} else if err == nil {
			cause := visit(id, &s.Fields)
			if cause != nil {
				return s.Damage(cause)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
