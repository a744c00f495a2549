package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"

	"github.com/tracecvt/tracecvt/model"
)

const (
	zipEnding = ".z"
	// InflaterSize is the memory of an inflater: its window, its tables and its input.
	InflaterSize = 64 << 10
)

var (
	zipHeader   = []byte{0x78, 0x5e}
	flushMarker = []byte{0, 0, 0xff, 0xff}

	errZipCutShort    = errors.New("compressed file is cut short")
	errInflatesTooFar = errors.New("file inflates to more than the limit of 16 MiB plus 100 times its size")
)

// IsZipped reports whether a file is compressed, which only its name tells.
func IsZipped(part model.Part) bool { return strings.HasSuffix(part.Path, zipEnding) }

// InflateLimit bounds the text of a file whose content is held in memory.
func InflateLimit(part model.Part) int64 { return 16<<20 + 100*part.Size }

// inflater reads a zlib stream that need not be finished: the library only ever flushes it.
type inflater struct {
	part model.Part
	raw  io.Reader
	text io.Reader
}

func newInflater(part model.Part, raw io.Reader, buffer int) *inflater {
	return &inflater{part: part, raw: bufio.NewReaderSize(raw, int(min(part.Size, int64(buffer), InflaterSize/4)))}
}

func (z *inflater) Read(buffer []byte) (n int, err error) {
	if z.text == nil {
		z.text, err = zlib.NewReader(z.raw)
	}
	if err == nil {
		n, err = z.text.Read(buffer)
	}
	switch {
	case err == nil, errors.Is(err, io.EOF):
		return n, err
	case !errors.Is(err, io.ErrUnexpectedEOF):
		return n, fmt.Errorf("compressed data is corrupt: %w", err)
	case z.endsWithFlush(), z.endsInsideFlush():
		return n, io.EOF
	default:
		return n, errZipCutShort
	}
}

func (z *inflater) endsWithFlush() bool {
	tail := make([]byte, len(flushMarker))
	n, _ := z.part.ReadAt(tail, max(z.part.Size-int64(len(tail)), 0))
	return bytes.Equal(tail[:n], flushMarker)
}

// endsInsideFlush recognises a whole file whose last marker was left off, which some writers do
// so that the library cannot seek in it: only such a file is completed by the marker.
func (z *inflater) endsInsideFlush() bool {
	const finalBlock = "\x01\x00\x00\xff\xff"
	body := io.NewSectionReader(z.part, int64(len(zipHeader)), z.part.Size)
	rest := bytes.NewReader(append(bytes.Clone(flushMarker), finalBlock...))
	whole := bufio.NewReader(io.MultiReader(body, rest))
	_, err := io.Copy(io.Discard, flate.NewReader(whole))
	return err == nil && whole.Buffered()+rest.Len() == 0
}
