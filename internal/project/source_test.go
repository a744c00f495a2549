package project_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

// goFile is a parsed file, with its path from the module's root.
type goFile struct {
	*ast.File
	path string
}

func (f goFile) isTest() bool { return strings.HasSuffix(f.path, "_test.go") }

// positions is shared by all parsed files.
var positions = token.NewFileSet()

// moduleFiles parses every Go file of the module, whatever platform it is for.
func moduleFiles(t *testing.T) []goFile {
	t.Helper()
	var files []goFile
	repo := os.DirFS(testkit.Repo(t))
	err := fs.WalkDir(repo, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || path != "." && entry.Name()[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go"):
			files = append(files, parse(path, testkit.Must(fs.ReadFile(repo, path))))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func parse(path string, content []byte) goFile {
	return goFile{testkit.Must(parser.ParseFile(positions, path, content, parser.SkipObjectResolution)), path}
}
