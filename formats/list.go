// Package formats lists the trace formats, recognises them by content, and opens and creates
// traces by path. It adds what all formats share: compression, standard input and output, and
// output that appears whole or not at all.
package formats

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/eztrace"
	"github.com/tracecvt/tracecvt/formats/otf"
	"github.com/tracecvt/tracecvt/formats/otf2"
	"github.com/tracecvt/tracecvt/formats/paje"
	"github.com/tracecvt/tracecvt/formats/perfetto"
	"github.com/tracecvt/tracecvt/formats/table"
	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/model"
)

var list = []*model.Format{
	&otf2.Format,
	&otf.Format,
	&vtf3.ASCII,
	&vtf3.Binary,
	&eztrace.Format,
	&perfetto.Format,
	&chrome.Format,
	&paje.Format,
	&table.CSV,
	&table.Parquet,
}

// ErrUsage matches, with errors.Is, the errors that come from how a trace was asked for and not
// from any file: an unknown format, a bad option, an output that the format cannot go to.
var ErrUsage = errors.New("formats: wrong usage")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// All returns every format.
func All() []*model.Format { return slices.Clone(list) }

// Named returns the format with the given name.
func Named(name string) (*model.Format, error) {
	var names []string
	for _, format := range list {
		if strings.EqualFold(format.Name, name) {
			return format, nil
		}
		names = append(names, format.Name)
	}
	return nil, usagef("unknown format %q: choose one of %s", name, strings.Join(names, ", "))
}

func hasEnding(format *model.Format, path string) bool {
	return slices.Contains(format.Endings, strings.ToLower(filepath.Ext(path)))
}

// byEnding returns the format that a path's ending selects, or nil.
func byEnding(path string) *model.Format {
	if i := slices.IndexFunc(list, func(f *model.Format) bool { return hasEnding(f, path) }); i >= 0 {
		return list[i]
	}
	return nil
}

// withDefaults completes the options given for a format.
func withDefaults(format *model.Format, given map[string]string) map[string]string {
	options := map[string]string{}
	for _, option := range format.Options {
		options[option.Name] = option.Default
	}
	maps.Copy(options, given)
	return options
}

// filesOf lists the existing files of the trace at path.
func filesOf(format *model.Format, path string) []string {
	if format.Files == nil {
		return []string{path}
	}
	return format.Files(path)
}
