package outputs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/staging"
	"github.com/tracecvt/tracecvt/internal/scratch"
)

// WriteFile makes a file that is no trace, by the rules of [Create]: it appears whole once write has
// succeeded, or not at all. Of the options, Force and Keep count. Under the context that write is given,
// scratch files lie beside the output.
func WriteFile(ctx context.Context, path string, options Options, write func(context.Context, io.Writer) error) (err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s: exists, and is no plain file", path)
	}
	o := &Output{Path: path, force: options.Force, keep: options.Keep, stream: new(stream)}
	o.area, err = staging.For(path)
	if err != nil {
		return fileio.PathError(path, err)
	}
	defer func() { err = o.explain(errors.Join(err, o.Close())) }()
	if err := o.prepare(false); err != nil {
		return err
	}
	ctx = scratch.WithFolder(ctx, scratch.Beside(o.area.Scratch()))
	if err := write(ctx, o.stream); err != nil {
		return err
	}
	if err := errors.Join(o.stream.finish(), context.Cause(ctx)); err != nil {
		return err
	}
	return o.moveIntoPlace()
}
