package tracecvt

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
)

// verified converts a trace to a new OTF2 archive, and reads it back.
func verified(t *testing.T, input string, options Options) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), "t.otf2")
	options.Verify = true
	if _, err := Convert(t.Context(), []string{input}, output, options); err != nil {
		t.Fatal(err)
	}
	return output
}

// checkConsumers lets the Python binding read all events, among the other tests of consumer-check.
func checkConsumers(t *testing.T, anchor string) {
	t.Helper()
	testkit.Run(t, "otf2-print", "-Werror", "--silent", anchor)
	if result := testkit.Try(t, "", "consumer-check", anchor); result.Err != nil {
		t.Errorf("consumer-check: %v\n%s%s", result.Err, result.Stdout, result.Stderr)
	}
}

// drawnByViTE returns the picture that ViTE exports.
func drawnByViTE(t *testing.T, path string) string {
	t.Helper()
	t.Setenv("QT_QPA_PLATFORM", "offscreen")
	picture := filepath.Join(t.TempDir(), "out.svg")
	result := testkit.Try(t, filepath.Dir(picture), "vite", path, "-e", picture)
	if said := result.Stdout + result.Stderr; result.Err != nil || !strings.Contains(said, "0 errors and 0 warnings") {
		t.Fatalf("vite: %v: %.2000s", result.Err, said)
	}
	return string(testkit.Must(os.ReadFile(picture)))
}

func TestConsumersOpenBundledTraces(t *testing.T) {
	testkit.Oracle(t)
	for _, input := range []string{
		"cases/otf-counter-group", "cases/otf-counter-mode", "otf/every-record-short", "vtf3/every-record.vtf", "eztrace/io", "eztrace/papi",
	} {
		t.Run(input, func(t *testing.T) {
			checkConsumers(t, verified(t, testkit.Repo(t, "testdata", input), Options{}))
		})
	}
}

func TestConsumersOpenTheCorpus(t *testing.T) {
	testkit.Oracle(t)
	for input, c := range map[string]struct{ window, label string }{
		"otf/vt514-partdiff-jacobi": {label: "Process 2 (main)_2"},
		"otf/vt54-wrf":              {window: "..0.1%", label: "Process 15 (main)_15"},
		"otf/txt2otf-states":        {window: "..1%"},
		"vtf3/tau-allgather":        {label: "Process 1 (main)_1"},
		"eztrace/mpi-hybrid":        {label: "Thread 4_9"},
	} {
		t.Run(input, func(t *testing.T) {
			anchor := verified(t, testkit.Corpus(t, input)[0], Options{Cut: Cut{Time: c.window}})
			checkConsumers(t, anchor)
			if c.label != "" && !strings.Contains(drawnByViTE(t, anchor), c.label) {
				t.Errorf("ViTE does not show %q", c.label)
			}
		})
	}
}

func TestLocationsKeepTheirNamesThroughOTF2(t *testing.T) {
	names := func(path string) []string {
		layout := topology.New(open(t, path).Definitions())
		return slices.Sorted(slices.Values(layout.UniqueNames()))
	}
	for _, input := range []string{"cases/otf-counter-group", "otf/every-record-short", "vtf3/every-record.vtf"} {
		source := testkit.Repo(t, "testdata", input)
		testkit.SameItems(t, input, names(source), names(verified(t, source, Options{})))
	}
}
