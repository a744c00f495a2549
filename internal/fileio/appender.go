package fileio

import (
	"errors"
	"os"
)

// Appender writes a file through a buffer that the caller appends to, and opens the file only
// to flush that buffer.
type Appender struct {
	Path    string
	Buffer  []byte // what has not been written yet
	Flushed int64  // the file position of Buffer[0]
}

// Size returns the length that the file will have after the next flush.
func (a *Appender) Size() int64 { return a.Flushed + int64(len(a.Buffer)) }

// FlushOver flushes if at least limit bytes are waiting.
func (a *Appender) FlushOver(limit int) error {
	if len(a.Buffer) < limit {
		return nil
	}
	return a.Flush()
}

// Flush writes the buffer, and creates the file if this is the first time.
func (a *Appender) Flush() error {
	if len(a.Buffer) == 0 && a.Flushed > 0 {
		return nil
	}
	err := a.writeAt(a.Buffer, a.Flushed)
	a.Flushed = a.Size()
	a.Buffer = a.Buffer[:0]
	return err
}

// Patch overwrites bytes that were appended earlier, in the file or still in the buffer.
func (a *Appender) Patch(offset int64, data []byte) error {
	inFile := min(max(a.Flushed-offset, 0), int64(len(data)))
	if inFile < int64(len(data)) {
		copy(a.Buffer[offset+inFile-a.Flushed:], data[inFile:])
	}
	if inFile == 0 {
		return nil
	}
	return a.writeAt(data[:inFile], offset)
}

func (a *Appender) writeAt(data []byte, offset int64) error {
	f, err := os.OpenFile(a.Path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, offset)
	return errors.Join(err, f.Close())
}
