package tracecvt_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

func TestABatchFindsPackedTraces(t *testing.T) {
	for _, isInPlace := range []bool{false, true} {
		t.Chdir(t.TempDir())
		call := func(name string) testkit.Member { return testkit.Member{Name: name, Content: oneCall} }
		notes := testkit.Member{Name: "notes.txt", Content: strings.Repeat("word ", 400)}
		testkit.Must(0, os.Mkdir("in", 0o777))
		testkit.Pack(t, "in/run.tar.gz", call("run.vtf"))
		testkit.Pack(t, "in/run.ZIP", call("run.vtf"))
		testkit.Pack(t, "in/many.tar", call("../../up.vtf"), call("/abs/t.vtf"), call("a/t.vtf"), call("A_t.pv"), call("e\x1b\xff.vtf"),
			testkit.Member{Name: "link.vtf", Symlink: "../run.vtf"})
		testkit.Pack(t, "in/sources.tgz", notes)
		for name, content := range map[string][]byte{
			"run.vtf": []byte(oneCall), "run-zip.vtf": []byte(oneCall), "cut.tar": testkit.Tar(notes)[:1000], "cut.zip": testkit.Zip(notes)[:50],
			"text.zip": []byte("no archive"), "model.pt": testkit.Zip(call("t.vtf")),
		} {
			testkit.Must(0, os.WriteFile(filepath.Join("in", name), content, 0o666))
		}
		outDir := "out"
		if isInPlace {
			outDir = "in"
		}
		for _, status := range []string{"converted", "skipped"} {
			options := tracecvt.BatchOptions{Options: tracecvt.Options{To: "otf2"}, SkipExisting: true}
			got := map[string]string{}
			for _, r := range testkit.Must(tracecvt.Batch(t.Context(), []string{"in"}, outDir, options)) {
				got[filepath.ToSlash(r.Inputs[0])] = string(r.Status) + strings.TrimPrefix(filepath.ToSlash(r.Output), outDir)
				if r.Status != tracecvt.Ignored && (r.Ledger == nil || r.Ledger.EventsRead != 2) {
					t.Errorf("%+v", r)
				}
			}
			want := map[string]string{
				"in/cut.tar": "ignored", "in/cut.zip": "ignored",
				"in/run.vtf":                       status + "/run.otf2",
				"in/run-zip.vtf":                   status + "/run-zip.otf2",
				"in/run.tar.gz/run.vtf":            status + "/run-tar-gz.otf2",
				"in/run.ZIP/run.vtf":               status + "/run-ZIP-2.otf2",
				"in/many.tar/%2E%2E/%2E%2E/up.vtf": status + "/many-tar/2E_2E__2E_2E_up.otf2",
				"in/many.tar/abs/t.vtf":            status + "/many-tar/abs_t.otf2",
				"in/many.tar/A_t.pv":               status + "/many-tar/A_t.otf2",
				"in/many.tar/a/t.vtf":              status + "/many-tar/a_t-2.otf2",
				"in/many.tar/e%1B%FF.vtf":          status + "/many-tar/e_1B_FF.otf2",
			}
			if difference := cmp.Diff(want, got); difference != "" {
				t.Errorf("in %s (-want +got):\n%s", outDir, difference)
			}
		}
	}
}

func TestAnArchiveIsNeverOverwritten(t *testing.T) {
	archive := testkit.Pack(t, filepath.Join(t.TempDir(), "run.tar"), testkit.Member{Name: "t.vtf", Content: oneCall})
	for _, input := range []string{archive, filepath.Join(archive, "t.vtf")} {
		_, err := tracecvt.Convert(t.Context(), []string{input}, archive, tracecvt.Options{To: "csv", Force: true})
		if err == nil || !strings.Contains(err.Error(), "belongs to the input") {
			t.Errorf("%s: got %v", input, err)
		}
	}
}
