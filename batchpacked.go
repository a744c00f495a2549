package tracecvt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/packed"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// packing says where a packed trace lies.
type packing struct {
	member string // the trace's name below the archive
	traces int    // how many the archive holds
}

// archivePlace is the place of the archive that a packed trace lies in.
func (t *task) archivePlace() string { return filepath.Clean(strings.TrimSuffix(t.place, t.member)) }

// addArchives searches the archives that the walk has met. It goes by their endings, since
// documents, libraries and models are zip or tar files too.
func (s *search) addArchives(ctx context.Context, keys []string) {
	for _, key := range keys {
		path := s.suspects[key]
		if _, ending := packed.CutEnding(path); ending != "" && packed.Around(path) == filepath.Clean(path) {
			s.inArchive(ctx, path, false)
		}
	}
}

// inArchive adds the traces in an archive. One in which none is found fails only if it is named.
func (s *search) inArchive(ctx context.Context, path string, isNamed bool) {
	if s.claimed[absolute(path)] {
		return
	}
	traces, err := formats.FindPacked(ctx, path)
	onlyExports := !slices.ContainsFunc(traces, func(f formats.Found) bool { return !f.IsExport })
	for _, found := range traces {
		t := s.add(found.Format, found.Name)
		t.Found, t.files, t.isNamed = found, []string{path}, isNamed && onlyExports
		t.packing = packing{strings.TrimPrefix(found.Name, found.Archive+string(filepath.Separator)), len(traces)}
		s.claimed[absolute(path)] = true
	}
	damage, isDamage := errors.AsType[*model.DamageError](err)
	switch {
	case len(traces) > 0 && isDamage && damage.Path == traces[0].Archive: // each trace reports it, or is salvaged
	case err != nil && (isNamed || len(traces) > 0 && !onlyExports):
		s.fail(path, err)
	case err != nil:
		t := s.add(nil, path, path)
		t.ignored = "could not be searched for traces: " + text.Printable(strings.TrimPrefix(err.Error(), filepath.Clean(path)+": "))
		s.claim(t, path)
	case len(traces) == 0 && isNamed:
		s.fail(path, fmt.Errorf("%s: no trace in this archive", path))
	}
}

// namePacked names the outputs of packed traces, after all others have theirs. The names keep the
// archive's ending, so they stay the same whether or not it has been unpacked beside itself.
func (b *batch) namePacked(tasks, others []*task) {
	taken := map[string]bool{}
	reserve := func(stem string) {
		for ; stem != filepath.Dir(stem); stem = filepath.Dir(stem) {
			taken[strings.ToLower(stem)] = true
		}
	}
	claim := func(wanted string) string {
		stem := wanted
		for n := 2; taken[strings.ToLower(stem)]; n++ {
			stem = fmt.Sprintf("%s-%d", wanted, n)
		}
		reserve(stem)
		return stem
	}
	for _, t := range others {
		reserve(strings.TrimSuffix(t.output, b.ending))
	}
	for _, t := range tasks {
		reserve(filepath.Join(b.outDir, t.archivePlace()))
	}
	stems := map[string]string{}
	for _, t := range tasks {
		archive := t.archivePlace()
		if stems[archive] == "" {
			stem, ending := packed.CutEnding(archive)
			stems[archive] = claim(filepath.Join(b.outDir, stem+strings.ReplaceAll(cmp.Or(ending, ".packed"), ".", "-")))
		}
		t.output = stems[archive] + b.ending
		if t.traces > 1 {
			t.output = claim(filepath.Join(stems[archive], t.flatName())) + b.ending
		}
	}
}

// maxFlatName leaves room in a file's name for its ending, and for what staging adds.
const maxFlatName = 120

// flatName makes one harmless word of a packed trace's name.
func (t *task) flatName() string {
	name, _ := fileio.CutCompression(t.member)
	if last := filepath.Ext(name); t.Name == t.Paths[0] && last != name && isEnding(last) {
		name = strings.TrimSuffix(name, last)
	}
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' {
			return r
		}
		return '_'
	}, name)
	name = strings.ToValidUTF8(name[max(len(name)-maxFlatName, 0):], "")
	return cmp.Or(strings.TrimLeft(name, "-_"), "trace")
}

// shareArchives has each archive unpacked once for all of its traces. The result is by path.
func (b *batch) shareArchives(tasks []*task) map[string]*packed.Shared {
	users := map[string]int{}
	for _, t := range tasks {
		if t.isTrace() && t.Archive != "" {
			users[t.Archive]++
		}
	}
	// The scratch folder of an output goes with that output.
	folder := scratch.Beside(b.outDir)
	archives := map[string]*packed.Shared{}
	for path, count := range users {
		if count > 1 {
			archives[path] = packed.Share(path, folder, count)
		}
	}
	return archives
}
