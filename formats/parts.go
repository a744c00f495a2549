package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/packed"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// parts are the files given as input. Decoders read them more than once and in any order, so
// pipes and compressed files are first copied, plain, into one scratch file.
type parts struct {
	list     []model.Part
	archive  *packed.Archive // that has the files, if any
	inputs   fileio.Inputs
	scratch  *fileio.Temp
	used     int64
	salvage  bool
	findings model.Ledger
}

// add adds a file. If its format is not known, one that has to be copied is recognised first.
// If the path names an archive or leads into one, it only opens that.
func (p *parts) add(ctx context.Context, path string, isKnown bool) (err error) {
	if path == "-" {
		return p.spill(ctx, "standard input", fileio.Steady(os.Stdin), isKnown)
	}
	if archive := packed.Around(path); archive != "" {
		p.archive, err = packed.Open(ctx, archive, p.salvage)
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return unopened(path, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return fileio.PathError(path, err)
	}
	if info.IsDir() {
		return fault.Usagef("%s is a folder, so no other input can go with it (%s)", path, manyTraces)
	}
	if !info.Mode().IsRegular() {
		return p.spill(ctx, path, fileio.Steady(f), isKnown)
	}
	part := p.inputs.Add(path, info)
	if fileio.CompressionOf(fileio.Head(part, 4)) != nil {
		return p.spill(ctx, path, fileio.Reader(part, nil), isKnown)
	}
	p.list = append(p.list, part)
	return nil
}

func (p *parts) spill(ctx context.Context, name string, r io.Reader, isKnown bool) (err error) {
	if p.scratch == nil {
		p.scratch, err = fileio.NewTemp(scratch.Folder(ctx))
		if err != nil {
			return fileio.ScratchError(err)
		}
	}
	// The copy runs apart, since a read from a pipe cannot be interrupted.
	var size int64
	var isArchive bool
	copied := make(chan error, 1)
	go func() {
		buffered := bufio.NewReaderSize(r, fileio.ProbeSize)
		head, _ := buffered.Peek(fileio.ProbeSize) // a failure comes again with a later read
		isArchive = packed.Is(model.Part{ReaderAt: bytes.NewReader(head), Size: int64(len(head))})
		if isArchive { // it stays compressed, since its size sets the limit for all that is in it
			var err error
			size, err = io.Copy(io.NewOffsetWriter(p.scratch, p.used), buffered)
			copied <- err
			return
		}
		content, err := fileio.Decompress(buffered)
		if err == nil {
			size, err = p.copyTrace(name, content, isKnown)
			_ = content.Close() // repeats the error of the last read
		}
		copied <- err
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err = <-copied:
	}
	if refusal, ok := errors.AsType[noTraceError](err); ok {
		return refusal.error
	}
	if errors.Is(err, fileio.ErrChanged) {
		return fileio.PathError(name, fileio.ErrChanged)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Op == "write" {
		return fileio.ScratchError(err)
	}
	if err != nil {
		err = &model.DamageError{Path: name, Place: fmt.Sprintf("after %d bytes of content", size), Err: fileio.Cause(err)}
		if !p.salvage || size == 0 && !isKnown && len(p.list) == 0 { // nothing then tells the format
			return err
		}
		p.findings.Miss(err)
	}
	part := p.inputs.Copied(name, io.NewSectionReader(p.scratch, p.used, size))
	p.used += size
	if isArchive {
		p.archive, err = packed.OpenCopy(ctx, part, p.salvage)
		return err
	}
	p.list = append(p.list, part)
	return nil
}

// headSize is how much of a pipe or a compressed file is copied before it has to look like a trace.
const headSize = 1 << 20

// noTraceError says why the start of a file is not worth copying the rest.
type noTraceError struct{ error }

// copyTrace appends content to the scratch file, and gives up early if it is no trace.
func (p *parts) copyTrace(name string, content io.Reader, isKnown bool) (int64, error) {
	to := io.NewOffsetWriter(p.scratch, p.used)
	size, err := io.Copy(to, io.LimitReader(content, headSize))
	if err != nil || size < headSize {
		return size, err
	}
	head := model.Part{ReaderAt: io.NewSectionReader(p.scratch, p.used, size), Path: name, Size: size}
	// Of several files the first gives the format, and the decoder judges the others.
	if !isKnown && len(p.list) == 0 {
		if _, err := formatOf(head); err != nil {
			return size, noTraceError{err}
		}
	}
	if !p.salvage && bytes.Count(fileio.Head(head, headSize), []byte{0}) == headSize {
		return size, noTraceError{fmt.Errorf("%s: not a trace; it starts with %d MiB of zeros", name, headSize>>20)}
	}
	rest, err := io.Copy(to, content)
	return size + rest, err
}

// failure returns what has to end the reading, whatever a decoder has made of it.
func (p *parts) failure() error {
	if p.archive != nil {
		return p.archive.Failure()
	}
	return p.inputs.Changed()
}

// check looks at every file again, and then returns the failure.
func (p *parts) check() error {
	if p.archive != nil {
		return p.archive.Check()
	}
	return p.inputs.Check()
}

func (p *parts) close() (err error) {
	p.inputs.Close()
	if p.archive != nil {
		err = p.archive.Close()
	}
	if p.scratch == nil {
		return err
	}
	return cmp.Or(p.scratch.Close(), err)
}
