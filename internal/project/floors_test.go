package project_test

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

// floors are the top folders, from the lowest. The module's root is ".".
var floors = []string{"model", "internal", "formats", "convert", "analysis", ".", "cmd", "bench"}

// floorOf puts internal/FLOOR on that floor, which shares it with those above.
func floorOf(folder string) int {
	top, rest, _ := strings.Cut(folder, "/")
	if second, _, _ := strings.Cut(rest, "/"); top == "internal" && slices.Contains(floors, second) {
		top = second
	}
	return slices.Index(floors, top)
}

// formatOf returns the format whose code a folder holds, or "".
func formatOf(folder string) string {
	if parts := strings.Split(folder, "/"); len(parts) > 1 && parts[0] == "formats" && parts[1] != "internal" {
		return parts[1]
	}
	return ""
}

// isTestSupport holds for the packages that only tests may import.
func isTestSupport(folder string) bool {
	return strings.HasPrefix(folder, "internal/testkit") || strings.HasSuffix(folder, "test")
}

// objection says why code that is no test must not make an import, or returns "".
func objection(from, to string) string {
	switch {
	case isTestSupport(from):
		return ""
	case isTestSupport(to):
		return "only tests may"
	case floorOf(from) < 0 || floorOf(to) < 0:
		return "a folder belongs to no floor"
	case floorOf(to) > floorOf(from):
		return "it runs up a floor"
	case strings.HasPrefix(from, "formats/") && formatOf(to) != "" && formatOf(to) != formatOf(from):
		return "only the list of formats knows a format"
	case floorOf(from) == floorOf("convert") && floorOf(to) == floorOf("formats"):
		return "the pipeline knows no format"
	default:
		return ""
	}
}

func TestImportsPointDown(t *testing.T) {
	for _, file := range moduleFiles(t) {
		for _, spec := range file.Imports {
			below, isOurs := strings.CutPrefix(testkit.Must(strconv.Unquote(spec.Path.Value)), "github.com/tracecvt/tracecvt")
			if !isOurs || file.isTest() {
				continue
			}
			to := path.Clean("." + below)
			if why := objection(path.Dir(file.path), to); why != "" {
				t.Errorf("%s must not import %s: %s", file.path, to, why)
			}
		}
	}
}

func TestWrongImportsAreNoticed(t *testing.T) {
	for _, wrong := range [][2]string{
		{"internal/relate", "convert"}, {"analysis", "."}, {"formats/otf/internal/wire", "formats/otf2"},
		{"formats/internal/kit", "formats/otf"}, {"convert", "formats"}, {"cmd/tracecvt", "internal/testkit"}, {"attic", "model"},
		{"convert", "internal/analysis/diff"},
	} {
		if objection(wrong[0], wrong[1]) == "" {
			t.Errorf("%s may import %s", wrong[0], wrong[1])
		}
	}
}
