package tracecvt

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/member"
	"github.com/tracecvt/tracecvt/internal/packed"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// task is something that a batch has found, and will report on.
type task struct {
	formats.Found
	packing // if Archive is set
	files   []string
	// place is its path below the folder that all searched paths have in common. During the search
	// it is absolute.
	place  string
	output string

	isNamed     bool // as a path of its own, and not by its folder
	lacksAnchor bool
	ignored     string // why it is not converted
	failure     error  // why it could not be searched
}

func (t *task) isTrace() bool { return t.ignored == "" && t.failure == nil }

// search finds the traces under some paths, and what only looks like one.
type search struct {
	outDir os.FileInfo // nil while it does not exist
	common string
	tasks  []*task
	// These are by absolute path.
	byPlace  map[string]*task
	claimed  map[string]bool   // the files of the traces found
	suspects map[string]string // the files that are named like those of a trace, as they were reached
}

// findTasks returns what lies under the paths, sorted by place.
func findTasks(ctx context.Context, paths []string, outDir string) []*task {
	s := search{byPlace: map[string]*task{}, claimed: map[string]bool{}, suspects: map[string]string{}}
	s.outDir, _ = os.Stat(outDir)
	for _, path := range member.Lead(formats.All(), paths) {
		s.under(ctx, path)
	}
	keys := slices.Sorted(maps.Keys(s.suspects))
	s.addArchives(ctx, keys)
	s.addStrays(keys)
	for _, t := range s.tasks {
		t.place = s.below(t.place)
	}
	slices.SortStableFunc(s.tasks, func(a, b *task) int { return strings.Compare(a.place, b.place) })
	return s.tasks
}

func absolute(path string) string {
	path, _ = filepath.Abs(path) // fails only without a working folder, where nothing is found
	return path
}

func (s *search) below(absolute string) string {
	if place, err := filepath.Rel(s.common, absolute); err == nil {
		return place
	}
	return strings.TrimPrefix(absolute, filepath.VolumeName(absolute))
}

func (s *search) under(ctx context.Context, root string) {
	info, err := os.Stat(root)
	if err != nil {
		s.notFound(root, err)
		return
	}
	if !info.IsDir() {
		s.widen(filepath.Dir(root))
		if packed.Around(root) != "" {
			s.inArchive(ctx, root, true)
		} else if s.in(root) == 0 {
			s.fail(root, fmt.Errorf("%s: not a trace in any known format (batch takes traces and folders; `xargs` can give it a list)", root))
		}
		return
	}
	s.widen(root)
	// The separator makes the walk follow a root that is a link. Links below it are not followed.
	root += string(filepath.Separator)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // Find has reported a folder that cannot be read
		}
		if !entry.IsDir() {
			s.consider(path)
			return nil
		}
		info, err := entry.Info()
		isOurs := strings.Contains(entry.Name(), fileio.StagingSuffix) || entry.Name() == ledgersFolder
		if path != root && (isOurs || err == nil && os.SameFile(info, s.outDir)) {
			return fs.SkipDir
		}
		s.in(path)
		return nil
	})
}

// notFound takes a missing anchor for its trace, if other files of that are there.
func (s *search) notFound(path string, err error) {
	unfinished := formats.FindUnfinished(path)
	if len(unfinished) == 0 {
		s.fail(path, fmt.Errorf("%s: %w%s", path, fileio.Cause(err), text.DidYouMean(member.Neighbour(path))))
		return
	}
	s.widen(filepath.Dir(path))
	for _, file := range unfinished[0].Files() {
		s.consider(file)
	}
}

// widen makes the common folder contain another one.
func (s *search) widen(folder string) {
	folder = absolute(folder)
	if s.common == "" {
		s.common = folder
	}
	for !filepath.IsLocal(s.below(folder)) && s.common != filepath.Dir(s.common) {
		s.common = filepath.Dir(s.common)
	}
}

func (s *search) add(format *model.Format, name string, paths ...string) *task {
	t := &task{Found: formats.Found{Format: format, Name: name, Paths: paths}, place: absolute(name)}
	s.tasks = append(s.tasks, t)
	return t
}

func (s *search) fail(path string, err error) { s.add(nil, path, path).failure = err }

// in adds the traces at one path, and returns their number.
func (s *search) in(path string) int {
	traces, err := formats.Find(path)
	if err != nil {
		s.fail(path, err)
	}
	for _, found := range traces {
		// Rank files that are named one by one, as a shell pattern does, are still one trace.
		t := s.byPlace[absolute(found.Name)]
		if t == nil {
			t = s.add(found.Format, found.Name)
			s.byPlace[t.place] = t
		}
		t.IsExport, t.isNamed = found.IsExport, t.isNamed || found.Paths[0] == path
		for _, path := range found.Paths {
			if t.Paths == nil || !s.claimed[absolute(path)] {
				t.Paths = append(t.Paths, path)
			}
		}
		for _, file := range slices.Concat(found.Paths, found.Files()) {
			s.claim(t, file)
		}
	}
	return len(traces)
}

func (s *search) claim(t *task, file string) {
	key := absolute(file)
	if !s.claimed[key] {
		s.claimed[key] = true
		t.files = append(t.files, file)
	}
}

// consider remembers a file that no trace has claimed so far.
func (s *search) consider(path string) {
	if key := absolute(path); !s.claimed[key] {
		s.suspects[key] = path
	}
}

// addStrays adds the files that are named like those of a trace, and belong to none that was found.
func (s *search) addStrays(keys []string) {
	anchors := map[string]*task{}
	for _, key := range keys {
		format, anchor := anchorOf(s.suspects[key])
		if format == nil || s.claimed[key] {
			continue
		}
		t := anchors[anchor]
		if t == nil {
			t = s.add(format, anchor, anchor)
			t.lacksAnchor = true
			anchors[anchor] = t
			for _, file := range t.Files() {
				s.claim(t, file)
			}
		}
		s.claim(t, s.suspects[key])
	}
	for _, key := range keys {
		if s.claimed[key] {
			continue
		}
		path := s.suspects[key]
		if format := s.namedLike(path); format != nil {
			t := s.add(nil, path, path)
			t.ignored = fmt.Sprintf("named like a trace in the format %s, but its content is not one", format.Name)
			s.claim(t, path)
		}
	}
}

func anchorOf(path string) (*model.Format, string) {
	for _, format := range formats.All() {
		if format.AnchorOf == nil {
			continue
		}
		if anchor := format.AnchorOf(path); anchor != "" {
			return format, anchor
		}
	}
	return nil, ""
}

// namedLike returns the readable format that a file's name suggests, or nil.
func (s *search) namedLike(path string) *model.Format {
	uncompressed, _ := fileio.CutCompression(path)
	ending := strings.ToLower(filepath.Ext(uncompressed))
	for _, format := range formats.All() {
		// Most JSON files are no traces, and nobody would take them for one.
		if format.Open != nil && ending != ".json" && slices.Contains(format.Endings, ending) {
			return format
		}
		if format.SetOf != nil && s.isOfSet(format, path) {
			return format
		}
	}
	return nil
}

// isOfSet reports whether a file is named as a part of a set that was found, or is an empty part
// of any set, as a killed run leaves them.
func (s *search) isOfSet(format *model.Format, path string) bool {
	part, err := fileio.Stat(path)
	if err != nil {
		return false
	}
	set := format.SetOf(part)
	return set != "" && (part.Size == 0 || s.byPlace[absolute(filepath.Join(filepath.Dir(path), filepath.Base(set)))] != nil)
}
