package otf2

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// smallSION has 5 ranks in 3 big-endian containers with cells of 64 bytes, and the plain twin.
// The first container has two slots, and its first cell is at offset 1152.
const (
	smallSION       = "testdata/rewrapped-be"
	smallSIONEvents = 102
)

func smallSIONFiles(t testing.TB) fstest.MapFS {
	t.Helper()
	files, folder := fstest.MapFS{}, os.DirFS(filepath.Join(smallSION, "sion"))
	testkit.NoError(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = &fstest.MapFile{Data: testkit.Must(fs.ReadFile(folder, name))}
		}
		return err
	}))
	return files
}

func openFiles(t testing.TB, files fstest.MapFS, salvage bool) (model.Source, error) {
	t.Helper()
	anchor := strings.NewReader(string(files["traces.otf2"].Data))
	part := model.Part{ReaderAt: anchor, Path: "traces.otf2", Size: anchor.Size(), FS: files}
	return Format.Open(t.Context(), model.Input{Parts: []model.Part{part}, Jobs: 1, Salvage: salvage})
}

// copyFiles returns the anchor of a plain copy.
func copyFiles(t testing.TB, files fstest.MapFS, salvage bool) (string, *model.Ledger, error) {
	t.Helper()
	source, err := openFiles(t, files, salvage)
	if err != nil {
		return "", nil, err
	}
	anchor := filepath.Join(t.TempDir(), "traces.otf2")
	ledger, err := tryWrite(t, anchor, source, convert.Options{Salvage: salvage, Jobs: 1})
	return anchor, ledger, err
}

// sameAsTwin returns the anchors of copies of both archives in a folder.
func sameAsTwin(t *testing.T, folder string, events int) (fromSION, fromPlain string) {
	t.Helper()
	sion, plain := mustOpen(t, filepath.Join(folder, "sion", "traces.otf2")), mustOpen(t, filepath.Join(folder, "plain", "traces.otf2"))
	count := 0
	for stream := range sion.Streams() {
		count += len(testkit.Must(readStream(sion, stream, readOptions())).Events)
	}
	same(t, "events and records of snapshots", count, events)
	fromSION, ledger := written(t, sion)
	fromPlain, _ = written(t, plain)
	same(t, "losses", lossesOf(ledger), noLosses)
	same(t, "warnings", notesOf(sion.Findings(), model.Warning), notesOf(plain.Findings(), model.Warning))
	files, twins := Format.Files(fromSION), Format.Files(fromPlain)
	same(t, "files", len(files), len(twins))
	for i, file := range files {
		if file != fromSION { // the anchors differ in their trace id
			same(t, file, slices.Equal(content(t, file), content(t, twins[i])), true)
		}
	}
	return fromSION, fromPlain
}

func TestSIONEqualsItsPlainTwin(t *testing.T) {
	sameAsTwin(t, smallSION, smallSIONEvents)
	same(t, "files", len(Format.Files(filepath.Join(smallSION, "sion", "traces.otf2"))), 9)
}

func TestSIONCorpusEqualsItsPlainTwins(t *testing.T) {
	testkit.Oracle(t)
	events := map[string]int{"one-file": 66, "three-files": 102, "spanning": 14458, "snapshots": 36 + 9, "empty-rank": 24, "rewrapped-be": 102}
	printed := func(t *testing.T, anchor string) string {
		lines := slices.Collect(strings.Lines(passesWerror(t, anchor)))
		return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "Trace identifier") }), "")
	}
	for name, count := range events {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			testkit.Run(t, "tar", "-xzf", testkit.Corpus(t, "otf2-sion/"+name+".tar.gz")[0], "-C", folder)
			fromSION, fromPlain := sameAsTwin(t, filepath.Join(folder, name), count)
			same(t, "otf2-print", printed(t, fromSION) == printed(t, fromPlain), true)
			// A copy has its mapping tables applied, so only its events print as the twin's own do.
			twin := testkit.Run(t, "otf2-print", filepath.Join(folder, name, "plain", "traces.otf2"))
			same(t, "events by otf2-print", testkit.Run(t, "otf2-print", fromSION) == twin, true)
		})
	}
}

func TestDamagedSION(t *testing.T) {
	type change func(files fstest.MapFS)
	remove := func(name string) change { return func(files fstest.MapFS) { delete(files, name) } }
	cut := func(name string, size int) change {
		return func(files fstest.MapFS) { files[name].Data = files[name].Data[:size] }
	}
	set := func(name string, offset int, text string) change {
		return func(files fstest.MapFS) { copy(files[name].Data[offset:], text) }
	}
	const first = "traces/0.evt"
	for _, c := range []struct {
		change change
		want   string
		least  int // events that salvaging keeps
	}{
		{remove("traces.srm"), "traces.srm: file does not exist, and a SION archive needs", smallSIONEvents},
		{cut("traces.srm", 40), "traces.srm: offset 40: the file is truncated", smallSIONEvents},
		{set("traces.srm", 20, "\x7f"), "traces.srm: offset 113: the rank map does not agree", smallSIONEvents},
		{remove("traces/2.evt"), "traces/2.evt: file does not exist", 75},
		{remove("traces/2.def"), "traces/2.def: file does not exist", smallSIONEvents},
		{cut(first, 1930), "traces/0.evt: offset 1930: the file is truncated", smallSIONEvents},
		{cut(first, 1500), "traces/0.evt: offset 1500: the file is truncated", 70},
		{cut(first, 0), "traces/0.evt: offset 0: the file is truncated", 50},
		{set(first, 0, "SION"), "traces/0.evt: offset 0: not a SION container", 50},
		{set("traces/1.evt", 19, "\x04"), "traces/1.evt: offset 16: SION container format 4", 50},
		{set(first, 24, "\x7f"), "traces/0.evt: offset 24: 2130706434 slots", 50},
		{set(first, 35, "\x01"), "traces/0.evt: offset 32: this is container 1", 50},
		{set(first, 1092, "\xff"), "traces/0.evt: offset 1092: a cell size", 50},
		{set(first, 1108, strings.Repeat("\x00", 12)), "traces/0.evt: offset 1108: the container was never closed", smallSIONEvents},
		{set(first, 1108, "\x7f"), "traces/0.evt: offset 1108: the place of the trailer", smallSIONEvents},
		{set(first, 1936, "\x01"), "traces/0.evt: offset 1936: 72057594037928000 bytes are said to be used", smallSIONEvents},
		{set(first, 1152, "\x01"), "traces/0.evt: offset 1152: an entry is of location", 90},
		{set(first, 1160, "\x01"), "traces/0.evt: offset 1152: an entry has", 80},
		{set(first, 1168, "\x09"), "traces/0.evt (location 4294967296): offset 0: a chunk header", 90},
	} {
		t.Run(c.want, func(t *testing.T) {
			files := smallSIONFiles(t)
			c.change(files)
			_, _, err := copyFiles(t, files, false)
			if _, isDamage := errors.AsType[*model.DamageError](err); !isDamage || !strings.HasPrefix(filepath.ToSlash(err.Error()), c.want) {
				t.Errorf("got %v", err)
			}
			anchor, ledger, err := copyFiles(t, files, true)
			testkit.NoError(t, err)
			if kept := len(eventsOf(t, mustOpen(t, anchor))); kept < c.least || len(notesOf(ledger, model.Missing)) == 0 {
				t.Errorf("salvaged %d events, with the notes %v", kept, ledger.Notes())
			}
		})
	}
}

func TestSIONWithoutDefinitions(t *testing.T) {
	files := smallSIONFiles(t)
	for _, name := range []string{"traces/0.def", "traces/1.def", "traces/2.def"} {
		delete(files, name)
	}
	same(t, "events without local definitions", len(eventsOf(t, testkit.Must(openFiles(t, files, false)))), smallSIONEvents)
	delete(files, "traces.def")
	same(t, "events without any", len(eventsOf(t, testkit.Must(openFiles(t, files, true)))), smallSIONEvents)
}

func TestOtherSIONContainersAreNamed(t *testing.T) {
	for offset, want := range map[int]string{19: "format 50", 39: "mode 50"} {
		files := smallSIONFiles(t)
		files["traces/0.evt"].Data[offset] = 50
		_, err := openFiles(t, files, true)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzSION changes the rank map and two containers. Whatever can be salvaged must be written as an
// archive that reads without damage.
func FuzzSION(f *testing.F) {
	names, seed := []string{"traces.srm", "traces/0.evt", "traces/1.def"}, smallSIONFiles(f)
	f.Add(seed[names[0]].Data, seed[names[1]].Data, seed[names[2]].Data)
	f.Add([]byte{}, seed[names[1]].Data[:1700], seed[names[2]].Data)
	f.Fuzz(func(t *testing.T, rankMap, events, local []byte) {
		files := maps.Clone(seed)
		for i, data := range [][]byte{rankMap, events, local} {
			files[names[i]] = &fstest.MapFile{Data: data}
		}
		anchor, _, err := copyFiles(t, files, true)
		if err != nil && strings.Contains(err.Error(), "is not supported") {
			return
		}
		testkit.NoError(t, err)
		testkit.NoError(t, readWhole(t, anchor))
	})
}
