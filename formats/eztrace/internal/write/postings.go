package write

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// posting is what a non-blocking receive turns out to receive. The model says so at the
// completion, and EZTrace at the post.
type posting struct {
	completion uint64 // its serial; 0 if the post is not to be written
	address
}

const (
	postingSize    = 28
	postingsInTail = 1 << 16
)

// postings is a list that is filled in any order and then read once. All but its tail lies in a
// scratch file. The first error sticks.
type postings struct {
	file    *fileio.Temp
	flushed int64 // bytes
	tail    []byte
	reader  io.Reader
	entry   [postingSize]byte
	err     error
}

func (p *postings) fail(err error) {
	if p.err == nil && err != nil {
		p.err = fmt.Errorf("scratch file: %w (TMPDIR chooses its folder)", err)
	}
}

func (p *postings) writeAt(data []byte, offset int64) {
	var err error
	if p.file == nil {
		p.file, err = fileio.NewTemp()
	}
	if err == nil {
		_, err = p.file.WriteAt(data, offset)
	}
	p.fail(err)
}

// reserve adds an empty posting and returns its place.
func (p *postings) reserve() int64 {
	if len(p.tail) == postingsInTail*postingSize {
		p.writeAt(p.tail, p.flushed)
		p.flushed, p.tail = p.flushed+int64(len(p.tail)), p.tail[:0]
	}
	p.tail = append(p.tail, make([]byte, postingSize)...)
	return p.flushed + int64(len(p.tail)) - postingSize
}

func (p *postings) set(place int64, to posting) {
	entry := to.put(fields(p.entry[:0]).PutWord(to.completion)).PutWord(to.comm)
	if place >= p.flushed {
		copy(p.tail[place-p.flushed:], entry)
	} else {
		p.writeAt(entry, place)
	}
}

func (p *postings) next() posting {
	if p.reader == nil {
		p.reader = bytes.NewReader(p.tail)
		if p.file != nil {
			p.reader = io.MultiReader(bufio.NewReader(io.NewSectionReader(p.file, 0, p.flushed)), p.reader)
		}
	}
	_, err := io.ReadFull(p.reader, p.entry[:])
	p.fail(err)
	f := fields(p.entry[:])
	return posting{f.Word(), address{length: f.Int(), peer: f.Int(), tag: f.Int(), comm: f.Word()}}
}

func (p *postings) Close() error {
	if p.file == nil {
		return nil
	}
	return p.file.Close()
}
