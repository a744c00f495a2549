// Package member leads from any file or folder of a trace to the paths that open the trace.
package member

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/registry"
	"github.com/tracecvt/tracecvt/model"
)

// Owner is the trace that a file is a part of.
type Owner struct {
	Format *model.Format
	// Paths are its anchor, which may be missing, or the files of its set.
	Paths []string
}

// Lead replaces each member among the paths by the paths of its trace, unless those are given
// already. A shell pattern such as run.* thus names its trace once.
func Lead(formats []*model.Format, paths []string) []string {
	isListed := map[string]bool{}
	for _, path := range paths {
		isListed[filepath.Clean(path)] = true
	}
	var led []string
	isSettled := map[string]bool{} // the members of the traces met, which spares thousands of searches
	for _, path := range paths {
		if isSettled[filepath.Clean(path)] {
			continue
		}
		owner := OwnerOf(formats, path)
		if owner == nil || !owner.hasEvents() {
			led = append(led, path)
			continue
		}
		for _, own := range owner.Paths {
			for _, file := range owner.Format.Files(own) {
				isSettled[filepath.Clean(file)] = file != own
			}
			if !isListed[filepath.Clean(own)] {
				isListed[filepath.Clean(own)] = true
				led = append(led, own)
			}
		}
	}
	return led
}

// hasEvents reports whether there is something to open: an anchor, or what can be salvaged without one.
func (o *Owner) hasEvents() bool {
	leadsToAnchor := func(file string) bool { return o.Format.AnchorOf != nil && o.Format.AnchorOf(file) != "" }
	return fileio.Exists(o.Paths[0]) || slices.ContainsFunc(o.Format.Files(o.Paths[0]), leadsToAnchor)
}

// OwnerOf returns nil for a path that is a trace itself, or a part of none.
func OwnerOf(formats []*model.Format, path string) *Owner {
	if path == "-" {
		return nil
	}
	part, err := fileio.Stat(path)
	if err != nil {
		return ownerOfFolder(formats, path)
	}
	isTrace := func(f *model.Format) bool { return registry.HasEnding(f, path) || f.Probe != nil && f.Probe(part) }
	plain, _ := fileio.CutCompression(path)
	if filepath.Ext(plain) == "" || slices.ContainsFunc(formats, isTrace) {
		return nil
	}
	var orphaned *Owner
	for _, format := range formats {
		if format.Files == nil || format.Open == nil {
			continue
		}
		anchor := anchorOf(format, path)
		switch {
		case fileio.Exists(anchor):
			return &Owner{format, setOf(format, anchor)}
		case anchor != "" && orphaned == nil:
			orphaned = &Owner{format, []string{anchor}}
		}
	}
	return orphaned
}

// ownerOfFolder takes only a folder that holds nothing else, since any other may be meant itself.
func ownerOfFolder(formats []*model.Format, folder string) *Owner {
	entries, _ := os.ReadDir(folder) // opening the path reports any failure
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") })
	if len(entries) == 0 {
		return nil
	}
	for _, format := range formats {
		if format.AnchorOf == nil || format.Files == nil {
			continue
		}
		first := filepath.Join(folder, entries[0].Name())
		anchor := format.AnchorOf(first)
		isStranger := func(e os.DirEntry) bool { return format.AnchorOf(filepath.Join(folder, e.Name())) != anchor }
		if anchor != "" && filepath.Dir(anchor) != filepath.Dir(first) && !slices.ContainsFunc(entries, isStranger) {
			return OwnerOf(formats, first)
		}
	}
	return nil
}

// anchorOf returns the file that has path among its files. It prefers one that exists.
func anchorOf(format *model.Format, path string) string {
	plain, _ := fileio.CutCompression(path)
	expected := ""
	if format.AnchorOf != nil {
		expected = format.AnchorOf(path)
	}
	if expected == "" && len(format.Endings) > 0 {
		expected = strings.TrimSuffix(plain, filepath.Ext(plain)) + format.Endings[0]
	}
	candidates := []string{expected}
	switch {
	case fileio.Exists(expected):
	case format.SetOf != nil: // its files need not share a stem
		candidates = append(namedLike(format, expected, ""), expected)
	default: // the anchor may be compressed, or have its ending in capitals
		stem := strings.TrimSuffix(filepath.Base(expected), filepath.Ext(expected))
		candidates = append(namedLike(format, expected, stem+"."), expected)
	}
	for _, candidate := range candidates {
		if fileio.Shared(format.Files(candidate), []string{path}) != "" && fileio.Shared([]string{candidate}, []string{path}) == "" {
			return candidate
		}
	}
	return ""
}

// setOf returns a file with the others of its set.
func setOf(format *model.Format, path string) []string {
	nameOf := func(path string) string {
		part, err := fileio.Stat(path)
		if err != nil || format.SetOf == nil {
			return ""
		}
		return format.SetOf(part)
	}
	set := nameOf(path)
	if set == "" {
		return []string{path}
	}
	return slices.DeleteFunc(namedLike(format, path, ""), func(other string) bool { return nameOf(other) != set })
}

// namedLike lists the files beside path that have the prefix and an ending of the format.
func namedLike(format *model.Format, path, prefix string) (paths []string) {
	entries, _ := fileio.Siblings(model.Part{Path: path}, prefix) // one that cannot be listed offers nothing
	for _, entry := range entries {
		if !entry.IsDir() && registry.HasEnding(format, entry.Name()) {
			paths = append(paths, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	return paths
}
