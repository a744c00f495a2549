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

// ProbeSize is how much of a compressed or packed file a search looks at.
const ProbeSize = 256 << 10

// A file may expand to maxExpansion times its size, plus freeExpansion bytes.
const (
	maxExpansion  = 256
	freeExpansion = 64 << 20
)

// ErrExpansion says that more has come out of a file than its [Expansion] allows.
var ErrExpansion = fmt.Errorf("expands to more than %d times its size, which no trace does (decompress it yourself to read it anyway)", maxExpansion)

// Expansion limits all that comes out of one file, through any number of layers.
type Expansion struct {
	consumed atomic.Int64 // zstd reads ahead on a goroutine of its own
	produced atomic.Int64
}

// ExpansionOf returns the limit for a file of a known size.
func ExpansionOf(size int64) *Expansion {
	e := new(Expansion)
	e.consumed.Store(size)
	return e
}

func (e *Expansion) left() int64 {
	return maxExpansion*e.consumed.Load() + freeExpansion - e.produced.Load()
}

// Take counts content of a known size, unless it is too large.
func (e *Expansion) Take(size int64) error {
	if size > max(e.left(), 0) {
		return ErrExpansion
	}
	e.produced.Add(size)
	return nil
}

// Limit counts content as it is read.
func (e *Expansion) Limit(content io.ReadCloser) io.ReadCloser { return limited{content, e} }

type limited struct {
	io.ReadCloser
	expansion *Expansion
}

func (l limited) Read(buffer []byte) (int, error) {
	n, err := l.ReadCloser.Read(buffer)
	l.expansion.produced.Add(int64(n))
	if l.expansion.left() < 0 {
		return n, ErrExpansion
	}
	return n, err
}

// Decompress returns the content of r, which may or may not be compressed.
func (e *Expansion) Decompress(r io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	head, _ := buffered.Peek(4) // a failure comes again with the first read
	compression := CompressionOf(head)
	if compression == nil {
		return io.NopCloser(buffered), nil
	}
	content, err := compression.reader(buffered)
	return e.Limit(content), err
}

// Decompress is [Expansion.Decompress] for a whole file, whose size counts as far as it has been read.
func Decompress(r io.Reader) (io.ReadCloser, error) {
	e := new(Expansion)
	return e.Decompress(reportingReader{r, func(n int64) { e.consumed.Add(n) }})
}
