package tracecvt

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/otf2"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// nameOutputs gives each trace an output of its own, and leaves out what an earlier run has
// written into the searched folder itself.
func (b *batch) nameOutputs(tasks []*task) []*task {
	var whole, all, inArchives []*task
	for _, t := range tasks {
		switch {
		case !t.isTrace():
		case t.Archive != "":
			inArchives = append(inArchives, t)
		case b.isLikeOutput(t):
			t.ignored = "is already in the format " + b.format.Name + ", where its output would go"
		case t.lacksAnchor:
			all = append(all, t)
		default:
			whole, all = append(whole, t), append(all, t)
		}
	}
	// What lacks an anchor may be an output that is being moved into place, so it changes no other name.
	b.name(all, nil)
	b.name(whole, nil)
	// Nor does Chrome JSON, which the first release did not find, unless its output needs that name for a folder.
	folders := map[string]bool{}
	for _, t := range whole {
		for dir := filepath.Dir(t.place); isChrome(t) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			folders[strings.ToLower(dir)] = true
		}
	}
	b.name(slices.DeleteFunc(slices.Clone(whole), isChrome), folders)
	b.namePacked(inArchives, whole)
	makers := map[string]*task{}
	for _, t := range slices.Concat(all, inArchives) {
		makers[t.output] = t
	}
	return slices.DeleteFunc(tasks, func(t *task) bool {
		maker := makers[b.asOutput(t)]
		return t.ignored != "" && maker != nil && b.isLikeOutput(t) && (!b.Force || b.hasMade(maker, t))
	})
}

// hasMade tells an earlier output from an original in its place, which not even Force replaces. An
// output has a ledger, or at least is younger than its input.
func (b *batch) hasMade(maker, found *task) bool {
	return b.loadLedger(maker) != nil || fileio.LastChange(found.files) > fileio.LastChange(maker.files)
}

func isChrome(t *task) bool { return t.Format == &chrome.Format }

// name sets the outputs of tasks, other than those whose stem is taken.
func (b *batch) name(tasks []*task, taken map[string]bool) {
	for i, stem := range b.stems(tasks) {
		if !taken[strings.ToLower(stem)] {
			tasks[i].output = filepath.Join(b.outDir, stem+b.ending)
		}
	}
}

// asOutput returns the path that a batch would have given to make t, if t is an output.
func (b *batch) asOutput(t *task) string {
	if b.ending == "" {
		return filepath.Join(b.outDir, filepath.Dir(t.place))
	}
	return filepath.Join(b.outDir, t.place)
}

// isLikeOutput reports whether t lies where outputs go, and is named as they are.
func (b *batch) isLikeOutput(t *task) bool {
	if !strings.HasSuffix(t.Name, b.ending) || b.ending == "" && t.Format != b.format {
		return false
	}
	return fileio.Shared(outputFiles(b.format, b.asOutput(t)), t.files) != ""
}

// outputFiles lists the files of the output at path, as far as they exist.
func outputFiles(format *model.Format, path string) []string {
	uncompressed, _ := fileio.CutCompression(path)
	if format.Files == nil || format.IsStream != nil && format.IsStream(uncompressed) {
		return []string{path}
	}
	return format.Files(path)
}

// stems returns each task's output without its ending. A trace keeps its old ending in the name
// where two would otherwise meet, on a file system that ignores case too. A folder counts as
// taken, since some formats make one of the stem's name.
func (b *batch) stems(tasks []*task) []string {
	stems := make([]string, len(tasks))
	endings := make([]string, len(tasks))
	claims := map[string]int{}
	for i, t := range tasks {
		stems[i], _ = fileio.CutCompression(t.place)
		if last := filepath.Ext(stems[i]); t.Name == t.Paths[0] && last != filepath.Base(stems[i]) {
			stems[i], endings[i] = strings.TrimSuffix(stems[i], last), last
		}
		claims[strings.ToLower(stems[i])]++
		for dir := filepath.Dir(t.place); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			claims[strings.ToLower(dir)] += 2
		}
	}
	settle := func(i int, name string) {
		stems[i] = name
		for n := 2; claims[strings.ToLower(stems[i])] > 0; n++ {
			stems[i] = fmt.Sprintf("%s-%d", name, n)
		}
		claims[strings.ToLower(stems[i])] = 2
	}
	var unended []int
	for i, t := range tasks {
		if claims[strings.ToLower(stems[i])] > 1 {
			settle(i, t.place)
		} else if !isEnding(endings[i]) {
			unended = append(unended, i)
		}
	}
	// These come last and leave their short names taken. No trace then gets a name that the first
	// release, which shortened every name, gave to another trace's output.
	for _, i := range unended {
		settle(i, stems[i]+endings[i])
	}
	for i, t := range tasks {
		if b.isInTheWay(t, stems[i]) || b.isCompressedFolder(stems[i]) {
			settle(i, stems[i]+"-"+b.format.Name)
		}
	}
	return stems
}

// isInTheWay reports whether the output needs a folder of the stem's name where the input itself lies.
func (b *batch) isInTheWay(t *task, stem string) bool {
	makesFolder := b.ending == "" || b.format == &otf2.Format
	return makesFolder && fileio.Shared(t.Paths, []string{filepath.Join(b.outDir, stem)}) != ""
}

// isCompressedFolder reports whether the output would be a folder whose name asks for compression.
func (b *batch) isCompressedFolder(stem string) bool {
	_, compression := fileio.CutCompression(stem)
	return b.ending == "" && compression != nil
}

// isEnding tells an ending from a part of the name, such as the .2 of raw-0.1.2 or the .np16 of run.np16.
func isEnding(last string) bool {
	last = strings.ToLower(last)
	word := strings.TrimPrefix(last, ".")
	if !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return true
	}
	return slices.ContainsFunc(formats.All(), func(f *model.Format) bool { return f.Name == word || slices.Contains(f.Endings, last) })
}
