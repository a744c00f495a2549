package tracecvt

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/member"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// MergeOptions adjust [Merge], as the flags of the same names adjust the command.
type MergeOptions struct {
	// Options apply to the merged trace, and From and ReadOptions to each input.
	Options
	Align convert.Alignment
}

// Merge is [Convert] for several traces, which it puts on one timeline as [convert.Merge] does.
// Each input is one trace: a trace of several rank files is named by its folder.
func Merge(ctx context.Context, inputs []string, output string, options MergeOptions) (*Report, error) {
	return options.convert(ctx, inputs, output, ends{open: options.open, commit: commitAlone})
}

func (o *MergeOptions) open(ctx context.Context, paths []string) (*input, error) {
	// Where a member leads to one file, that gives the trace its label, and names it only once.
	anchored := slices.DeleteFunc(formats.All(), func(f *model.Format) bool { return f.SetOf != nil })
	paths = member.Lead(anchored, paths)
	in := &input{name: strings.Join(paths, " + ")}
	switch {
	case o.Align != "" && o.Align != convert.AlignByStart && o.Align != convert.AlignByDate:
		return in, fault.Usagef("--align %s: expected start or date%s", o.Align, text.DidYouMean(text.Nearest(string(o.Align), []string{"start", "date"})))
	case o.Cut.Resolution != "":
		return in, fault.Usagef("--resolution would apply to the merged clock: convert the trace whose clock is wrong first")
	case len(paths) < 2:
		return in, fault.Usagef("a merge takes at least two traces")
	case slices.Contains(paths[slices.Index(paths, "-")+1:], "-"):
		return in, fault.Usagef("standard input can be only one of the traces")
	}
	var parts []convert.MergeInput
	for i, label := range labels(paths) {
		trace, err := formats.Open(ctx, o.openOptions(), paths[i])
		if err != nil {
			return in, err
		}
		if o.anonymizes() {
			label = fmt.Sprint("trace ", i+1)
		}
		in.traces = append(in.traces, trace)
		parts = append(parts, convert.MergeInput{Source: trace, Label: label})
	}
	if o.ForReplay && slices.ContainsFunc(in.traces, func(t *formats.Trace) bool { return counting(t) != counting(in.traces[0]) }) {
		return in, fmt.Errorf("%s: the traces count the bytes of collectives differently, so convert each with --for-replay and merge the results", in.name)
	}
	var err error
	in.source, err = convert.Merge(ctx, parts, o.Align, convert.Options{Jobs: o.Jobs})
	return in, err
}

func counting(trace model.Source) replaying.Counting {
	way, _ := replaying.CountingOf(&trace.Definitions().Header)
	return way
}

// labels returns a short name for each path, and no two alike: that of the file, or of its folder
// where the file's says nothing, and a number if even that is taken.
func labels(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = stem(path)
	}
	stems := slices.Clone(names)
	for i, path := range paths {
		isSharedWithOther := func(other string) bool { return other != path && stem(other) == stems[i] }
		if stems[i] == "traces" || stems[i] == "eztrace_log" || slices.ContainsFunc(paths, isSharedWithOther) {
			absolute, _ := filepath.Abs(path)
			names[i] = filepath.Base(filepath.Dir(absolute))
		}
	}
	uses := map[string]int{}
	for _, name := range names {
		uses[name]++
	}
	for i, name := range names {
		if uses[name] > 1 {
			names[i] = fmt.Sprint(stems[i], " #", i+1)
		}
	}
	return names
}

// stem returns the last part of a path, without the endings of compression, archives and formats.
func stem(path string) string {
	if path == "-" {
		return "stdin"
	}
	absolute, _ := filepath.Abs(path)
	name, _ := fileio.CutCompression(filepath.Base(absolute))
	ending := strings.ToLower(filepath.Ext(name))
	isFormats := slices.ContainsFunc(formats.All(), func(f *model.Format) bool { return slices.Contains(f.Endings, ending) })
	if (isFormats || ending == ".tar" || ending == ".zip") && len(ending) < len(name) {
		return name[:len(name)-len(ending)]
	}
	return name
}
