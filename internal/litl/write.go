package litl

import (
	"fmt"
	"io"
	"math"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// The most threads of a process and processes of an archive that a header can count.
const (
	MaxThreads   = math.MaxUint16
	MaxProcesses = math.MaxUint16
)

const (
	writtenVersion = "0.1.9"
	writtenProcess = wordsAt + 16
	writtenBase    = generalSize + writtenProcess
)

// Writer writes the file of one process. It keeps no file open. Its exported fields go into
// the headers, and may be set at any time before Close.
type Writer struct {
	Name, System string
	IDs          []uint64 // of the threads; none may be 0

	path    string
	out     fileio.Appender
	threads []writerThread
	chunk   int
	largest int
	err     error
}

type writerThread struct {
	events      []byte
	first, link int64 // the positions of the first chunk and of the last link's offset
}

// NewWriter prepares a file whose chunks have about the given size, which is also how much it
// buffers for each thread. The threads are numbered from 1.
func NewWriter(path string, threads, chunk int) (*Writer, error) {
	if threads > MaxThreads {
		return nil, fmt.Errorf("a process has %d threads, and LiTL holds at most %d", threads, MaxThreads)
	}
	w := &Writer{IDs: make([]uint64, threads), path: path, threads: make([]writerThread, threads), chunk: chunk}
	w.out = fileio.Appender{Path: path, Flushed: int64(writtenBase + (threads+1)*pairSize)}
	for i := range w.IDs {
		w.IDs[i] = uint64(i + 1)
	}
	return w, nil
}

// Write adds events, as Append encodes them, to a thread. The first error is kept for Err and Close.
func (w *Writer) Write(thread int, events []byte) {
	t := &w.threads[thread]
	if len(t.events) > 0 && len(t.events)+len(events) > w.chunk {
		w.flush(t)
	}
	t.events = append(t.events, events...)
}

// Err returns the first error in writing.
func (w *Writer) Err() error { return w.err }

func (w *Writer) flush(t *writerThread) {
	var offset [8]byte
	start := w.out.Size()
	w.out.Buffer = Append(t.events, &Event{Code: LinkCode, Data: offset[:]})
	w.largest = max(w.largest, len(w.out.Buffer))
	if w.err == nil {
		w.err = w.out.Flush()
	}
	if t.events, w.out.Buffer = w.out.Buffer[:0], nil; cap(t.events) > 2*w.chunk {
		t.events = nil
	}
	if t.first == 0 {
		t.first = start
	} else if w.err == nil {
		w.err = w.out.Patch(t.link, little.AppendUint64(nil, uint64(start-writtenBase)))
	}
	t.link = w.out.Size() - 8
}

// Close writes the last chunks and the headers.
func (w *Writer) Close() error {
	var table []byte
	for i := range w.threads {
		// LiTL's reader takes an empty chunk only as a thread's first.
		t := &w.threads[i]
		if len(t.events) > 0 || t.first == 0 {
			w.flush(t)
		}
		t.events = nil
		table = little.AppendUint64(little.AppendUint64(table, w.IDs[i]), uint64(t.first-writtenBase))
	}
	if w.err != nil {
		return w.err
	}
	head := w.appendProcess(appendGeneral(nil, w.System, 1), 0, writtenBase)
	return w.out.Patch(0, append(append(head, table...), make([]byte, pairSize)...))
}

func appendGeneral(to []byte, system string, processes int) []byte {
	to = appendPadded(appendPadded(to, writtenVersion, versionSize), system, countAt-versionSize)
	return little.AppendUint16(to, uint16(processes))
}

func (w *Writer) appendProcess(to []byte, size, base int64) []byte {
	threads := uint16(len(w.threads))
	to = little.AppendUint16(little.AppendUint16(appendPadded(to, w.Name, nameSize), threads), threads)
	to = little.AppendUint32(to, uint32(max(w.largest, linkSize)))
	return little.AppendUint64(little.AppendUint64(to, uint64(size)), uint64(base))
}

// appendPadded always leaves a NUL at the end, which LiTL's reader relies on.
func appendPadded(to []byte, text string, size int) []byte {
	text = text[:min(len(text), size-1)]
	return append(append(to, text...), make([]byte, size-len(text))...)
}

// Merge writes the files of closed writers as one archive, which has the first one's System.
func Merge(to io.Writer, files []*Writer) error {
	if len(files) == 0 || len(files) > MaxProcesses {
		return fmt.Errorf("an archive holds 1 to %d processes, not %d", MaxProcesses, len(files))
	}
	head, base := appendGeneral(nil, files[0].System, len(files)), int64(generalSize+len(files)*writtenProcess)
	for _, w := range files {
		size := w.out.Size() - writtenBase
		head, base = w.appendProcess(head, size, base), base+size
	}
	if _, err := to.Write(head); err != nil {
		return err
	}
	buffer := make([]byte, scanBuffer)
	for _, w := range files {
		data := io.NewSectionReader(fileio.Path(w.path), writtenBase, w.out.Size()-writtenBase)
		if _, err := io.CopyBuffer(struct{ io.Writer }{to}, data, buffer); err != nil {
			return err
		}
	}
	return nil
}
