package litl

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"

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
//
// A thread becomes a single chunk if it can: eztrace_convert keeps pointers to the names of user
// regions, and prints garbage for them once another chunk is loaded. So the first thread that fills
// its buffer writes to the file, and the others to a side file, from which Close fetches them.
type Writer struct {
	Name, System string
	IDs          []uint64 // of the threads; none may be 0
	// MaxChunk is the size at which a thread is split after all. LiTL's reader loads a chunk whole.
	MaxChunk int64

	out, side fileio.Appender
	threads   []writerThread
	direct    int   // the thread whose chunk is open in the file, or -1
	chunk     int64 // the position of that chunk
	largest   int64
	buffer    int
	err       error
}

type writerThread struct {
	events []byte
	aside  []extent // of whole events in the side file
	first  int64
}

// NewWriter prepares a file, with a buffer of about the given size for each thread. The threads'
// IDs count from 1.
func NewWriter(path string, threads, buffer int) (*Writer, error) {
	if threads > MaxThreads {
		return nil, fmt.Errorf("a process has %d threads, and LiTL holds at most %d", threads, MaxThreads)
	}
	w := &Writer{
		IDs: make([]uint64, threads), MaxChunk: 1 << 30, threads: make([]writerThread, threads), direct: -1, buffer: buffer,
		out:  fileio.Appender{Path: path, Flushed: int64(writtenBase + (threads+1)*pairSize)},
		side: fileio.Appender{Path: path + ".part"},
	}
	for i := range w.IDs {
		w.IDs[i] = uint64(i + 1)
	}
	return w, nil
}

// Write adds events, as Append encodes them, to a thread. The first error is kept for Err and Close.
func (w *Writer) Write(thread int, events []byte) {
	to := w.room(thread, len(events))
	*to = append(*to, events...)
}

// WriteEvent is Write for one event that is not encoded yet.
func (w *Writer) WriteEvent(thread int, e *Event) {
	head := longHead
	if e.Type == Regular || e.Type == Offset {
		head = shortHead
	}
	to := w.room(thread, head+len(e.Data))
	*to = append(AppendHead(*to, e.Time, e.Code, e.Type, len(e.Data)), e.Data...)
}

// room returns the buffer of a thread, flushed if so many more bytes would overfill it.
func (w *Writer) room(thread, size int) *[]byte {
	t := &w.threads[thread]
	if len(t.events) > 0 && len(t.events)+size > w.buffer {
		w.flush(thread)
	}
	return &t.events
}

// Err returns the first error in writing.
func (w *Writer) Err() error { return w.err }

func (w *Writer) try(step func() error) {
	if w.err == nil {
		w.err = step()
	}
}

func (w *Writer) flush(thread int) {
	t := &w.threads[thread]
	if w.direct < 0 {
		w.startThread(thread)
	}
	if w.direct == thread {
		w.extend(t.events)
		w.try(w.out.Flush)
		w.out.Buffer = nil
	} else {
		t.aside, w.side.Buffer = append(t.aside, extent{w.side.Size(), w.side.Size() + int64(len(t.events))}), t.events
		w.try(w.side.Flush)
		w.side.Buffer = nil
	}
	t.events = t.events[:0]
	if cap(t.events) > 2*w.buffer {
		t.events = nil
	}
}

func (w *Writer) startThread(thread int) {
	w.direct, w.chunk, w.threads[thread].first = thread, w.out.Size(), w.out.Size()
}

// extend adds events to the open chunk. It may use their memory until the next flush of the file.
func (w *Writer) extend(events []byte) {
	if size := w.out.Size() - w.chunk; size > 0 && len(events) > 0 && size+int64(len(events)) > w.MaxChunk {
		w.endChunk(w.out.Size() + linkSize - writtenBase)
	}
	if len(w.out.Buffer) == 0 {
		w.out.Buffer = events
	} else {
		w.out.Buffer = append(w.out.Buffer, events...)
	}
}

func (w *Writer) endChunk(next int64) {
	w.out.Buffer = little.AppendUint64(AppendHead(w.out.Buffer, 0, LinkCode, Regular, 8), uint64(next))
	w.largest, w.chunk = max(w.largest, w.out.Size()-w.chunk), w.out.Size()
}

// finishThread writes the rest of the thread whose chunk is open.
func (w *Writer) finishThread() {
	t := &w.threads[w.direct]
	var piece []byte
	for _, e := range t.aside {
		piece = slices.Grow(piece[:0], int(e.end-e.start))[:e.end-e.start]
		w.try(func() error { return readAt(fileio.Path(w.side.Path), piece, e.start) })
		w.extend(piece)
		w.try(w.out.Flush)
		w.out.Buffer = nil
	}
	w.extend(t.events)
	w.endChunk(0)
	w.try(func() error { return w.out.FlushOver(scanBuffer) })
	t.events, t.aside = nil, nil
}

// Close writes what is left, and the headers.
func (w *Writer) Close() error {
	if w.direct >= 0 {
		w.finishThread()
	}
	var table []byte
	for i := range w.threads {
		if w.threads[i].first == 0 {
			w.startThread(i)
			w.finishThread()
		}
		table = little.AppendUint64(little.AppendUint64(table, w.IDs[i]), uint64(w.threads[i].first-writtenBase))
	}
	w.try(w.out.Flush)
	w.out.Buffer = nil
	if w.side.Flushed > 0 {
		w.try(func() error { return os.Remove(w.side.Path) })
	}
	head := append(w.appendProcess(appendGeneral(nil, w.System, 1), 0, writtenBase), table...)
	w.try(func() error { return w.out.Patch(0, append(head, make([]byte, pairSize)...)) })
	return w.err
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
		return fmt.Errorf("an archive holds 1 to %d processes, not %d (write a folder of rank files instead)", MaxProcesses, len(files))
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
		data := io.NewSectionReader(fileio.Path(w.out.Path), writtenBase, w.out.Size()-writtenBase)
		if _, err := io.CopyBuffer(struct{ io.Writer }{to}, data, buffer); err != nil {
			return err
		}
	}
	return nil
}
