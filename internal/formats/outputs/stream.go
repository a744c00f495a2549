package outputs

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// stream carries the bytes of a single-file format to their place.
type stream struct {
	io.Writer
	compression *fileio.Compression
	jobs        int
	layers      []io.Closer // the innermost first
	pipe        *os.File
	heldAt      string // the file in which the output for the pipe waits
}

func (s *stream) toFile(path string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	s.layers = append(s.layers, f)
	return s.start(f)
}

func (s *stream) toPipe(path string, hold bool) (err error) {
	s.pipe = os.Stdout
	if path != "-" {
		s.pipe, err = os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return fileio.PathError(path, err)
		}
	}
	if !hold {
		return s.start(s.pipe)
	}
	f, err := os.CreateTemp("", "tracecvt-")
	if err != nil {
		return fileio.ScratchError(err)
	}
	s.heldAt = f.Name()
	s.layers = append(s.layers, f)
	return s.start(f)
}

func (s *stream) start(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	s.Writer = buffered
	s.layers = append(s.layers, flusher{buffered})
	if s.compression == nil {
		return nil
	}
	compressor, err := s.compression.Writer(buffered, s.jobs)
	if err == nil {
		s.Writer = compressor
		s.layers = append(s.layers, compressor)
	}
	return err
}

type flusher struct{ *bufio.Writer }

func (f flusher) Close() error { return f.Flush() }

func (s *stream) finish() (err error) {
	for _, layer := range slices.Backward(s.layers) {
		err = cmp.Or(err, layer.Close())
	}
	s.layers = nil
	return err
}

// release sends on what has been held back.
func (s *stream) release() error {
	if s.heldAt == "" {
		return nil
	}
	held, err := os.Open(s.heldAt)
	if err != nil {
		return err
	}
	defer held.Close()
	_, err = io.Copy(s.pipe, held)
	return err
}

func (s *stream) close() error {
	_ = s.finish() // only an output that is being discarded has anything left to finish
	if s.pipe != nil && s.pipe != os.Stdout {
		defer s.pipe.Close()
	}
	if s.heldAt == "" {
		return nil
	}
	return os.Remove(s.heldAt)
}
