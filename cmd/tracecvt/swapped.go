package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/member"
	"github.com/tracecvt/tracecvt/internal/formats/tracefiles"
	"github.com/tracecvt/tracecvt/internal/packed"
	"github.com/tracecvt/tracecvt/model"
)

// explainOrder mends an error that may come from an output that was given first or left out. The
// last path is then the user's original, and nothing may advise replacing it.
func (f *inputFlags) explainOrder(cmd *cobra.Command, err error, inputs []string, output string) error {
	isLastTrace := err != nil && (packed.Around(output) != "" || len(tracesAt(output)) > 0)
	if !isLastTrace && !errors.Is(err, fs.ErrExist) {
		return err
	}
	inputErr := f.checkInputs(cmd, inputs)
	if inputErr == nil {
		return spareOriginal(cmd.Context(), err, inputs, cmd.Name() == "merge", "the output comes last: check the paths")
	}
	_, isDamaged := errors.AsType[*model.DamageError](inputErr)
	if isLastTrace && !isDamaged && !isUsage(inputErr) {
		inputErr = fmt.Errorf("%w; are the paths swapped? %s is a trace, and the output comes last", inputErr, output)
	}
	if isUsage(err) {
		return &exitError{exitUsage, inputErr}
	}
	return &exitError{exitFailed, inputErr}
}

// spareOriginal takes the advice of --force out of a refusal to replace what may be an original.
// After a list of traces, any further one may be.
func spareOriginal(ctx context.Context, err error, inputs []string, isList bool, advice string) error {
	existing, ok := errors.AsType[*fileio.ExistsError](err)
	if !ok || !isRecording(existing.Path) || !isList && couldBeMadeFrom(ctx, existing.Path, inputs) {
		return err
	}
	return fmt.Errorf("%s: %w, and is a trace that may be an original (%s; remove an outdated output first)", existing.Path, fs.ErrExist, advice)
}

// checkInputs opens the inputs only if one does not look like a trace, since opening can take a pass.
func (f *inputFlags) checkInputs(cmd *cobra.Command, inputs []string) error {
	groups := [][]string{inputs}
	if cmd.Name() == "merge" {
		groups = slices.Collect(slices.Chunk(inputs, 1))
	}
	for _, paths := range groups {
		if !slices.ContainsFunc(paths, isNoTrace) && (len(paths) == 1 || !slices.ContainsFunc(paths, isWholeTrace)) {
			continue
		}
		in, err := f.open(cmd.Context(), paths...)
		if err != nil {
			return err
		}
		_ = in.Close() // it was only read
	}
	return nil
}

// isNoTrace is false for a pipe, which can be read only once, and for an archive.
func isNoTrace(path string) bool {
	info, err := os.Stat(path)
	isPipe := path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
	return !isPipe && packed.Around(path) == "" && len(tracesAt(path)) == 0
}

func isWholeTrace(path string) bool {
	return slices.ContainsFunc(tracesAt(path), func(t formats.Found) bool { return t.Format.SetOf == nil })
}

func tracesAt(path string) []formats.Found {
	traces, _ := formats.Find(member.Lead(formats.All(), []string{path})[0]) // what cannot be read is none
	return traces
}

// isRecording reports whether there is a trace at path, other than one that was made for a viewer.
func isRecording(path string) bool {
	lacksAnchor := len(formats.FindUnfinished(member.Lead(formats.All(), []string{path})[0])) > 0
	return lacksAnchor || packed.Around(path) != "" || slices.ContainsFunc(tracesAt(path), func(t formats.Found) bool { return !t.IsExport })
}

// couldBeMadeFrom tells an earlier output from an original. Outputs have no mark, but they are
// younger than their input, and are in another format or on its clock.
func couldBeMadeFrom(ctx context.Context, output string, inputs []string) bool {
	source, existing := tracesAt(inputs[0]), tracesAt(output)
	switch {
	case inputs[0] == "-":
		return true
	case len(existing) == 0 || fileio.LastChange(existing[0].Files()) <= fileio.LastChange(tracefiles.Of(inputs...)):
		return false
	case len(source) == 0 || source[0].Format != existing[0].Format:
		return true
	}
	whole, part := declaredClock(ctx, source[0]), declaredClock(ctx, existing[0])
	isSame := part.Start == whole.Start && part.Length == whole.Length
	isWithin := whole.Start > 0 && part.Start >= whole.Start && part.Start-whole.Start <= whole.Length
	return whole.HasRange && (isSame || isWithin)
}

// declaredClock is zero for a trace without an anchor, whose definitions take a pass to find.
func declaredClock(ctx context.Context, trace formats.Found) model.Clock {
	if trace.Format.AnchorOf == nil {
		return model.Clock{}
	}
	in, err := formats.Open(ctx, formats.OpenOptions{Shallow: true}, trace.Paths...)
	if err != nil {
		return model.Clock{}
	}
	defer in.Close()
	return in.Definitions().Clock
}
