// Package fileio reads and writes the many files of a trace and keeps only some of them open,
// so that the number of locations is not bounded by the limit on open files.
package fileio

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/tracecvt/tracecvt/model"
)

// Path reads the file that it names, opening it anew for each call. It is for a glance, and for
// files of our own making; a trace is read through [Inputs].
type Path string

// ReadAt implements io.ReaderAt.
func (p Path) ReadAt(buffer []byte, offset int64) (int, error) {
	f, err := os.Open(string(p))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.ReadAt(buffer, offset)
}

// Stat describes the regular file at path. Anything else is refused, since opening a pipe or a
// device could block or never end. The error is a *model.DamageError.
func Stat(path string) (model.Part, error) {
	info, err := os.Stat(path)
	return regular(model.Part{ReaderAt: Path(path), Path: path}, info, err)
}

// regular completes a part with the result of asking for its file's size and type.
func regular(part model.Part, info fs.FileInfo, err error) (model.Part, error) {
	switch {
	case err != nil:
		return model.Part{}, &model.DamageError{Path: part.Path, Err: Cause(err)}
	case !info.Mode().IsRegular():
		return model.Part{}, &model.DamageError{Path: part.Path, Err: errors.New("not a regular file")}
	}
	part.Size = info.Size()
	return part, nil
}

// Cause strips the operation and the path from an error of package os, for a message that
// names the file itself.
func Cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// Head returns up to the first n bytes of a file, or fewer if it cannot be read.
func Head(part model.Part, n int) []byte {
	head := make([]byte, min(int64(n), part.Size))
	n, _ = part.ReadAt(head, 0)
	return head[:n]
}

// Reader reads a file from front to back and reports each amount to progress, which may be nil.
func Reader(part model.Part, progress func(bytes int64)) io.Reader {
	section := io.NewSectionReader(part, 0, part.Size)
	if progress == nil {
		return section
	}
	return reportingReader{section, progress}
}

type reportingReader struct {
	io.Reader
	progress func(int64)
}

func (r reportingReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	r.progress(int64(n))
	return n, err
}
