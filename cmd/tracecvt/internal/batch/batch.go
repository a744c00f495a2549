// Package batch finds the traces under folders and gives each an output of its own.
package batch

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fileio"
)

// Task is one trace to convert.
type Task struct {
	formats.Found
	Output string
	// place is the trace's path below the folder that all searched paths have in common.
	place string
}

// Plan searches the paths and mirrors what it finds under outDir, with the given ending. It
// returns the tasks in a stable order, and what could not be searched.
func Plan(paths []string, outDir, ending string) ([]Task, []error) {
	s := search{seen: map[string]bool{}}
	s.outDir, _ = os.Stat(outDir) // nil while it does not exist
	for _, path := range paths {
		s.under(path)
	}
	// An earlier run into the searched folder itself has left outputs there, which are no inputs.
	tasks := slices.DeleteFunc(s.tasks, func(t Task) bool {
		mirrored := filepath.Join(outDir, s.below(t.place))
		return strings.HasSuffix(t.Name, ending) && ending != "" && fileio.Shared([]string{mirrored}, t.Paths) != ""
	})
	for i := range tasks {
		tasks[i].place = s.below(tasks[i].place)
	}
	slices.SortFunc(tasks, func(a, b Task) int { return strings.Compare(a.place, b.place) })
	for i, stem := range stems(tasks) {
		tasks[i].Output = filepath.Join(outDir, stem+ending)
	}
	return tasks, s.failures
}

// InShard reports whether the task belongs to part index of count. The answer depends on the
// trace's place alone, so that it stays the same when other traces come or go.
func (t Task) InShard(index, count int) bool {
	sum := sha256.Sum256([]byte(filepath.ToSlash(t.place)))
	return binary.BigEndian.Uint64(sum[:])%uint64(count) == uint64(index%count)
}

// Within returns those of the files that lie below a folder, once links are followed.
func Within(folder string, files []string) []string {
	resolved := func(path string) string {
		path, _ = filepath.Abs(path)
		path, _ = filepath.EvalSymlinks(path)
		return path
	}
	folder = resolved(folder)
	if folder == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		below, err := filepath.Rel(folder, resolved(file))
		return err != nil || !filepath.IsLocal(below)
	})
}

type search struct {
	outDir   os.FileInfo
	common   string
	seen     map[string]bool
	tasks    []Task
	failures []error
}

func (s *search) below(absolute string) string {
	if place, err := filepath.Rel(s.common, absolute); err == nil {
		return place
	}
	return strings.TrimPrefix(absolute, filepath.VolumeName(absolute))
}

func (s *search) under(root string) {
	info, err := os.Stat(root)
	if err != nil {
		s.failures = append(s.failures, fmt.Errorf("%s: %w", root, fileio.Cause(err)))
		return
	}
	if !info.IsDir() {
		s.widen(filepath.Dir(root))
		if s.in(root) == 0 {
			s.failures = append(s.failures, fmt.Errorf("%s: not a trace in any known format", root))
		}
		return
	}
	s.widen(root)
	// The separator makes the walk follow a root that is a link. Links below it are not followed.
	root += string(filepath.Separator)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // Find has reported a folder that cannot be read
		}
		info, err := entry.Info()
		if path != root && (strings.HasSuffix(path, fileio.StagingSuffix) || err == nil && os.SameFile(info, s.outDir)) {
			return fs.SkipDir
		}
		s.in(path)
		return nil
	})
}

// widen makes the common folder contain another one.
func (s *search) widen(folder string) {
	folder, _ = filepath.Abs(folder)
	if s.common == "" {
		s.common = folder
	}
	for !filepath.IsLocal(s.below(folder)) && s.common != filepath.Dir(s.common) {
		s.common = filepath.Dir(s.common)
	}
}

// in adds the traces at one path, and returns their number.
func (s *search) in(path string) int {
	traces, err := formats.Find(path)
	if err != nil {
		s.failures = append(s.failures, err)
	}
	for _, found := range traces {
		file, _ := filepath.Abs(found.Paths[0])
		place, _ := filepath.Abs(found.Name)
		if s.seen[file] {
			continue
		}
		for _, path := range found.Paths {
			path, _ = filepath.Abs(path)
			s.seen[path] = true
		}
		// Rank files that are named one by one, as a shell pattern does, are still one trace.
		if last := len(s.tasks) - 1; last >= 0 && s.tasks[last].place == place {
			s.tasks[last].Paths = append(s.tasks[last].Paths, found.Paths...)
		} else {
			s.tasks = append(s.tasks, Task{Found: found, place: place})
		}
	}
	return len(traces)
}

// stems returns each task's output without its ending. A trace keeps its old ending in the name
// where two would otherwise meet, on a file system that ignores case too. A folder counts as
// taken, since some formats make one of the stem's name.
func stems(tasks []Task) []string {
	stems := make([]string, len(tasks))
	claims := map[string]int{}
	for i, task := range tasks {
		stems[i], _ = fileio.CutCompression(task.place)
		if task.Name == task.Paths[0] {
			if stem := strings.TrimSuffix(stems[i], filepath.Ext(stems[i])); filepath.Base(stems[i]) != filepath.Ext(stems[i]) {
				stems[i] = stem
			}
		}
		claims[strings.ToLower(stems[i])]++
		for dir := filepath.Dir(task.place); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			claims[strings.ToLower(dir)] += 2
		}
	}
	for i, task := range tasks {
		if claims[strings.ToLower(stems[i])] == 1 {
			continue
		}
		stems[i] = task.place
		for n := 2; claims[strings.ToLower(stems[i])] > 0; n++ {
			stems[i] = fmt.Sprintf("%s-%d", task.place, n)
		}
		claims[strings.ToLower(stems[i])] = 2
	}
	return stems
}
