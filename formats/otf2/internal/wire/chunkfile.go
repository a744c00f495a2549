package wire

import "github.com/tracecvt/tracecvt/internal/fileio"

// LastEventOffset is where a chunk header has the number of the chunk's last event.
const LastEventOffset = 10

// ChunkFile writes records into chunks, breaking them where the library would.
type ChunkFile struct {
	fileio.Appender
	ChunkSize  int64
	FlushAt    int // how many bytes the buffer may hold
	chunkStart int64
	Events     uint64 // written so far; stays 0 in a file of definitions
	Time       uint64 // of the chunk's last timestamp; 0 before the first
}

// NewChunkFile starts a file, of which it holds about buffer bytes in memory.
func NewChunkFile(path string, chunkSize int64, buffer int) *ChunkFile {
	f := &ChunkFile{Appender: fileio.Appender{Path: path}, ChunkSize: chunkSize, FlushAt: buffer}
	f.startChunk()
	return f
}

func (f *ChunkFile) startChunk() {
	f.chunkStart = f.Size()
	f.Time = 0
	f.Buffer = append(f.Buffer, IDChunkHeader, markLittleEndian)
	f.Buffer = le.AppendUint64(le.AppendUint64(f.Buffer, f.Events+1), f.Events)
}

func (f *ChunkFile) countEvents() error {
	var last [8]byte
	le.PutUint64(last[:], f.Events)
	return f.Patch(f.chunkStart+LastEventOffset, last[:])
}

// LeftInChunk returns how many bytes the current chunk can still take.
func (f *ChunkFile) LeftInChunk() int64 { return f.chunkStart + f.ChunkSize - f.Size() }

// FitsChunk reports whether records of this size fit in an empty chunk.
func FitsChunk(size int, chunkSize int64) bool { return int64(size) < chunkSize-chunkHeaderSize }

// Reserve makes sure that the chunk has room for size bytes and its end.
func (f *ChunkFile) Reserve(size int) error {
	if left := f.LeftInChunk(); int64(size) >= left {
		if err := f.countEvents(); err != nil {
			return err
		}
		f.Buffer = append(f.Buffer, make([]byte, left)...)
		f.startChunk()
	}
	return f.FlushOver(f.FlushAt)
}

// Stamp writes a timestamp if the time has changed. Like the library it repeats the time 0.
func (f *ChunkFile) Stamp(time uint64) {
	if time != f.Time || time == 0 {
		f.Buffer = le.AppendUint64(append(f.Buffer, IDTimestamp), time)
		f.Time = time
	}
}

// FramedSize returns the size of a record whose payload may take up to bound bytes.
func FramedSize(bound int) int {
	if bound >= LongLength {
		return maxFrameSize + bound
	}
	return 2 + bound
}

// Frame appends a record. The bound on its payload decides the form of its length.
func (f *ChunkFile) Frame(id uint8, data []byte, bound int) {
	if bound >= LongLength {
		f.Buffer = le.AppendUint64(append(f.Buffer, id, LongLength), uint64(len(data)))
	} else {
		f.Buffer = append(f.Buffer, id, uint8(len(data)))
	}
	f.Buffer = append(f.Buffer, data...)
}

// Define appends a record that is not an event, and that fits in a chunk.
func (f *ChunkFile) Define(id uint8, data []byte) error {
	err := f.Reserve(FramedSize(len(data)))
	f.Frame(id, data, len(data))
	return err
}

// Close ends the file and writes what is left of it.
func (f *ChunkFile) Close() error {
	if err := f.countEvents(); err != nil {
		return err
	}
	f.Buffer = append(f.Buffer, idEndOfFile, idEndOfBuffer)
	return f.Flush()
}
