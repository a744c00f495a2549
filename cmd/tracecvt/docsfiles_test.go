//go:build unix

package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

// filesIn returns when each file below dir was last written. It does not follow the link to testdata.
func filesIn(t *testing.T, dir string) map[string]time.Time {
	all := map[string]time.Time{}
	workshop{t, dir}.check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all[name] = testkit.Must(entry.Info()).ModTime()
		}
		return err
	}))
	return all
}

// namedFiles returns a pattern for each file that a command names. It fits the pieces of a split too.
func namedFiles(command string) []string {
	var patterns []string
	command, _, _ = strings.Cut(command, " #")
	file := regexp.MustCompile(`^((?:[\w-]+/)*[\w-]+)((?:\.[a-z]\w+)+)$`)
	for word := range strings.FieldsSeq(command) {
		if file.MatchString(word) {
			patterns = append(patterns, file.ReplaceAllString(word, "$1*$2"))
		}
	}
	return patterns
}

// openNewFiles opens the files that were written since before, and counts them.
func openNewFiles(t *testing.T, dir string, before map[string]time.Time) int {
	count := 0
	for name, written := range filesIn(t, dir) {
		if written.Equal(before[name]) {
			continue
		}
		count++
		isHidden := strings.Contains("/"+name, "/.")
		if !isHidden && !opens(t, filepath.Join(dir, name)) {
			t.Errorf("%s is empty or not what its ending says", name)
		}
	}
	return count
}

func opens(t *testing.T, path string) bool {
	content := testkit.Must(os.ReadFile(path))
	switch filepath.Ext(path) {
	case ".json":
		return json.Valid(content)
	case ".csv":
		rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
		return err == nil && len(rows) > 1
	case ".parquet":
		_, err := parquet.ReadFile[any](path)
		return err == nil
	case ".pftrace":
		return len(testkit.ReadPerfetto(t, content).Calls) > 0
	case ".trace", ".paje":
		return bytes.Contains(content, []byte("%EndEventDef"))
	case ".html":
		return bytes.Contains(content, []byte("</html>"))
	case ".png":
		_, err := png.Decode(bytes.NewReader(content))
		return err == nil
	}
	ending := filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".zst"))
	for _, format := range formats.All() {
		if format.Open != nil && slices.Contains(format.Endings, ending) {
			return len(runCommand(t, "", "info", path)) > 0
		}
	}
	return true // a part of an archive, which is read through its anchor
}
