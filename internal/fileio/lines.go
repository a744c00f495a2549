package fileio

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
)

// MaxLine is the longest line that a text format may have.
const MaxLine = 16 << 20

// ErrLongLine is what a decoder reports for bufio.ErrTooLong.
var ErrLongLine = fmt.Errorf("line is longer than the limit of %d MiB", MaxLine>>20)

// LineBlocks scans r in blocks of about size bytes that hold whole lines, so that a parser runs
// over many lines without a call for each. Only the last block can lack its final newline. The
// first starts after a UTF-8 byte order mark.
func LineBlocks(r io.Reader, size int) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	first := true
	scanner.Buffer(make([]byte, size), MaxLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.LastIndexByte(data, '\n') + 1
		if end == 0 && atEOF {
			end = len(data)
		}
		if end == 0 {
			return 0, nil, nil
		}
		block := data[:end]
		if first {
			block = bytes.TrimPrefix(block, []byte("\ufeff"))
			first = false
		}
		return end, block, nil
	})
	return scanner
}
