package kit

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// Lines reads a text file. It calls parse with each line that is not blank, without its LF or
// CRLF. A line for which parse fails, or which has NUL bytes, is damage that can be skipped.
func (f *File) Lines(parse func(line []byte) error) error {
	blocks := fileio.LineBlocks(f, f.Buffer())
	number := 0
	for blocks.Scan() && f.err == nil {
		for line := range bytes.Lines(blocks.Bytes()) {
			number++
			err := parseLine(bytes.TrimRight(line, "\r\n"), parse)
			if err != nil {
				err = f.Skip(fmt.Sprint("line ", number), err)
			}
			if err != nil {
				return err
			}
		}
	}
	if errors.Is(blocks.Err(), bufio.ErrTooLong) {
		return f.Skip(fmt.Sprint("line ", number+1), fmt.Errorf("%w; the rest of the file cannot be read", fileio.ErrLongLine))
	}
	return blocks.Err()
}

func parseLine(line []byte, parse func([]byte) error) error {
	switch {
	case fileio.IsZeroed(line):
		return fileio.ErrZeroed
	case len(bytes.TrimSpace(line)) == 0:
		return nil
	default:
		return parse(line)
	}
}
