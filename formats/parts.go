package formats

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// parts are the files given as input. Decoders read them more than once and in any order, so
// pipes and compressed files are first copied, plain, into one scratch file.
type parts struct {
	list     []model.Part
	scratch  *fileio.Temp
	used     int64
	salvage  bool
	findings model.Ledger
}

func (p *parts) add(ctx context.Context, path string) error {
	if path == "-" {
		return p.park(ctx, "standard input", os.Stdin)
	}
	f, err := os.Open(path)
	if err != nil {
		return pathError(path, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return pathError(path, err)
	}
	if info.IsDir() {
		return usagef("%s is a folder, so no other input can go with it (`tracecvt batch` converts many traces)", path)
	}
	part := model.Part{ReaderAt: fileio.Path(path), Path: path, Size: info.Size()}
	if !info.Mode().IsRegular() || fileio.CompressionOf(fileio.Head(part, 4)) != nil {
		return p.park(ctx, path, f)
	}
	p.list = append(p.list, part)
	return nil
}

func (p *parts) park(ctx context.Context, name string, r io.Reader) (err error) {
	if p.scratch == nil {
		p.scratch, err = fileio.NewTemp(scratch.Folder(ctx))
		if err != nil {
			return fileio.ScratchError(err)
		}
	}
	// The copy runs apart, since a read from a pipe cannot be interrupted.
	var size int64
	copied := make(chan error, 1)
	go func() {
		content, err := fileio.Decompress(r)
		if err == nil {
			size, err = io.Copy(io.NewOffsetWriter(p.scratch, p.used), content)
			_ = content.Close() // repeats the error of the last read
		}
		copied <- err
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err = <-copied:
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Op == "write" {
		return fileio.ScratchError(err)
	}
	if err != nil {
		err = &model.DamageError{Path: name, Place: fmt.Sprintf("after %d bytes of content", size), Err: fileio.Cause(err)}
		if !p.salvage {
			return err
		}
		p.findings.Miss(err)
	}
	p.list = append(p.list, model.Part{ReaderAt: io.NewSectionReader(p.scratch, p.used, size), Path: name, Size: size})
	p.used += size
	return nil
}

func (p *parts) close() error {
	if p.scratch == nil {
		return nil
	}
	return p.scratch.Close()
}
