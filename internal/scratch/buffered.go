package scratch

import (
	"sync"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// tailSize is how much a bufferedFile collects for one write.
const tailSize = 256 << 10

// bufferedFile keeps the end of a scratch file in memory. Blocks are small and each changes the link
// of an earlier one, which would take two system calls a block, with all goroutines queuing for the file.
// No block lies partly on disk. The methods may be called at the same time.
type bufferedFile struct {
	temp   *fileio.Temp
	mutex  sync.Mutex
	onDisk int64
	tail   []byte
}

// append returns the offset of the block.
func (f *bufferedFile) append(block []byte) (offset int64, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	offset = f.onDisk + int64(len(f.tail))
	f.tail = append(f.tail, block...)
	if len(f.tail) >= tailSize {
		_, err = f.temp.WriteAt(f.tail, f.onDisk)
		f.onDisk += int64(len(f.tail))
		f.tail = f.tail[:0]
	}
	return offset, err
}

// overwrite changes a part of a block.
func (f *bufferedFile) overwrite(p []byte, offset int64) (err error) {
	if !f.inTail(offset, func(tail []byte) { copy(tail, p) }) {
		_, err = f.temp.WriteAt(p, offset)
	}
	return err
}

// read fills p with a block.
func (f *bufferedFile) read(p []byte, offset int64) (err error) {
	if !f.inTail(offset, func(tail []byte) { copy(p, tail) }) {
		_, err = f.temp.ReadAt(p, offset)
	}
	return err
}

// inTail reports whether an offset is in memory, and if so calls use with the bytes from there on.
func (f *bufferedFile) inTail(offset int64, use func([]byte)) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if offset >= f.onDisk {
		use(f.tail[offset-f.onDisk:])
	}
	return offset >= f.onDisk
}
