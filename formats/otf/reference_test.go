package otf_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// accepted runs a tool of OTF 1, which may tell of a failure only on its standard error.
func accepted(t *testing.T, dir, tool string, args ...string) string {
	t.Helper()
	result := testkit.Try(t, dir, tool, args...)
	if result.Err != nil || result.Stderr != "" {
		t.Fatalf("%s %q: %v\n%.2000s", tool, args, result.Err, result.Stderr)
	}
	return result.Stdout
}

func otfprint(t *testing.T, path string, args ...string) string {
	t.Helper()
	records, _, _ := strings.Cut(accepted(t, "", "otfprint", append(args, path)...), "processing time")
	return records
}

func expectToolsAccept(t *testing.T, path string) {
	t.Helper()
	dir := t.TempDir()
	accepted(t, dir, "otfprofile", "-i", path, "--notex")
	accepted(t, dir, "otfmerge", "-n", "1", "-o", "merged", path)
}

// eachTrace runs a test on the traces of the corpus, which it gets with their folder's name.
func eachTrace(t *testing.T, pattern string, test func(t *testing.T, name, path string)) {
	testkit.Oracle(t)
	for _, path := range testkit.Corpus(t, pattern) {
		if name := filepath.Base(filepath.Dir(path)); !strings.HasPrefix(name, "incomplete") {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, name, path)
			})
		}
	}
}

// corpusEvents are the counts of otfprint, without inline snapshots.
var corpusEvents = map[string]int64{
	"vt54-wrf": 1208742, "vt57-fd4-cut": 120693, "vt513-mpiio-darray": 51836, "vt514-partdiff-jacobi": 520,
	"vt515-md-mpi-cuda": 22102, "vt515-cuda-vectoradd": 100708, "philosophers": 217, "txt2otf-states": 90634,
	"otf-hello": 32, "process-zero": 20000, "handwritten-insert": 10,
}

// eventLines returns the lines of all event files, without those that repeat the state.
func eventLines(master string) (kept []string) {
	paths, _ := filepath.Glob(strings.TrimSuffix(master, "otf") + "*.events*")
	for _, path := range paths {
		text := testkit.Must(os.ReadFile(path))
		if strings.HasSuffix(path, ".z") {
			r := testkit.Must(zlib.NewReader(bytes.NewReader(text)))
			text, _ = io.ReadAll(r) // it never ends
		}
		var time, process string
		for line := range strings.Lines(string(text)) {
			switch first := line[0]; {
			case first == '\n', line == time, line == process:
				continue
			case first == '*':
				process = line
			case first >= '0' && first <= '9' || first >= 'a':
				time = line
			}
			kept = append(kept, line)
		}
	}
	return kept
}

func TestRealTracesKeepTheirStory(t *testing.T) {
	eachTrace(t, "otf/*/*.otf", func(t *testing.T, name, path string) {
		twin, ledger := encode(t, open(t, path), "otf", nil, convert.Options{})
		expectEqual(t, ledger.HasLoss(), false)
		if want, isReal := corpusEvents[name]; isReal {
			expectEqual(t, countEvents(ledger, func(b model.Balance) int64 {
				if b.Kind.IsDerived() {
					return 0
				}
				return b.Read
			}), want)
		}
		if _, isReal := corpusEvents[name]; isReal && !slices.Equal(eventLines(path), eventLines(twin)) {
			t.Error("the copy has other lines of events")
		}
		if corpusEvents[name] < 60_000 { // the lines say as much, in a fraction of the time
			testkit.Run(t, "same-trace", path, twin)
		}
		if name != "philosophers" { // it leaves a call that it never entered, which aborts otfprofile
			expectToolsAccept(t, twin)
		}

		archive, ledger := encode(t, open(t, path), "otf2", nil, convert.Options{})
		testkit.Run(t, "otf2-print", "-Werror", "--silent", archive)
		switch name {
		case "process-zero": // it calls a function that it does not define, which OTF2 has to name
			expectNote(t, ledger, model.Warning, "do not exist", 1)
		case "txt2otf-states": // its names are KOI8-R, which OTF2's Python binding cannot read
			expectEqual(t, slices.ContainsFunc(ledger.Notes(), func(n model.Note) bool { return n.Code == "not-utf8" }), true)
		default:
			testkit.Run(t, "same-trace", path, archive)
		}
	})
}

func TestRealArchivesKeepTheirStory(t *testing.T) {
	eachTrace(t, "otf2/*/*.otf2", func(t *testing.T, name, archive string) {
		path, ledger := encode(t, open(t, archive), "otf", nil, convert.Options{})
		expectToolsAccept(t, path)
		switch name {
		case "every-record":
			if !slices.ContainsFunc(ledger.Balances(), func(b model.Balance) bool { return b.Kind == model.Enter && b.Added > 0 }) {
				t.Error("the ledger does not show the calls added for the outer frames of calling contexts")
			}
		case "scorep1.3-openmp-tasks-xeonphi": // a call is left, and entered again, around each task that interrupts it
			text := otfprint(t, path)
			expectEqual(t, strings.Count(text, " Enter: "), strings.Count(text, " Leave: "))
		case "scorep3-mpi-measurement-off": // two calls lack their leave, which a salvaged copy adds too
			closed, _ := encode(t, open(t, archive), "otf2", nil, convert.Options{Salvage: true})
			testkit.Run(t, "same-trace", closed, path)
			expectEqual(t, strings.Count(otfprint(t, path), " Leave: "), strings.Count(testkit.Run(t, "otf2-print", archive), "\nLEAVE ")+2)
		default:
			testkit.Run(t, "same-trace", archive, path)
		}
	})
}

func TestValuesReachOTF2(t *testing.T) {
	archive := converted(t, everyRecord(t, "short"), "otf2")
	expectText(t, testkit.Run(t, "otf2-print", "-Werror", "-A", archive),
		`UINT64; 18446744073709551615)`, `INT64; -5)`, `UINT64; 4000000000)`, `INT64; -70000)`, `UINT64; 60000)`, `INT64; -300)`,
		`DOUBLE; 1.5)`, `DOUBLE; -2.25)`, `Mode: ACCUMULATED_START`, `Mode: ABSOLUTE_POINT`, `Mode: ABSOLUTE_LAST`, `Mode: ABSOLUTE_NEXT`,
		`MPI_COLLECTIVE_END 1 260 Operation: BCAST, Communicator: "MPI_COMM_WORLD" <0>, Root: 0 ("rank 0 (main)" <0>), Sent: 0, Received: 256`,
		`MPI_COLLECTIVE_END 0 1100 Operation: BARRIER, Communicator: "MPI_COMM_WORLD" <0>, Root: NONE`,
		`Operation: REDUCE, Communicator: "unsorted pair" <1>, Root: 0 ("rank 2 (main)" <2>), Sent: 16, Received: 4294967314`,
		`IO_CREATE_HANDLE 0 400 Handle: "input.dat"`, `IO_OPERATION_COMPLETE 0 416 Handle: "input.dat" <0>, Bytes Result: 8192`,
		`IO_OPERATION_BEGIN 0 450 Handle: "<stdout>" <1>, Mode: WRITE, Operation Flags: NONE, Bytes Request: 103`, `Offset Result: 104`,
		`RMA_GET 0 320 Window: "MPI_COMM_WORLD" <0>, Remote: 2 ("rank 2 (main)" <2>), Bytes: 4294967296`,
		`LOCATION 2 Name: "rank 2 (main)"`, `Type: COMM_LOCATIONS, Paradigm: MPI, Flags: NONE, 3 Members`, `COMM 0 Name: "MPI_COMM_WORLD"`,
		`Role: POINT2POINT, Paradigm: MPI`, `Begin: 10`, `("note" <13>; UINT32; 3)`)
}

func TestValuesComeFromOTF2(t *testing.T) {
	archives, _ := filepath.Glob(testkit.Repo(t, "testdata", "otf2", "every-record", "*.otf2"))
	expectText(t, otfprint(t, converted(t, archives[0], "otf")),
		`name "balance", properties ABS/LAST/SIGNED8, group 1, unit "2^10 bytes"`, `name "power", properties ABS/POINT/DOUBLE`,
		`process 1, counter 1, value 123456789012`, `process 1, counter 2, value -1`, `process 1, counter 3, value 98.625000`,
		`collective 13, name "MPI_Reduce", type ALL2ONE`, `process 1, collective 13, group 1000000003, matchingId 1, root 2, sent 2301, received 2302`,
		`collective 2, name "MPI_Bcast", type ONE2ALL`, `process 1, collective 2, group 1000000007, matchingId 3, root 2, sent 8601, received 8602`,
		`operation OPEN`, `operation SEEK, flags EMPTY, bytes 7202`, `operation WRITE, flags ASYNC, COLL, bytes 7401`,
		`RMAGet: origin 1, target 3, communicator 1000000001, tag 4702, bytes 4701`)
}

func TestMessagesThatFitNoCommunicatorReachOTF2(t *testing.T) {
	path := files{
		"otf":   "1:1,2,3,10001\n",
		"0.def": lines(`DTR3e8 | DP1NM"a" | DP2NM"b" | DP3NM"c" | DP10001NM"t"PT1 | DPG64M1,2,NM"pair" | DF1G0NM"f"`),
		"1.events": lines("1 | *1 | E1 | 2 | *2 | E1 | 3 | *3 | E1 | 4 | *10001 | E1 | S2L1T1C64 | 5 | *2 | R10001L1T1C64 | " +
			"S3L2T2C64 | 6 | *3 | R2L2T2C64 | S1L3T3C0 | 7 | *1 | R3L3T3C0 | S2L4T4C99 | T0P2C0T1L8 | M0C0T1"),
	}.write(t)
	archive := converted(t, path, "otf2")
	expectText(t, testkit.Run(t, "otf2-print", "-Werror", archive),
		`MPI_SEND 3 4 Receiver: 1 ("b (main)" <1>), Communicator: "pair"`, `MPI_RECV 1 5 Sender: 0 ("a (main)" <0>), Communicator: "pair"`,
		`MPI_SEND 1 5 Receiver: 2 ("c (main)" <2>), Communicator: "MPI_COMM_WORLD"`, `MPI_RECV 2 6 Sender: 1 ("b (main)" <1>), Communicator: "MPI_COMM_WORLD"`,
		`MPI_SEND 2 6 Receiver: 0 ("a (main)" <0>), Communicator: "MPI_COMM_WORLD"`, `MPI_SEND 0 7 Receiver: 1 ("b (main)" <1>)`, `Remote: 1 ("b (main)" <1>), Bytes: 8`)
}

func TestTheLibraryReadsAndSeeksInCompressedFiles(t *testing.T) {
	testkit.Oracle(t)
	for _, rounds := range []int{1, 30, 36, 100, 300, 7000} {
		source := ring(2, rounds)
		uncompressed, _ := encode(t, source, "otf", nil, convert.Options{})
		path, _ := encode(t, source, "otf", compress, convert.Options{})
		middle := source.Events[len(source.Events)*3/4].Time
		for _, args := range [][]string{nil, {"--time", fmt.Sprint(middle), fmt.Sprint(middle + 100_000)}} {
			want := otfprint(t, uncompressed, args...)
			expectText(t, want, "Leave")
			if otfprint(t, path, args...) != want {
				t.Errorf("%d rounds, %v: the compressed trace prints differently", rounds, args)
			}
		}
	}
}

func TestTheLibraryReadsEveryKindOfPair(t *testing.T) {
	f := oneStream(`DK1YbNM"empty"T"" | DK2Y0NM"char"T"" | DF1G0NM"f"`, "K1YbV | K2Y0V7 | E1 | L")
	for _, flags := range []map[string]string{nil, long} {
		expectText(t, otfprint(t, copied(t, f.write(t), flags)), "Enter: function 1", "Leave: function 0")
	}
}

func TestCutsAreValid(t *testing.T) {
	testkit.Oracle(t)
	source := open(t, testkit.Corpus(t, "otf/vt514-*/*.otf")[0])
	table := new(convert.Table)
	table.On[model.DefLocation] = func(r *convert.Record) error {
		if r.Def.Identity().ID == 2 {
			r.Drop()
		}
		return nil
	}
	path, _ := encode(t, source, "otf", nil, convert.Options{Tables: []*convert.Table{table}})
	expectToolsAccept(t, path)
	if mention := regexp.MustCompile(`(process|sender|receiver) 2\b`).FindString(otfprint(t, path)); mention != "" {
		t.Errorf("the cut still has %s", mention)
	}
	_, ledger, err := read(t, path, formats.OpenOptions{})
	testkit.NoError(t, err)
	expectEqual(t, ledger.Notes(), []model.Note{})
}
