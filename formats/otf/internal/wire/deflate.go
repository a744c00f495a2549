package wire

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
)

const (
	// zipChunk is the amount of text between two places to which the reference library can seek.
	zipChunk = 256 << 10
	zipLevel = 4
	// UnsearchedSize is a length of text that compresses to less than the 4096 bytes up to which
	// the library does not seek in a file.
	UnsearchedSize = 4000
)

// twoFacedHeader begins a file in which the library will seek. In zlib 1.2.13 a stream that
// has been searched for a flush marker is taken for raw deflate data, also when the library then
// returns to its start, and so the library fails on the header of its own files.
//
// These bytes are valid either way. With a header, they are empty blocks: a dynamic one, three
// fixed ones, and stored ones. Without, the header opens a stored block whose length (5e 04) and
// complement (a1 fb) are in place, and whose content is all the rest. The library skips that as
// it skips anything before a time line, provided that the text starts with a newline.
var twoFacedHeader = slices.Concat(
	zipHeader,
	[]byte("\x04\xa1\xfb\x8c\x3e\x00\x00\x80\xe0\x0f\x5d\xb5\x2d\x80\x00\x02\x00"), flushMarker,
	bytes.Repeat(append([]byte{0}, flushMarker...), 220),
)

type deflater struct {
	*flate.Writer
	chunk [zipChunk]byte
	out   bytes.Buffer
}

var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, zipLevel) // fails only for a bad level
	return &deflater{Writer: w}
}}

// ZipFile replaces a finished file by its compressed form. Doing so afterwards keeps the bytes
// independent of buffer sizes, and needs a deflater for each worker and not for each stream.
func ZipFile(path string, isSearched bool) error {
	uncompressed, err := os.Open(path)
	if err != nil {
		return err
	}
	header, text := zipHeader, io.Reader(uncompressed)
	if isSearched {
		header = twoFacedHeader
		text = io.MultiReader(strings.NewReader("\n"), uncompressed)
	}
	zipped, err := os.Create(path + zipEnding)
	if err == nil {
		err = errors.Join(deflate(zipped, header, text), zipped.Close())
	}
	return errors.Join(err, uncompressed.Close(), os.Remove(path))
}

// deflate writes chunks that stand alone, and no final block: that makes the library lose data.
func deflate(zipped io.Writer, header []byte, text io.Reader) error {
	d := deflaters.Get().(*deflater)
	defer deflaters.Put(d)
	for ; ; header = nil {
		n, err := io.ReadFull(text, d.chunk[:])
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		d.out.Reset()
		d.out.Write(header)
		d.Reset(&d.out)
		_, err = d.Write(d.chunk[:n])
		err = errors.Join(err, d.Flush())
		if err == nil {
			_, err = d.out.WriteTo(zipped)
		}
		if err != nil {
			return err
		}
	}
}
