package write

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// draft holds the records in their order. A hole is a run of blank lines, which the copy leaves
// out, so that it may be filled in part or not at all.
type draft struct {
	fileio.Appender
	err error
}

// draftBuffer is large, since a hole that has left the buffer takes a write of its own.
const draftBuffer = 8 << 20

// unfinished starts a line that only the end of the trace completes.
const unfinished = '?'

var blanks = bytes.Repeat([]byte{'\n'}, 512)

// reserve leaves a hole of at most len(blanks) bytes, and returns its offset.
func (d *draft) reserve(size int) int64 {
	offset := d.Size()
	d.Buffer = append(d.Buffer, blanks[:size]...)
	return offset
}

func (d *draft) fill(hole int64, lines []byte) {
	if d.err == nil {
		d.err = d.Patch(hole, lines)
	}
}

// spill writes the buffer if it is full, and returns the first error so far.
func (d *draft) spill() error {
	if d.err == nil {
		d.err = d.FlushOver(draftBuffer)
	}
	return d.err
}

func (d *draft) finish() error { return cmp.Or(d.err, d.Flush()) }

// idleRecord says nothing. Paraver does not open a trace without any record.
const idleRecord = "1:0:1:1:1:0:0:0\n"

// copyTo writes the lines that are not blank. It gives finish the unfinished ones, without their mark.
func (d *draft) copyTo(ctx context.Context, out *bufio.Writer, finish func(dst, line []byte) []byte) error {
	file, err := fileio.Stat(d.Path)
	if err != nil {
		return err
	}
	blocks := fileio.LineBlocks(fileio.Reader(file, nil), 256<<10)
	var lines []byte
	isEmpty := true
	for blocks.Scan() && ctx.Err() == nil {
		lines = lines[:0]
		for text := skipBlanks(blocks.Bytes()); len(text) > 0; {
			size := bytes.IndexByte(text, '\n') + 1
			if size == 0 {
				size = len(text)
			}
			if text[0] == unfinished {
				lines = finish(lines, text[1:size-1])
			} else {
				lines = append(lines, text[:size]...)
			}
			text = skipBlanks(text[size:])
		}
		isEmpty = isEmpty && len(lines) == 0
		if _, err := out.Write(lines); err != nil {
			return err
		}
	}
	if isEmpty {
		_, err = out.WriteString(idleRecord)
	}
	return cmp.Or(err, context.Cause(ctx), blocks.Err())
}

func skipBlanks(text []byte) []byte {
	for len(text) >= 8 && binary.LittleEndian.Uint64(text) == 0x0a0a0a0a0a0a0a0a {
		text = text[8:]
	}
	for len(text) > 0 && text[0] == '\n' {
		text = text[1:]
	}
	return text
}
