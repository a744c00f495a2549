package otf_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/analysis/dump"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// files is a trace: the text of each file by what follows "t." in its name.
type files map[string]string

// lines spells a file on one line, with " | " for each newline.
func lines(text string) string { return strings.ReplaceAll(text, " | ", "\n") + "\n" }

// oneStream returns a trace of process 1 with these definitions and events.
func oneStream(defs, events string) files {
	return files{"otf": "1:1\n", "0.def": lines(`DTR3e8 | DP1NM"one" | ` + defs), "1.events": lines("0 | *1 | " + events)}
}

// write returns the path of the master file.
func (f files) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		testkit.NoError(t, os.WriteFile(filepath.Join(dir, "t."+name), []byte(text), 0o666))
	}
	return filepath.Join(dir, "t.otf")
}

func filesOf(t testing.TB, master string) files {
	t.Helper()
	paths := testkit.Must(filepath.Glob(strings.TrimSuffix(master, "otf") + "*"))
	f := files{}
	for _, path := range paths {
		text := testkit.Must(os.ReadFile(path))
		f[strings.TrimPrefix(filepath.Base(path), "t.")] = string(text)
	}
	return f
}

func everyRecord(t testing.TB, form string) string {
	return testkit.Repo(t, "testdata", "otf", "every-record-"+form, "t.otf")
}

func open(t testing.TB, path string) model.Source {
	t.Helper()
	source := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, path))
	t.Cleanup(func() { testkit.NoError(t, source.Close()) })
	return source
}

// read returns all that could be read of a trace, with the first error.
func read(t testing.TB, path string, options formats.OpenOptions) (*testkit.Trace, *model.Ledger, error) {
	t.Helper()
	trace := new(testkit.Trace)
	source, err := formats.Open(t.Context(), options, path)
	if err != nil {
		return trace, new(model.Ledger), err
	}
	defer source.Close()
	everything := model.Needs{Kinds: model.AllKinds(), Attributes: model.AllKinds()}
	ledger, err := convert.Copy(t.Context(), trace.Sink(everything), source, convert.Options{Salvage: options.Salvage})
	return trace, ledger, err
}

// encode writes a source to a new trace of the format that the ending names.
func encode(t testing.TB, source model.Source, ending string, flags map[string]string, options convert.Options) (string, *model.Ledger) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t."+ending)
	out := testkit.Must(formats.Create(path, formats.CreateOptions{Options: flags, Jobs: options.Jobs}))
	defer out.Close()
	ledger := testkit.Must(convert.Copy(t.Context(), out, source, options))
	testkit.NoError(t, out.Commit())
	for _, b := range ledger.Balances() {
		if b.Read != b.Written+b.Rewritten+b.Filtered+b.Dropped {
			t.Errorf("the ledger does not balance: %+v", b)
		}
	}
	return path, ledger
}

func converted(t testing.TB, path, ending string) string {
	t.Helper()
	path, _ = encode(t, open(t, path), ending, nil, convert.Options{})
	return path
}

// copied makes a copy that must lose nothing.
func copied(t testing.TB, path string, flags map[string]string) string {
	t.Helper()
	path, ledger := encode(t, open(t, path), "otf", flags, convert.Options{})
	if ledger.HasLoss() {
		t.Errorf("the copy lost something: %+v", ledger.Notes())
	}
	return path
}

func dumped(t testing.TB, path string) []string {
	t.Helper()
	var text strings.Builder
	testkit.Must(dump.Write(t.Context(), &text, open(t, path), false, convert.Options{}))
	return strings.Split(strings.TrimSpace(text.String()), "\n")
}

func expectEqual[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%.3000s", diff)
	}
}

// expectText looks for each wanted piece in a text, whatever the runs of blanks.
func expectText(t testing.TB, text string, wanted ...string) {
	t.Helper()
	text = strings.Join(strings.Fields(text), " ")
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%.3000s", want, text)
		}
	}
}

func expectNote(t testing.TB, ledger *model.Ledger, effect model.Effect, reason string, count int64) {
	t.Helper()
	var found int64
	for _, note := range ledger.Notes() {
		if note.Effect == effect && strings.Contains(note.Reason, reason) {
			found += note.Count
		}
	}
	if found != count {
		t.Errorf("%d %s notes say %q, want %d: %+v", found, effect, reason, count, ledger.Notes())
	}
}

func sortedLines(texts ...string) []string {
	return slices.Sorted(strings.Lines(strings.Join(texts, "")))
}
