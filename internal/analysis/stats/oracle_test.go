package stats

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

// otfprofile returns that tool's calls, exclusive and inclusive seconds for each function.
func otfprofile(t *testing.T, master string) map[string][3]float64 {
	t.Helper()
	// The reference library fails on large compressed events, so it gets a plain copy.
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Dir(master))); err != nil {
		t.Fatal(err)
	}
	compressed, _ := filepath.Glob(filepath.Join(dir, "*.z"))
	testkit.Run(t, "otfdecompress", compressed...)
	testkit.Run(t, "otfprofile", "-i", filepath.Join(dir, filepath.Base(master)), "-o", filepath.Join(dir, "result"), "--csv", "--notex")
	content, err := os.ReadFile(filepath.Join(dir, "result.csv"))
	if err != nil {
		t.Fatal(err)
	}
	functions := map[string][3]float64{}
	for line := range strings.Lines(string(content)) {
		cells := strings.Split(strings.TrimSpace(line), ";")
		if cells[0] != "FUNCTION" || cells[2] == "Function" {
			continue
		}
		sums := functions[cells[2]]
		for i := range sums {
			value, err := strconv.ParseFloat(cells[3+i], 64)
			if err != nil {
				t.Fatal(err)
			}
			sums[i] += value
		}
		functions[cells[2]] = sums
	}
	return functions
}

func TestAgreesWithOtfprofile(t *testing.T) {
	testkit.Oracle(t)
	master := testkit.Corpus(t, "otf/vt54-wrf/*.otf")[0]
	want := otfprofile(t, master)
	trace, err := formats.Open(t.Context(), formats.OpenOptions{}, master)
	if err != nil {
		t.Fatal(err)
	}
	defer trace.Close()
	regions := profileOf(t, trace, convert.Options{}).Regions
	if len(regions) != len(want) || len(want) < 500 {
		t.Errorf("%d regions, and otfprofile has %d", len(regions), len(want))
	}
	// otfprofile prints nine digits.
	agrees := func(nanoseconds uint64, seconds float64) bool {
		return math.Abs(float64(nanoseconds)/1e9-seconds) <= seconds*1e-8
	}
	for _, r := range regions {
		if w := want[r.Name]; float64(r.Calls) != w[0] || !agrees(r.Exclusive, w[1]) || !agrees(r.Inclusive, w[2]) {
			t.Errorf("%+v, and otfprofile has %v", r, w)
		}
	}
}
