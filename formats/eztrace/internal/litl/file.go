package litl

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
)

// Places in the general header and in a process header.
const (
	versionSize = 8
	countAt     = 136
	generalSize = 138
	alignedSize = 144 // of the general header since May 2025
	nameSize    = 256
	wordsAt     = 264 // the size of a process's data, then its base
)

// File is an open trace file or archive.
type File struct {
	Version   string // of LiTL
	System    string // the fields of uname, joined by spaces
	Layout    Layout
	Processes []*Process
}

// Layout is how the writing machine and the version of LiTL shaped a file.
type Layout struct {
	Word      int // 4 or 8 bytes
	BigEndian bool
	general   int
	dialect   dialect
}

type dialect uint8

const (
	modern   dialect = iota
	early            // up to 0.1.6: short packed lengths, and filler after strings
	clipping         // 0.1.7: packed lengths are off, and strings lose their end
)

// ClipsStrings reports whether the writer overwrote the last two characters of each Raw event.
func (l Layout) ClipsStrings() bool { return l.dialect == clipping }

func (l Layout) order() binary.ByteOrder {
	if l.BigEndian {
		return binary.BigEndian
	}
	return little
}

func (l Layout) word(b []byte) uint64 {
	if l.Word == 4 {
		return uint64(l.order().Uint32(b))
	}
	return l.order().Uint64(b)
}

func (l Layout) processSize() int { return wordsAt + 2*l.Word }

// Process is the trace of one process.
type Process struct {
	Name    string // of the file as first written; never to be used as a path
	Threads []Thread
	// Damage lists what cannot be read. It is complete after Scan.
	Damage []*Error

	file         io.ReaderAt
	layout       Layout
	base, end    int64
	headerFaults int      // how much of Damage was found by Open
	tables       []extent // the blocks of the thread table, in file order
}

type extent struct{ start, end int64 }

// Thread is one entry of a thread table. All but its ID is known after Scan.
type Thread struct {
	ID      uint64 // may be that of an earlier thread too
	Events  int64  // how many can be read
	Size    int64  // of their chunks
	Unended bool   // the last chunk just stops, as when the trace is closed during a pause

	first, largest int64 // the first chunk's position, or 0, and the largest chunk's size
}

var versionPattern = regexp.MustCompile(`^\d\.\d{1,2}(\.\d{1,2})?\x00+$`)

// Probe reports whether a file that starts with head was written by LiTL.
func Probe(head []byte) bool {
	return len(head) >= versionSize && versionPattern.Match(head[:versionSize])
}

// ErrFormat is what Open returns for a file that LiTL did not write.
var ErrFormat = errors.New("not a LiTL file")

// Open reads the headers and thread tables of a file. Damage to the headers gives an *Error.
// Damage beyond them is listed with the process that it affects.
func Open(r io.ReaderAt, size int64) (*File, error) {
	head := make([]byte, min(size, alignedSize+wordsAt+16))
	if err := readAt(r, head, 0); err != nil {
		return nil, err
	}
	if size >= versionSize && !Probe(head) {
		return nil, ErrFormat
	}
	layout, count := findLayout(head)
	headers := int64(count) * int64(layout.processSize())
	switch {
	case count == 0 && size >= alignedSize+wordsAt+16:
		return nil, damage(countAt, "the header fits no layout of LiTL")
	case count == 0 || int64(layout.general)+headers > size:
		return nil, damage(size, "the file ends within its header: %w", io.ErrUnexpectedEOF)
	}
	f := &File{Version: cString(head[:versionSize]), System: cString(head[versionSize:countAt]), Layout: layout}
	f.Layout.dialect = dialectOf(f.Version)
	list := make([]byte, headers)
	if err := readAt(r, list, int64(layout.general)); err != nil {
		return nil, err
	}
	taken := int64(layout.general) + headers
	for header := range slices.Chunk(list, layout.processSize()) {
		p := &Process{Name: cString(header[:nameSize]), file: r, layout: f.Layout}
		p.place(header, extent{taken, size}, count > 1)
		p.headerFaults = len(p.Damage)
		f.Processes, taken = append(f.Processes, p), p.end
	}
	return f, nil
}

// findLayout tries which layout puts the first process right after the headers, since nothing
// marks it. The count of processes is 0 if none does.
func findLayout(head []byte) (Layout, int) {
	for _, bigEndian := range []bool{false, true} {
		for _, general := range []int{generalSize, alignedSize} {
			for _, word := range []int{8, 4} {
				l := Layout{Word: word, BigEndian: bigEndian, general: general}
				if len(head) < general+l.processSize() {
					continue
				}
				count := int(l.order().Uint16(head[countAt:]))
				if count > 0 && l.word(head[general+wordsAt+word:]) == uint64(general+count*l.processSize()) {
					return l, count
				}
			}
		}
	}
	return Layout{}, 0
}

func dialectOf(version string) dialect {
	var v [3]int
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &v[0], &v[1], &v[2]) // the last number is optional
	return [...]dialect{early, clipping, modern}[1+slices.Compare(v[:], []int{0, 1, 7})]
}

// place finds the process's data within the room that the processes before it have left, so that
// no byte is read for two of them.
func (p *Process) place(header []byte, room extent, inArchive bool) {
	size, base := p.layout.word(header[wordsAt:]), p.layout.word(header[wordsAt+p.layout.Word:])
	p.base, p.end = room.start, room.start
	switch {
	case base < uint64(room.start):
		p.fail(room.start, "the data of a process starts within that of another")
	case base > uint64(room.end):
		p.fail(room.end, "the file ends before the data of a process: %w", io.ErrUnexpectedEOF)
	default:
		p.base, p.end = int64(base), room.end
		if size > uint64(p.end-p.base) {
			p.fail(p.end, "the file ends within the data of a process: %w", io.ErrUnexpectedEOF)
		} else if inArchive {
			p.end = p.base + int64(size)
		}
		for block := p.base; block != 0; {
			block = p.readBlock(block)
		}
	}
}

// readBlock reads one block of the thread table and returns the position of the next, or 0.
// The counts in the header are of no use: blocks are left early, and a kill leaves them wrong.
func (p *Process) readBlock(start int64) (next int64) {
	r := bufio.NewReaderSize(io.NewSectionReader(p.file, start, p.end-start), 1024)
	pair := make([]byte, 2*p.layout.Word)
	for at := start; ; {
		if _, err := io.ReadFull(r, pair); err != nil {
			p.fail(at, "the table of threads is cut short: %w", unexpected(err))
			return 0
		}
		at += int64(len(pair))
		id, offset := p.layout.word(pair), p.layout.word(pair[p.layout.Word:])
		if id != 0 {
			if len(p.Threads) == MaxThreads {
				p.fail(at, "a process has more than %d threads", MaxThreads)
				return 0
			}
			p.Threads = append(p.Threads, Thread{ID: id, first: p.position(offset)})
			continue
		}
		p.tables = append(p.tables, extent{start, at})
		next = p.position(offset)
		if next != 0 && next < at {
			p.fail(at, "the table of threads links backwards")
			return 0
		}
		return next
	}
}

// position turns an offset from the base into a file position, at most the end. 0 stays 0.
func (p *Process) position(offset uint64) int64 {
	if offset == 0 {
		return 0
	}
	return p.base + int64(min(offset, uint64(p.end-p.base)))
}

func (p *Process) fail(offset int64, format string, args ...any) {
	p.Damage = append(p.Damage, damage(offset, format, args...))
}

func readAt(r io.ReaderAt, buffer []byte, offset int64) error {
	if n, err := r.ReadAt(buffer, offset); n < len(buffer) {
		return &Error{offset + int64(n), unexpected(err)}
	}
	return nil
}

func unexpected(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func cString(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return string(text)
}
