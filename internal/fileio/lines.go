package fileio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// MaxLine is the longest line that a text format may have.
const MaxLine = 16 << 20

// ErrLongLine is what a decoder reports for bufio.ErrTooLong.
var ErrLongLine = fmt.Errorf("line is longer than the limit of %d MiB", MaxLine>>20)

// ErrZeroed is what a decoder reports for a line that [IsZeroed].
var ErrZeroed = errors.New("binary data instead of text: the line has NUL bytes")

// zeroedLine stands in for a line with NUL bytes.
const zeroedLine = "\x00\n"

// IsZeroed reports whether a line from [LineBlocks] had NUL bytes, as a crash or a file system
// leaves them in place of what was written. Such a line is damage in any text format.
func IsZeroed(line []byte) bool { return len(line) > 0 && line[0] == 0 }

// LineBlocks scans r in blocks of about size bytes that hold whole lines, so that a parser runs
// over many lines without a call for each. Only the last block can lack its final newline. The
// first starts after a UTF-8 byte order mark.
//
// A line with NUL bytes, however long, is given as a single NUL: what stands before and after them
// is parts of different records, which must not be read as one.
func LineBlocks(r io.Reader, size int) *bufio.Scanner {
	return LineBlocksExcusing(r, size, func([]byte) bool { return false })
}

// LineBlocksExcusing is [LineBlocks], but gives a line as it is if it has too few NUL bytes for a
// lost block, and isExcused accepts it.
func LineBlocksExcusing(r io.Reader, size int, isExcused func(line []byte) bool) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, size), MaxLine)
	scanner.Split((&lineSplitter{isExcused: isExcused}).split)
	return scanner
}

type lineSplitter struct {
	isExcused            func(line []byte) bool
	hasBegun, isInZeroed bool
}

func (s *lineSplitter) split(data []byte, atEOF bool) (int, []byte, error) {
	text, _, hasNUL := bytes.Cut(data, []byte{0})
	end := bytes.LastIndexByte(text, '\n') + 1
	if s.isInZeroed {
		return s.skipZeroed(data, atEOF)
	}
	if hasNUL && end == 0 {
		line, _, isWhole := bytes.Cut(data, []byte{'\n'})
		isFew := bytes.Count(line, []byte{0}) < sector
		switch {
		case isFew && !isWhole && !atEOF:
			return 0, nil, nil
		case !isFew || !s.isExcused(line):
			return s.skipZeroed(data, atEOF)
		}
		end = min(len(line)+1, len(data))
	}
	if end == 0 && atEOF {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	block := data[:end]
	if !s.hasBegun {
		block = bytes.TrimPrefix(block, []byte("\ufeff"))
		s.hasBegun = true
	}
	return end, block, nil
}

// sector is the least that a disk or a file system loses.
const sector = 512

func (s *lineSplitter) skipZeroed(data []byte, atEOF bool) (int, []byte, error) {
	_, rest, isEnded := bytes.Cut(data, []byte{'\n'})
	s.hasBegun = true
	s.isInZeroed = !isEnded && !atEOF
	if s.isInZeroed {
		return len(data), nil, nil
	}
	return len(data) - len(rest), []byte(zeroedLine), nil
}
