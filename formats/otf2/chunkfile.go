package otf2

import (
	"github.com/tracecvt/tracecvt/internal/fileio"
)

// lastEventOffset is where a chunk header has the number of the chunk's last event.
const lastEventOffset = 10

// chunkFile writes records into chunks, breaking them where the library would.
type chunkFile struct {
	fileio.Appender
	chunkSize  int64
	flushAt    int // how many bytes the buffer may hold
	chunkStart int64
	events     uint64 // written so far; stays 0 in a file of definitions
	time       uint64 // of the chunk's last timestamp; 0 before the first
}

func newChunkFile(path string, chunkSize int64, buffer int) *chunkFile {
	f := &chunkFile{Appender: fileio.Appender{Path: path}, chunkSize: chunkSize, flushAt: buffer}
	f.startChunk()
	return f
}

func (f *chunkFile) startChunk() {
	f.chunkStart, f.time = f.Size(), 0
	f.Buffer = append(f.Buffer, idChunkHeader, markLittleEndian)
	f.Buffer = le.AppendUint64(le.AppendUint64(f.Buffer, f.events+1), f.events)
}

func (f *chunkFile) countEvents() error {
	var last [8]byte
	le.PutUint64(last[:], f.events)
	return f.Patch(f.chunkStart+lastEventOffset, last[:])
}

func (f *chunkFile) leftInChunk() int64 { return f.chunkStart + f.chunkSize - f.Size() }

// fitsChunk reports whether records of this size fit in an empty chunk.
func fitsChunk(size int, chunkSize int64) bool { return int64(size) < chunkSize-chunkHeaderSize }

// reserve makes sure that the chunk has room for size bytes and its end.
func (f *chunkFile) reserve(size int) error {
	if left := f.leftInChunk(); int64(size) >= left {
		if err := f.countEvents(); err != nil {
			return err
		}
		f.Buffer = append(f.Buffer, make([]byte, left)...)
		f.startChunk()
	}
	return f.FlushOver(f.flushAt)
}

// stamp writes a timestamp if the time has changed. Like the library it repeats the time 0.
func (f *chunkFile) stamp(time uint64) {
	if time != f.time || time == 0 {
		f.Buffer, f.time = le.AppendUint64(append(f.Buffer, idTimestamp), time), time
	}
}

// framedSize returns the size of a record whose payload may take up to bound bytes.
func framedSize(bound int) int {
	if bound >= longLength {
		return maxFrameSize + bound
	}
	return 2 + bound
}

// frame appends a record. The bound on its payload decides the form of its length.
func (f *chunkFile) frame(id uint8, data []byte, bound int) {
	if bound >= longLength {
		f.Buffer = le.AppendUint64(append(f.Buffer, id, longLength), uint64(len(data)))
	} else {
		f.Buffer = append(f.Buffer, id, uint8(len(data)))
	}
	f.Buffer = append(f.Buffer, data...)
}

// define appends a record that is not an event, and that fits in a chunk.
func (f *chunkFile) define(id uint8, data []byte) error {
	err := f.reserve(framedSize(len(data)))
	f.frame(id, data, len(data))
	return err
}

func (f *chunkFile) close() error {
	if err := f.countEvents(); err != nil {
		return err
	}
	f.Buffer = append(f.Buffer, idEndOfFile, idEndOfBuffer)
	return f.Flush()
}
