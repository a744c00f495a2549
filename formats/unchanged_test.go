//go:build unix

package formats_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

func TestAnInputThatChangesIsNoticed(t *testing.T) {
	changes := map[string]func(path string, content []byte, modified time.Time) error{
		"replaced": func(path string, content []byte, modified time.Time) error {
			return errors.Join(os.WriteFile(path+"~", content, 0o666), os.Chtimes(path+"~", modified, modified), os.Rename(path+"~", path))
		},
		"rewritten": func(path string, content []byte, modified time.Time) error {
			return errors.Join(os.WriteFile(path, make([]byte, len(content)), 0o666), os.Chtimes(path, modified, modified.Add(time.Second)))
		},
		"cut short": func(path string, content []byte, _ time.Time) error { return os.Truncate(path, int64(len(content)/2)) },
		"removed":   func(path string, _ []byte, _ time.Time) error { return os.Remove(path) },
	}
	for _, format := range formats.All() {
		if format.Open == nil || format.Create == nil {
			continue
		}
		t.Run(format.Name, func(t *testing.T) {
			out := testkit.Must(formats.Create(filepath.Join(t.TempDir(), "t"), formats.CreateOptions{Format: format.Name}))
			testkit.Must(convert.Copy(t.Context(), out, testkit.Random(1, testkit.RandomOptions{Steps: 50}), convert.Options{}))
			if err := errors.Join(out.Commit(), out.Close()); err != nil {
				t.Fatal(err)
			}
			options := formats.OpenOptions{Salvage: true}
			first := testkit.Must(formats.Open(t.Context(), options, out.Path))
			defer first.Close()
			for _, path := range first.Files() {
				content := testkit.Must(os.ReadFile(path))
				for name, change := range changes {
					trace := testkit.Must(formats.Open(t.Context(), options, out.Path))
					if err := change(path, content, testkit.Must(os.Stat(path)).ModTime()); err != nil {
						t.Fatal(err)
					}
					_, err := convert.Copy(t.Context(), new(testkit.Trace).Sink(consume.Everything()), trace, convert.Options{Salvage: true})
					if !errors.Is(err, fileio.ErrChanged) {
						t.Errorf("%s %s: got %v", filepath.Base(path), name, err)
					}
					if err := errors.Join(trace.Close(), os.WriteFile(path, content, 0o666)); err != nil {
						t.Fatal(err)
					}
				}
			}
		})
	}
}
