package otf2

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
	idChunkHeader = 3

	markLittleEndian = 0x42
	markBigEndian    = 0x23
	longLength       = 0xFF // in place of a length: the length follows in 8 bytes

	chunkHeaderSize = 18
	emptyFileSize   = chunkHeaderSize + 2
	maxFrameSize    = 10 // an id and a long length
	timestampSize   = 9
)

var (
	errEndOfChunk    = errors.New("end of chunk")
	errTruncated     = errors.New("the file is truncated")
	errNoChunkHeader = errors.New("a chunk header is expected here")
	errCrossesChunk  = errors.New("the record reaches beyond its chunk")
	errNoSuchRecord  = errors.New("this byte starts no record")
)

func isChunkStart(head []byte) bool {
	return head[0] == idChunkHeader && (head[1] == markLittleEndian || head[1] == markBigEndian)
}

func offsetPlace(offset int64) string { return "offset " + strconv.FormatInt(offset, 10) }

// scanner splits one chunk at a time into records, through a window that is smaller than a chunk.
type scanner struct {
	file      model.Part
	chunkSize int64
	readAhead int
	timed     *layouts // of a file that has timestamps; nil for definitions

	window   []byte // the file from offset base on, never beyond the chunk
	base     int64
	pos      int
	chunkEnd int64

	start  int64  // the offset of the current record
	fields cursor // its payload, valid until the next record
}

func (s *scanner) offset() int64 { return s.base + int64(s.pos) }

// chunks returns how many chunks the file has begun. An empty file counts as a truncated one.
func (s *scanner) chunks() int64 { return max((s.file.Size+s.chunkSize-1)/s.chunkSize, 1) }

// damage says that the current record is bad.
func (s *scanner) damage(cause error) error {
	return &model.DamageError{Path: s.file.Path, Place: offsetPlace(s.start), Err: cause}
}

// need makes the window hold the next n bytes, or all that the chunk has left.
func (s *scanner) need(n int) error {
	if len(s.window)-s.pos >= n {
		return nil
	}
	end := min(s.chunkEnd, s.file.Size)
	if s.base+int64(len(s.window)) >= end {
		return nil
	}
	s.base, s.pos = s.offset(), 0
	size := int(min(int64(max(n, s.readAhead)), end-s.base))
	s.window = slices.Grow(s.window[:0], size)[:size]
	if got, err := s.file.ReadAt(s.window, s.base); got < size {
		if s.window = s.window[:0]; errors.Is(err, io.EOF) {
			err = errTruncated
		}
		return s.damage(fileio.Cause(err))
	}
	return nil
}

// enter moves to the first record of a chunk.
func (s *scanner) enter(chunk int64) error {
	s.base, s.pos, s.window = chunk*s.chunkSize, 0, s.window[:0]
	s.start, s.chunkEnd = s.base, s.base+s.chunkSize
	switch err := s.need(chunkHeaderSize); {
	case err != nil:
		return err
	case len(s.window) < chunkHeaderSize:
		return s.damage(errTruncated)
	case !isChunkStart(s.window):
		return s.damage(errNoChunkHeader)
	}
	s.pos, s.fields.bigEndian = chunkHeaderSize, s.window[1] == markBigEndian
	return nil
}

// next moves to the next record and returns its id. After the last record of a chunk it returns
// errEndOfChunk if another follows, and otherwise io.EOF.
func (s *scanner) next() (uint8, error) {
	s.start = s.offset()
	if err := s.need(maxFrameSize); err != nil {
		return 0, err
	}
	frame := cursor{data: s.window, pos: s.pos, bigEndian: s.fields.bigEndian}
	id := frame.u8()
	if id <= idChunkHeader {
		return 0, s.endOfRecords(id)
	}
	length := s.length(id, &frame)
	if frame.err != nil || length > uint64(min(s.chunkEnd, s.file.Size)-s.base-int64(frame.pos)) {
		if s.file.Size < s.chunkEnd {
			return 0, s.damage(errTruncated)
		}
		return 0, s.damage(errCrossesChunk)
	}
	s.pos = frame.pos
	if err := s.need(int(length)); err != nil {
		return 0, err
	}
	s.fields.data, s.fields.pos, s.fields.err = s.window[s.pos:s.pos+int(length)], 0, nil
	s.pos += int(length)
	return id, nil
}

func (s *scanner) endOfRecords(id uint8) error {
	switch {
	case id == idEndOfFile:
		return io.EOF
	case id != idEndOfChunk:
		return s.damage(errNoSuchRecord)
	case s.chunkEnd >= s.file.Size:
		return s.damage(errTruncated)
	default:
		return errEndOfChunk
	}
}

// length returns the size of a record's payload, and leaves frame at its start.
func (s *scanner) length(id uint8, frame *cursor) uint64 {
	if s.timed != nil && id == idTimestamp {
		return 8
	}
	first := frame.u8()
	switch {
	case s.timed != nil && s.timed[id] != nil && s.timed[id].bare:
		frame.pos--
		if first == allOnes {
			return 1
		}
		return 1 + uint64(first)
	case first == longLength:
		return frame.fixed(8)
	default:
		return uint64(first)
	}
}

const definitionReadAhead = 64 << 10

// eachRecord calls visit for the records of a file of definitions, up to the first damage.
func eachRecord(file model.Part, chunkSize int64, visit func(id uint8, fields *cursor) error) error {
	s := &scanner{file: file, chunkSize: chunkSize, readAhead: definitionReadAhead}
	err := s.enter(0)
	for err == nil {
		var id uint8
		if id, err = s.next(); errors.Is(err, errEndOfChunk) {
			err = s.enter(s.chunkEnd / chunkSize)
		} else if err == nil {
			if cause := visit(id, &s.fields); cause != nil {
				return s.damage(cause)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
