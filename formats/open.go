package formats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/member"
	"github.com/tracecvt/tracecvt/internal/formats/registry"
	"github.com/tracecvt/tracecvt/model"
)

// OpenOptions adjust [Open]. The zero value recognises the format by content.
type OpenOptions struct {
	Format  string            // the name of a format, instead of recognising it
	Options map[string]string // of decoders, by the names in model.Format; one that no decoder has is an error
	Jobs    int               // 0 means GOMAXPROCS
	Salvage bool              // see model.Input
	Shallow bool              // see model.Input
}

// Trace is an open trace. It must be closed.
type Trace struct {
	model.Source
	Found
	parts   *parts
	streams int
	ended   atomic.Int64 // how many readers have come to their end
}

// Open opens a trace and reads its definitions. The paths are a trace's file or anchor, the folder
// that holds one trace, the rank files of one trace, or "-" for standard input. Any other file of a
// trace, such as traces.def or run.pcf, stands for that trace. A file may be
// compressed with gzip or zstd. If a file of the trace is changed or replaced while it is read,
// reading fails, also with Salvage. What [FindUnfinished] finds is a damaged trace.
//
// A tar or zip archive stands for the one trace in it, and a path may lead into an archive as into
// a folder. The members of a zip archive are unpacked when they are first read, under this context.
func Open(ctx context.Context, options OpenOptions, paths ...string) (*Trace, error) {
	if len(paths) == 0 {
		return nil, fault.Usagef("no input given")
	}
	t := &Trace{Found: Found{Name: paths[0], Paths: paths}, parts: &parts{salvage: options.Salvage}}
	if err := t.open(ctx, options); err != nil {
		_ = t.parts.close() // scratch space only
		return nil, cmp.Or(t.parts.failure(), err)
	}
	if err := t.parts.failure(); err != nil {
		_ = t.Close() // the change says more
		return nil, err
	}
	return t, nil
}

func (t *Trace) open(ctx context.Context, options OpenOptions) error {
	if err := registry.CheckDecoderOptions(options.Options); err != nil {
		return err
	}
	if err := t.locate(ctx, options.Format); err != nil {
		return err
	}
	if options.Salvage && t.isLoneAnchor() { // the decoder will not fail
		if renamed := t.renaming(); renamed != nil {
			t.parts.findings.Miss(renamed)
		}
	}
	source, err := t.Format.Open(ctx, model.Input{
		Parts: t.parts.list, Options: registry.WithDefaults(t.Format, options.Options),
		Jobs: registry.JobsOrAll(options.Jobs), Salvage: options.Salvage, Shallow: options.Shallow,
	})
	if err != nil {
		return t.explainMissingFile(err)
	}
	if source == nil {
		return fault.Usagef("%s: the format %s returned neither a source nor an error", t.Name, t.Format.Name)
	}
	defs := source.Definitions()
	if defs == nil || defs.Clock.Resolution == 0 {
		_ = source.Close() // the broken contract says more
		return fault.Usagef("%s: the format %s returned no definitions, or a clock without a resolution", t.Name, t.Format.Name)
	}
	if defs.Header.Format == "" {
		defs.Header.Format = t.Format.Name
	}
	t.Source = source
	if !registry.IsBuiltIn(t.Format) {
		t.Source, err = newForeignSource(source, t.Found)
		if err != nil {
			_ = source.Close() // the broken contract says more
			return err
		}
	}
	t.streams = len(source.Streams())
	return nil
}

const manyTraces = "`tracecvt batch` converts many traces, `merge` joins them and `diff` compares two"

// locate finds the trace's files, and its format unless that is named.
func (t *Trace) locate(ctx context.Context, formatName string) (err error) {
	if formatName != "" {
		t.Format, err = Named(formatName)
		if err != nil {
			return err
		}
		if t.Format.Open == nil {
			return fault.Usagef("the format %s can be written but not read", t.Format.Name)
		}
	}
	among := All()
	if t.Format != nil {
		among = []*model.Format{t.Format}
	}
	t.Paths = member.Lead(among, t.Paths)
	t.Name = t.Paths[0]
	if info, err := os.Stat(t.Name); err == nil && info.IsDir() && len(t.Paths) == 1 {
		t.Found, err = onlyTraceIn(t.Name, t.Format)
		if err != nil {
			return err
		}
	}
	if t.lacksAnchor() {
		// The decoder takes it for an empty file, and says what is left without it.
		t.parts.list = []model.Part{t.parts.inputs.Copied(t.Name, io.NewSectionReader(strings.NewReader(""), 0, 0))}
		return nil
	}
	if err := t.addParts(ctx); err != nil {
		return err
	}
	if t.Format == nil {
		t.Format, err = formatOf(t.parts.list[0])
		if err != nil {
			return err
		}
	}
	if len(t.Paths) > 1 && t.Format.SetOf == nil {
		return fault.Usagef("%s is a whole %s trace, so no other input can go with it (%s)", t.Name, t.Format.Name, manyTraces)
	}
	return nil
}

func (t *Trace) addParts(ctx context.Context) error {
	for _, path := range t.Paths {
		if err := t.parts.add(ctx, path, t.Format != nil); err != nil {
			return err
		}
		if t.parts.archive != nil {
			return t.locatePacked()
		}
	}
	return nil
}

// lacksAnchor reports whether the input names an anchor that is missing or empty, beside the other
// files of its trace. It then sets the format.
func (t *Trace) lacksAnchor() bool {
	info, err := os.Stat(t.Name)
	isAbsent := errors.Is(err, os.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0
	if !isAbsent || len(t.Paths) > 1 || t.Name == "-" {
		return false
	}
	traces := ofFormat(FindUnfinished(t.Name), t.Format)
	if len(traces) == 1 {
		t.Found = traces[0]
	}
	return len(traces) == 1
}

// ofFormat takes nil for any format.
func ofFormat(traces []Found, format *model.Format) []Found {
	return slices.DeleteFunc(traces, func(f Found) bool { return format != nil && f.Format != format })
}

func onlyTraceIn(folder string, format *model.Format) (Found, error) {
	traces, err := Find(folder)
	traces = ofFormat(traces, format)
	if len(traces) == 0 && err == nil {
		traces = ofFormat(FindUnfinished(folder), format)
	}
	switch {
	case len(traces) > 0:
		return onlyOne(folder, traces)
	case err != nil:
		return Found{}, err
	default:
		return Found{}, fmt.Errorf("%s: no trace in this folder (`tracecvt batch` searches subfolders)", folder)
	}
}

// onlyOne returns the trace that is meant by the folder or archive that holds at least one.
func onlyOne(folder string, traces []Found) (Found, error) {
	// JSON beside a trace has mostly been made from it.
	for _, yields := range []func(Found) bool{
		func(f Found) bool { return f.IsExport }, func(f Found) bool { return f.Format == &chrome.Format },
	} {
		if others := slices.DeleteFunc(slices.Clone(traces), yields); len(others) > 0 {
			traces = others
		}
	}
	if len(traces) > 1 {
		return Found{}, fmt.Errorf("%s: holds %d traces, such as %s and %s (name one, or use `tracecvt batch`)", folder, len(traces), traces[0].Name, traces[1].Name)
	}
	return traces[0], nil
}

func formatOf(part model.Part) (*model.Format, error) {
	if format := probe(part); format != nil {
		return format, nil
	}
	if part.Size == 0 {
		return nil, fmt.Errorf("%s: the file is empty (did the run or the copy that made it finish?)", part.Path)
	}
	plain, _ := fileio.CutCompression(part.Path)
	switch format := registry.ByEnding(plain); {
	case format == nil:
	case format.Open != nil: // its decoder can say best what is wrong with the file
		return format, nil
	default:
		return nil, fmt.Errorf("%s: not a trace that can be read; the format %s is only written (use the trace that it was made from)", part.Path, format.Name)
	}
	return nil, unrecognised(part)
}

// Open implements model.Source.
func (t *Trace) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	if stream < 0 || stream >= t.streams {
		return nil, fault.Usagef("%s: there is no stream %d among %d", t.Name, stream, t.streams)
	}
	reader, err := t.Source.Open(stream, options)
	if reader == nil && err == nil {
		return nil, fault.Usagef("%s: the format %s returned neither a reader nor an error", t.Name, t.Format.Name)
	}
	if err != nil {
		return nil, cmp.Or(t.parts.failure(), err)
	}
	return unchangedReader{reader, t}, nil
}

// Findings implements model.Source.
func (t *Trace) Findings() *model.Ledger {
	all := new(model.Ledger)
	all.Merge(&t.parts.findings)
	if t.parts.archive != nil {
		t.parts.archive.AddFindings(all)
	}
	if own := t.Source.Findings(); own != nil {
		all.Merge(own)
	}
	return all
}

// Close implements model.Source.
func (t *Trace) Close() error { return errors.Join(t.Source.Close(), t.parts.close()) }
