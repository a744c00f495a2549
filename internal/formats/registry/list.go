// Package registry is the list of formats, and finds a format by its name, its ending or its options.
package registry

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/eztrace"
	"github.com/tracecvt/tracecvt/formats/otf"
	"github.com/tracecvt/tracecvt/formats/otf2"
	"github.com/tracecvt/tracecvt/formats/paje"
	"github.com/tracecvt/tracecvt/formats/paraver"
	"github.com/tracecvt/tracecvt/formats/perfetto"
	"github.com/tracecvt/tracecvt/formats/table"
	"github.com/tracecvt/tracecvt/formats/tau"
	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

var builtIn = []*model.Format{
	&otf2.Format,
	&otf.Format,
	&vtf3.ASCII,
	&vtf3.Binary,
	&eztrace.Format,
	&tau.Format,
	&paraver.Format,
	&perfetto.Format,
	&chrome.Format,
	&paje.Format,
	&table.CSV,
	&table.Parquet,
}

var all = struct {
	sync.RWMutex
	list []*model.Format
}{list: slices.Clone(builtIn)}

// All returns every format: the built-in ones, and then those given to [Register].
func All() []*model.Format {
	all.RLock()
	defer all.RUnlock()
	return slices.Clone(all.list)
}

// Named returns the format with the given name.
func Named(name string) (*model.Format, error) {
	var names []string
	for _, format := range All() {
		if strings.EqualFold(format.Name, name) {
			return format, nil
		}
		names = append(names, format.Name)
	}
	suggestion := ""
	if format := likelyFormat(name); format != nil {
		suggestion = text.DidYouMean(format.Name)
	}
	return nil, fault.Usagef("unknown format %q: choose one of %s%s", name, strings.Join(names, ", "), suggestion)
}

// HasEnding reports whether a path has one of the format's endings.
func HasEnding(format *model.Format, path string) bool {
	return slices.Contains(format.Endings, strings.ToLower(filepath.Ext(path)))
}

// ByEnding returns the format that a path's ending selects, or nil.
func ByEnding(path string) *model.Format {
	for _, format := range All() {
		if HasEnding(format, path) {
			return format
		}
	}
	return nil
}

// FilesOf lists the existing files of the trace at path.
func FilesOf(format *model.Format, path string) []string {
	if format.Files == nil {
		return []string{path}
	}
	return format.Files(path)
}

// IsBuiltIn tells our own formats from those that a program has registered.
func IsBuiltIn(format *model.Format) bool { return slices.Contains(builtIn, format) }

// Replace sets the whole list, for tests that register formats.
func Replace(list []*model.Format) {
	all.Lock()
	defer all.Unlock()
	all.list = list
}
