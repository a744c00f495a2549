package fileio

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"
)

// Compression wraps a whole file.
type Compression struct {
	ending string
	magic  []byte
	reader func(io.Reader) (io.ReadCloser, error)
	// Writer compresses on up to jobs goroutines. The result does not depend on their number.
	Writer func(w io.Writer, jobs int) (io.WriteCloser, error)
}

// gzipLevel is fast, since compressing takes most of a conversion's time.
const gzipLevel = 2

var compressions = []Compression{
	{
		".gz", []byte{0x1f, 0x8b},
		func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
		func(w io.Writer, jobs int) (io.WriteCloser, error) {
			compressor, _ := pgzip.NewWriterLevel(w, gzipLevel) // fails only for a level that does not exist
			return compressor, compressor.SetConcurrency(1<<20, min(2*jobs, 16))
		},
	},
	{
		".zst", []byte{0x28, 0xb5, 0x2f, 0xfd},
		func(r io.Reader) (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(2), zstd.WithDecoderMaxWindow(128<<20))
			return decoder.IOReadCloser(), err
		},
		func(w io.Writer, _ int) (io.WriteCloser, error) {
			return zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(1<<20))
		},
	},
}

// CutCompression splits a path such as "a.vtf.gz" into "a.vtf" and its compression, which is nil
// for any other ending.
func CutCompression(path string) (string, *Compression) {
	ending := filepath.Ext(path)
	for i := range compressions {
		if strings.EqualFold(ending, compressions[i].ending) {
			return strings.TrimSuffix(path, ending), &compressions[i]
		}
	}
	return path, nil
}

// CompressionOf returns the compression of a file that starts with head, or nil.
func CompressionOf(head []byte) *Compression {
	for i := range compressions {
		if bytes.HasPrefix(head, compressions[i].magic) {
			return &compressions[i]
		}
	}
	return nil
}

// A file may expand to maxExpansion times its size, plus freeExpansion bytes.
const (
	maxExpansion  = 256
	freeExpansion = 64 << 20
)

var errExpansion = fmt.Errorf("expands to more than %d times its size, which no trace does (decompress it yourself to read it anyway)", maxExpansion)

// Decompress returns the content of r, which may or may not be compressed.
func Decompress(r io.Reader) (io.ReadCloser, error) {
	d := &decompressor{}
	buffered := bufio.NewReaderSize(reportingReader{r, func(n int64) { d.consumed.Add(n) }}, 64<<10)
	head, _ := buffered.Peek(4) // a failure comes again with the first read
	compression := CompressionOf(head)
	if compression == nil {
		return io.NopCloser(buffered), nil
	}
	var err error
	d.ReadCloser, err = compression.reader(buffered)
	return d, err
}

type decompressor struct {
	io.ReadCloser
	consumed atomic.Int64 // zstd reads ahead on a goroutine of its own
	produced int64
}

func (d *decompressor) Read(buffer []byte) (int, error) {
	n, err := d.ReadCloser.Read(buffer)
	d.produced += int64(n)
	if d.produced > maxExpansion*d.consumed.Load()+freeExpansion {
		return n, errExpansion
	}
	return n, err
}
