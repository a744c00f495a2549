package otf2

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func content(t testing.TB, path string) []byte {
	t.Helper()
	data := testkit.Must(os.ReadFile(path))
	return data
}

// bundled returns the anchor of an archive in testdata.
func bundled(t testing.TB, name string) string {
	t.Helper()
	anchors, _ := filepath.Glob(testkit.Repo(t, "testdata", "otf2", name, "*.otf2"))
	if len(anchors) != 1 {
		t.Fatalf("%s has %d anchors", name, len(anchors))
	}
	return anchors[0]
}

// scratchCopy returns a copy of a bundled archive that the test may damage.
func scratchCopy(t testing.TB, name string) wire.Archive {
	t.Helper()
	anchor, folder := bundled(t, name), t.TempDir()
	testkit.NoError(t, os.CopyFS(folder, os.DirFS(filepath.Dir(anchor))))
	return wire.ArchiveAt(filepath.Join(folder, filepath.Base(anchor)))
}

func tryOpen(t testing.TB, anchor string, salvage bool) (model.Source, error) {
	t.Helper()
	part := testkit.Must(fileio.Stat(anchor))
	return Format.Open(t.Context(), model.Input{Parts: []model.Part{part}, Jobs: 1, Salvage: salvage})
}

func mustOpen(t testing.TB, anchor string) model.Source {
	t.Helper()
	source := testkit.Must(tryOpen(t, anchor, false))
	return source
}

func tryWrite(t testing.TB, anchor string, source model.Source, options convert.Options) (*model.Ledger, error) {
	t.Helper()
	sink := testkit.Must(Format.Create(model.Output{Path: anchor, Jobs: 1}))
	defer sink.(io.Closer).Close()
	return convert.Copy(t.Context(), sink, source, options)
}

// written returns the anchor of a new archive made from source.
func written(t testing.TB, source model.Source, tables ...*convert.Table) (string, *model.Ledger) {
	t.Helper()
	anchor := filepath.Join(t.TempDir(), "traces.otf2")
	ledger := testkit.Must(tryWrite(t, anchor, source, convert.Options{Tables: tables}))
	return anchor, ledger
}

// asForeign makes the encoder treat an archive as if it came from another format.
var asForeign = &convert.Table{Start: func(defs *model.Definitions) error {
	defs.Header.Format = "other"
	return nil
}}

var asCut = &convert.Table{Start: func(defs *model.Definitions) error {
	defs.Header.IsCut = true
	return nil
}}

func readOptions() model.ReadOptions {
	return model.ReadOptions{Events: 1024, Buffer: 128 << 10, Workers: 1, Ledger: new(model.Ledger), Progress: func(int64) {}}
}

// readStream returns all events of a stream, or those before its error.
func readStream(source model.Source, stream int, options model.ReadOptions) (*model.Batch, error) {
	all := new(model.Batch)
	r, err := source.Open(stream, options)
	if err != nil {
		return all, err
	}
	defer r.Close()
	for b := new(model.Batch); err == nil; b.Reset() {
		err = r.Read(b)
		for i := range b.Events {
			all.Append(b, &b.Events[i])
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return all, err
}

// spell writes a value with the id that a reference has in the trace.
func spell(defs *model.Definitions, v model.Value) string {
	switch {
	case v.Type != model.TypeRef:
		return fmt.Sprintf("%v:%d", v.Type, v.Bits)
	case v.Bits == 0:
		return "none"
	case v.Target == model.DefString:
		return fmt.Sprintf("%q", defs.Text(model.Ref[model.String](v.Bits)))
	default:
		return fmt.Sprintf("#%d", defs.At(v.Target, uint32(v.Bits)).Identity().ID)
	}
}

func spellEvents(defs *model.Definitions, b *model.Batch) []string {
	var lines []string
	for i := range b.Events {
		e := &b.Events[i]
		words := []string{fmt.Sprint(e.Time), spell(defs, e.Location.Value()), e.Kind.String()}
		for _, f := range e.Kind.Fields() {
			words = append(words, f.Name+"="+strings.TrimPrefix(spell(defs, f.Get(e)), f.Type.String()+":"))
		}
		for _, v := range b.Values(e) {
			words = append(words, spell(defs, v))
		}
		for _, attr := range b.Attrs(e) {
			words = append(words, spell(defs, attr.Key.Value())+"="+spell(defs, attr.Value))
		}
		if data := b.Data(e); len(data) > 0 {
			words = append(words, fmt.Sprintf("%q", data))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

// eventsOf returns a line for each event, stream by stream.
func eventsOf(t testing.TB, source model.Source) []string {
	t.Helper()
	var lines []string
	for stream := range source.Streams() {
		b := testkit.Must(readStream(source, stream, readOptions()))
		lines = append(lines, spellEvents(source.Definitions(), b)...)
	}
	return lines
}

// definitionsOf returns a line for each definition of some kinds.
func definitionsOf(defs *model.Definitions, kinds ...model.Kind) []string {
	var lines []string
	for _, def := range defs.All() {
		if !slices.Contains(kinds, def.Kind()) {
			continue
		}
		words := []string{fmt.Sprint(def.Kind(), " ", def.Identity().ID)}
		for _, f := range def.Kind().Fields() {
			var values []string
			for _, v := range f.Values(def) {
				values = append(values, strings.TrimPrefix(spell(defs, v), f.Type.String()+":"))
			}
			if f.IsText {
				values = []string{f.Text(def)}
			}
			if len(values) > 0 {
				words = append(words, f.Name+"="+strings.Join(values, ","))
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

// notesOf returns the counts of the notes with some effects, by code.
func notesOf(ledger *model.Ledger, effects ...model.Effect) map[string]int64 {
	counts := map[string]int64{}
	for _, note := range ledger.Notes() {
		if slices.Contains(effects, note.Effect) {
			counts[note.Code] += note.Count
		}
	}
	return counts
}

func lossesOf(ledger *model.Ledger) map[string]int64 {
	return notesOf(ledger, model.Missing, model.Dropped, model.FieldLost)
}

var noLosses = map[string]int64{}

// passesWerror returns what otf2-print shows of an archive that it has no complaint about.
func passesWerror(t testing.TB, anchor string) string {
	t.Helper()
	result := testkit.Try(t, "", "otf2-print", "-Werror", "-A", anchor)
	if result.Err != nil || result.Stderr != "" {
		t.Fatalf("otf2-print -Werror: %v\n%.2000s", result.Err, result.Stderr)
	}
	return result.Stdout
}
