package outputs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/registry"
	"github.com/tracecvt/tracecvt/internal/formats/staging"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// Options are formats.CreateOptions, which documents them.
type Options struct {
	Format  string
	Options map[string]string
	Jobs    int
	Force   bool
	Keep    []string
	Hold    bool
}

// Create is formats.Create.
func Create(path string, options Options) (*Output, error) {
	format, err := registry.ForOutput(path, options.Format)
	if err != nil {
		return nil, err
	}
	o, err := newOutput(path, format, options)
	if err != nil {
		return nil, err
	}
	if err := o.prepare(options.Hold); err != nil {
		_ = o.Close() // the first failure says more
		return nil, o.explain(err)
	}
	return o, nil
}

// newOutput touches no file.
func newOutput(path string, format *model.Format, options Options) (*Output, error) {
	plain, compression := fileio.CutCompression(path)
	if format.Create == nil {
		return nil, fault.Usagef("the format %s can be read but not written (`tracecvt formats` lists those that can)", format.Name)
	}
	if err := registry.CheckEncoderOptions(format, options.Options); err != nil {
		return nil, err
	}
	o := &Output{Format: format, Path: path, force: options.Force, keep: options.Keep}
	jobs := registry.JobsOrAll(options.Jobs)
	info, err := os.Stat(path)
	isPipe := path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
	if isPipe && !registry.HasEnding(format, plain) {
		plain += format.Endings[0]
	}
	out := model.Output{Options: registry.WithDefaults(format, options.Options), Jobs: jobs}
	switch {
	case format.IsStream != nil && format.IsStream(plain):
		if fileio.NamesFolder(path) {
			return nil, fmt.Errorf("%s: is a folder, and %s trace is one file (name a file in it, such as %s)", path, text.A(format.Name), filepath.Join(path, "out"+format.Endings[0]))
		}
		o.stream = &stream{compression: compression, jobs: jobs}
		out.Stream = o.stream
	case isPipe || compression != nil:
		return nil, fault.Usagef("%s: %s trace is several files, so it cannot be compressed as one or go to a pipe (name a plain file, such as out%s)",
			path, text.A(format.Name), format.Endings[0])
	case format.SetOf != nil || registry.HasEnding(format, path):
	case fileio.NamesFolder(path): // the reference tools know an anchor by its ending
		o.Path = filepath.Join(path, "traces"+format.Endings[0])
	default:
		o.Path += format.Endings[0]
	}

	out.Path = plain
	if !isPipe {
		o.area, err = staging.For(o.Path)
		if err != nil {
			return nil, fileio.PathError(o.Path, err)
		}
		out.Path, _ = fileio.CutCompression(o.area.Path())
		o.Scratch = scratch.Beside(o.area.Scratch())
	}
	out.Scratch = o.Scratch
	o.settings = out
	o.sink, err = format.Create(out)
	if err != nil {
		return nil, fault.Usagef("%w", err)
	}
	if o.sink == nil {
		return nil, fault.Usagef("the format %s returned neither a sink nor an error", format.Name)
	}
	return o, nil
}

// prepare claims the output's place.
func (o *Output) prepare(hold bool) error {
	if o.area == nil {
		return o.stream.toPipe(o.Path, hold)
	}
	o.area.Recover()
	// Refusing must work in a read-only folder too, so it comes before claiming.
	if _, err := o.earlierFiles(); err != nil {
		return err
	}
	if err := o.area.Claim(); err != nil {
		return fmt.Errorf("%s: cannot write there: %w", o.Path, fileio.Cause(err))
	}
	if o.stream == nil {
		return nil
	}
	return o.stream.toFile(o.area.Path())
}

// earlierFiles lists what the output will replace, or says why it may not.
func (o *Output) earlierFiles() ([]string, error) {
	files := []string{o.Path}
	if o.stream == nil {
		files = registry.FilesOf(o.Format, o.Path)
	}
	return replaceable(files, o.Path, o.keep, o.force)
}

// replaceable returns those of the files that exist, or says why they have to stay.
func replaceable(files []string, anchor string, keep []string, force bool) ([]string, error) {
	files = slices.DeleteFunc(files, func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || info.IsDir()
	})
	if len(files) == 0 {
		return nil, nil
	}
	if shared := fileio.Shared(keep, files); shared != "" {
		return nil, fmt.Errorf("%s: belongs to the input, which is never overwritten (choose another output)", shared)
	}
	if !force {
		if slices.Contains(files, anchor) {
			files[0] = anchor
		}
		return nil, &fileio.ExistsError{Path: files[0]}
	}
	return files, nil
}
