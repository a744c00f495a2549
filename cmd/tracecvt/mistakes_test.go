package main

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

// withRun returns a folder in which "run" is an OTF2 archive of four ranks.
func withRun(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "run"), os.DirFS(testkit.Repo(t, "testdata", "otf2", "eztrace2-mpi"))); err != nil {
		t.Fatal(err)
	}
	return dir
}

// expectAnswer runs a command line, and looks for the words among all that it prints.
func expectAnswer(t *testing.T, dir, line string, status int, words ...string) {
	t.Helper()
	cmd := exec.Command("tracecvt", strings.Fields(line)...)
	cmd.Dir = dir
	printed, _ := cmd.CombinedOutput()
	answer := strings.Join(strings.Fields(string(printed)), " ")
	isMissing := func(want string) bool { return !strings.Contains(answer, want) }
	if cmd.ProcessState.ExitCode() != status || slices.ContainsFunc(words, isMissing) {
		t.Errorf("tracecvt %s: want status %d and %q, got %d and:\n%.2000s", line, status, words, cmd.ProcessState.ExitCode(), printed)
	}
}

func TestMistakesGetTheWayOut(t *testing.T) {
	t.Parallel()
	dir := withRun(t)
	if err := os.WriteFile(filepath.Join(dir, "empty.otf2"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		line   string
		status int
		want   string
	}{
		{"covert a b", 2, "did you mean convert?"},
		{"view a", 2, "did you mean overview?"},
		{"version", 2, "did you mean --version?"},
		{"run out.vtf", 2, "a command comes first"},
		{"convert run", 2, "as in `tracecvt convert traces.otf2 out.vtf`"},
		{"batch run out", 2, "as in `tracecvt batch --to otf2 --out-dir"},
		{"convert run -o x.vtf", 2, "paths take no flag"},
		{"batch run --to csv -o x", 2, "did you mean --out-dir?"},
		{"stats run -o x.txt", 2, "`> FILE` saves"},
		{"info run x.txt", 2, "`> FILE` saves"},
		{"convert run x.vtf --forse", 2, "did you mean --force?"},
		{"convert run x --format otf", 2, "did you mean --to?"},
		{"convert run x.vtf --json", 2, "--report -"},
		{"info run --ranks 1", 2, "it is a flag of convert, batch"},
		{"info run -json", 2, "did you mean --json?"},
		{"convert run x.vtf –force", 2, "two plain dashes: --force"},
		{"convert run x.vtf --force true", 2, "--force takes no value"},
		{"convert run x.vtf --ranks 0 1", 2, "--ranks 0,1"},
		{"stats run --ranks 0, 1", 2, "--ranks 0,1"},
		{"stats run --ranks 0..3", 2, "did you mean 0-3?"},
		{"stats run --ranks 9", 1, "the last is 3"},
		{"stats run --locations 77", 1, "--ranks takes ranks"},
		{"stats run --locations P#1T0", 1, "did you mean 'P#1T#0'?"},
		{"stats run --time 5", 2, "did you mean ..5s?"},
		{"stats run --time 1s 2s", 2, "--time 1s..2s"},
		{"stats run --time", 2, "--time needs a value (keep this window"},
		{"stats run --top all", 2, "expected a whole number"},
		{"stats run --sort call", 2, "did you mean calls?"},
		{"stats run --drop mesages", 2, "did you mean messages?"},
		{"diff run run --ignore metric", 2, "did you mean metrics?"},
		{"merge run run x.vtf --align dates", 2, "did you mean date?"},
		{"split run x.csv --every 5", 2, "a time with a unit"},
		{"split run x.pftrace --size 200", 1, "did you mean 200MB?"},
		{"convert run x.csv --table message", 2, "did you mean messages?"},
		{"convert run x.csv --columns caler", 2, "did you mean caller?"},
		{"info run --eztrace-align non", 2, "did you mean none?"},
		{"convert run x --to json", 2, "did you mean chrome?"},
		{"convert run x --to parqet", 2, "did you mean parquet?"},
		{"info run --from .vtf", 2, "did you mean vtf3?"},

		{"convert run x.vtf3 --report -", 0, `"to": "vtf3"`},
		{"convert run x.perfetto-trace --report -", 0, `"to": "perfetto"`},
		{"convert run X.JSON.GZ --report -", 0, `"to": "chrome"`},
		{"convert run X.OTF2 --report -", 0, "rename it to X.otf2"},
		{"info X.def", 0, "X.OTF2"},
		{"convert run x.pq", 2, "did you mean x.parquet?"},
		{"split run x.chrome.gz --every 1s", 2, "did you mean x.json.gz?"},
		{"merge run run x.pftrce", 2, "did you mean x.pftrace?"},
		{"convert run x.html", 2, "`tracecvt overview`"},
		{"convert run x.txt", 2, "`tracecvt dump`"},
		{"convert run x.json.gzip", 2, "only a further .gz or .zst"},
		{"overview run x.svg", 2, "as in x.html"},
		{"convert run -", 2, "give --to for standard output"},
		{"convert run folder/", 2, "it is a folder: give --to, or name a file in it"},
		{"convert run run/ --to csv", 1, "a csv trace is one file (name a file in it"},
		{"convert run x.otf2.gz", 2, "an otf2 trace is several files"},
		{"convert run - --to otf", 2, "an otf trace is several files"},
		{"convert run y.vtf --report .", 1, "is a folder (name a file"},

		{"info rnu/eztrace_log.otf2", 1, "did you mean " + filepath.Join("run", "eztrace_log.otf2") + "?"},
		{"info empty", 1, "did you mean empty.otf2?"},
		{"batch --to csv --out-dir o rnu", 1, "did you mean run?"},
		{"info run/*.otf2", 1, "the shell has not expanded it"},
		{"stats run --regions empty.otf2 run", 2, "so quote it"},
		{"check empty.otf2", 1, "the file is empty"},
		{"info x.perfetto-trace", 1, "use the trace that it was made from"},
	} {
		expectAnswer(t, dir, c.line, c.status, c.want)
	}
}

func TestEveryVerbWarnsOfWhatMatchesNothing(t *testing.T) {
	t.Parallel()
	dir := withRun(t)
	misses := map[string]string{
		"--regions MPI_Sned":        "did you mean MPI_Send?",
		"--exclude-regions mpi_*":   "did you mean 'MPI_*'?",
		"--ranks 0,99":              `--ranks "99" matches no rank`,
		"--locations *P#0*,nowhere": `--locations "nowhere" matches no location`,
		"--drop io,Send":            `--drop "io" matches no record`,
	}
	for _, verb := range []string{
		"convert run x.vtf -f", "convert run s.otf2 --shard 0/1 -f", "batch --to csv --out-dir o run -f", "merge run run m.vtf -f",
		"split run p.csv --every 1s -f", "overview run x.png -f", "stats run", "stats run --json", "waits run", "dump run", "diff --profile run run",
	} {
		for flag, want := range misses {
			if !strings.Contains(verb, "--shard") || strings.HasPrefix(flag, "--drop") {
				expectAnswer(t, dir, verb+" "+flag, 0, want)
			}
		}
	}
	// A clock whose tick is no whole number of nanoseconds costs stats a further run.
	expectAnswer(t, testkit.Repo(t, "testdata", "scorep"), "stats slow-rank --regions MPI_Sned", 0, "did you mean MPI_Send?")
	if report := runCommand(t, dir, "convert", "run", "y.vtf", "--drop", "Send", "--report", "-"); bytes.Contains(report, []byte("selects-nothing")) {
		t.Errorf("a kind that is there gives a warning:\n%s", report)
	}
}

func TestEveryMemberLeadsToItsTrace(t *testing.T) {
	for _, name := range []string{"otf2/every-record", "otf/every-record-long", "otf/every-record-z", "tau/mpi-threads", "tau/mpi-threads-merged", "paraver/two-ranks"} {
		whole := testkit.Must(formats.Find(testkit.Repo(t, "testdata", name)))[0]
		for _, file := range whole.Files() {
			if slices.Contains(whole.Paths, file) {
				continue
			}
			trace, err := formats.Open(t.Context(), formats.OpenOptions{}, file)
			if err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(trace.Paths, whole.Paths) {
				t.Errorf("%s leads to %s, want %s", file, trace.Paths, whole.Paths)
			}
			_ = trace.Close()
		}
	}
}

func TestTextFromAnEditorReadsTheSame(t *testing.T) {
	t.Parallel()
	dir := withRun(t)
	for _, output := range []string{"vtf/t.vtf", "otf/t.otf", "prv/t.prv", "json/t.json"} {
		runCommand(t, dir, "convert", "run", output)
		folder := filepath.Dir(output)
		copied := filepath.Join(dir, folder+"-edited")
		for _, file := range testkit.Must(filepath.Glob(filepath.Join(dir, folder, "*"))) {
			edited := "\ufeff" + strings.ReplaceAll(string(testkit.Must(os.ReadFile(file))), "\n", "\r\n\r\n")
			_ = os.Mkdir(copied, 0o777) // writing reports a failure
			if err := os.WriteFile(filepath.Join(copied, filepath.Base(file)), []byte(edited), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		expectAnswer(t, dir, "diff "+folder+" "+folder+"-edited", 0, "no differences")
	}
}

func TestJSONEscapesWhatSteersATerminal(t *testing.T) {
	t.Parallel()
	const steering = "\x7f\u009b\u202e\u2066\u200f\U000e0001"
	const name = "é" + steering
	dir, quoted := t.TempDir(), string(testkit.Must(json.Marshal(name)))
	trace := strings.ReplaceAll(`[{"ph":"M","pid":1,"tid":1,"name":"process_name","args":{"name":N}},
		{"ph":"X","pid":1,"tid":1,"ts":1,"dur":2,"name":N,"args":{N:N}}, {"ph":"C","pid":1,"tid":1,"ts":2,"name":N,"args":{"v":1}}]`, "N", quoted)
	in := name + ".json"
	if err := os.WriteFile(filepath.Join(dir, in), []byte(trace), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"info", "--json", in}, {"stats", "--json", in}, {"check", "--json", in}, {"dump", "--json", in},
		{"waits", "--json", in, "--exclude-regions", name + "x", "--time", "..100%"}, {"diff", "--json", in, in}, {"diff", "--json", "--profile", in, in},
		{"convert", in, "-", "--to", "chrome"}, {"convert", in, "a.vtf", "--report", "-"}, {"merge", in, in, "m.vtf", "--report", "-"},
		{"split", in, "p.vtf", "--every", "1s", "--report", "-"}, {"batch", "--json", "--to", "vtf3", "--out-dir", "o", in, "--report", "o/report.json"},
	} {
		printed := runCommand(t, dir, args...)
		var decoded []any
		for decoder := json.NewDecoder(bytes.NewReader(printed)); decoder.More(); {
			decoded = append(decoded, nil)
			if err := decoder.Decode(&decoded[len(decoded)-1]); err != nil {
				t.Fatalf("%s: %v", args[0], err)
			}
		}
		hasName := bytes.Contains(testkit.Must(json.Marshal(decoded)), []byte(name)) || args[0] == "waits"
		if bytes.ContainsAny(printed, steering) || !hasName {
			t.Errorf("%q gives %q", args, printed)
		}
	}
	runCommand(t, dir, "overview", in, "o/page.html")
	err := filepath.WalkDir(filepath.Join(dir, "o"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) != ".vtf" && bytes.ContainsAny(testkit.Must(os.ReadFile(path)), steering) {
			t.Errorf("%s has the characters raw", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestHelpIsGroupedAndFits(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	runCommand(t, dir, "man", ".")
	grouped := regexp.MustCompile(`(?s)Convert and cut:\n  convert .*Look into a trace:\n  info .*Check and compare:\n  check `)
	if help := runCommand(t, dir, "--help"); !grouped.Match(help) {
		t.Errorf("the verbs are not in their groups:\n%s", help)
	}
	expectAnswer(t, dir, "convert --help", 0, "Output: --to FORMAT", "Keep a part: --time WINDOW", "Mend the input: --salvage")
	expectAnswer(t, dir, "diff --help", 0, "Keep a part, with --profile: --time")
	root, _ := newRootCommand()
	for _, cmd := range append(root.Commands(), root) {
		help := string(runCommand(t, dir, append(strings.Fields(cmd.CommandPath())[1:], "--help")...))
		for line := range strings.SplitSeq(help, "\n") {
			if len(line) > helpWidth {
				t.Errorf("%s: too long: %s", cmd.Name(), line)
			}
		}
		page := string(testkit.Must(os.ReadFile(filepath.Join(dir, pageName(cmd)+".1"))))
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			listed := regexp.MustCompile(`(?m)^  (-\w, |    )--` + flag.Name + ` `)
			if len(listed.FindAllString(help, -1)) != 1 || !strings.Contains(page, roff("--"+flag.Name)) {
				t.Errorf("%s: --%s is not listed once in the help and in the manual page", cmd.Name(), flag.Name)
			}
		})
	}
	if page := string(testkit.Must(os.ReadFile(filepath.Join(dir, "tracecvt-stats.1")))); !strings.Contains(page, ".SS Keep a part\n") {
		t.Errorf("the manual page has no groups:\n%s", page)
	}
}
