package otf_test

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/otf"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func TestTheThreeFormsDumpAlike(t *testing.T) {
	short := dumped(t, everyRecord(t, "short"))
	for _, form := range []string{"long", "z"} {
		expectEqual(t, dumped(t, everyRecord(t, form))[1:], short[1:]) // the first line has the unique id
	}
	expectText(t, strings.Join(short, "\n"),
		`"int8"=-8 "uint8"=200 "int16"=-1600`, `"float"=1.5 "double"=-2.25`,
		`110 "rank 0"<1> Send peer="rank 1"<2> rank=1 comm="MPI_COMM_WORLD"<0> tag=42 bytes=1024 attributes={"source location"="src/main.c:255"<82>}`,
		`250 "rank 0"<1> Leave region="MPI_Bcast"<36>`, `5 "thread 1:1"<65538> ThreadBegin`,
		`root="rank 2"<27> rank=0 sent=4294967298 received=0 request=8`,
		`severity=high`, `recorder="unsorted pair"`)
}

func TestCountsAreThoseOfTheReferenceTool(t *testing.T) {
	for _, shallow := range []bool{false, true} {
		trace, _, err := read(t, everyRecord(t, "z"), formats.OpenOptions{Shallow: shallow})
		testkit.NoError(t, err)
		counts := map[string]int{}
		for _, e := range trace.Events {
			if e.Kind.IsDerived() {
				counts[e.Kind.String()]++
			} else {
				counts["events"]++
			}
		}
		expectEqual(t, counts, map[string]int{"events": 95, "Snapshot": 13, "Summary": 9})
	}
}

// CRLF also takes every line past the fast paths, which must agree with the grammar.
func TestFilesAsEditorsSaveThem(t *testing.T) {
	want := dumped(t, everyRecord(t, "short"))
	for name, edit := range map[string]func(string) string{
		"CRLF":        func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":         func(text string) string { return "\ufeff" + text },
		"blank lines": func(text string) string { return "\n" + strings.ReplaceAll(text, "\n", " \n\n\t") },
	} {
		t.Run(name, func(t *testing.T) {
			f := filesOf(t, everyRecord(t, "short"))
			for name, text := range f {
				f[name] = edit(text)
			}
			expectEqual(t, dumped(t, f.write(t)), want)
		})
	}
	f := filesOf(t, everyRecord(t, "short"))
	f["OTF"], f["1a.def"] = strings.TrimSpace(f["otf"]), strings.TrimSpace(f["1a.def"])
	delete(f, "otf")
	expectEqual(t, dumped(t, strings.TrimSuffix(f.write(t), "otf")+"OTF"), want)
}

func TestOlderSpellings(t *testing.T) {
	old := oneStream(
		`DEFVERSION 1.3.7 | DP2N"two"P1 | DEFPG9M1,N"g" | DFUNCTIONGROUP 1 N"fg" | DSF1N"f.c" | DS1F1L7 | DF1G1N"f"S1 | `+
			`DCO1N"c"T2 | DCG1N"a" | DCG2N"b" | DCNT1G1N"n"P5G2U"u" | DFL1NM"x"G0`,
		`E1S1 | S2L1T2C9S1 | COP1C9RT1S2R3D4S1 | FB5X1 | FE1H5OP3B6 | TSEND 2 OTIME 1 G 9 TAG 2 | L1S1`)
	old["1.stats"] = lines("0 | *1 | SF1C1E2I3 | SUMM2C9A7NS1NR2S3R4")
	got := filesOf(t, copied(t, old.write(t), nil))
	expectEqual(t, got["1.events"], lines("0 | *1 | E1X1 | S2L1T2C9X1 | COP1C9RT1S2R3D4X1 | FA5X1 | FF1MI5H0OP3B6 | TS2O1G9T2 | L1X1 | 0 | *1"))
	expectEqual(t, got["1.stats"], lines("0 | *1 | SF1N1E2I3 | SM2C9T7NS1NR2S3R4 | 0 | *1"))
	expectText(t, got["0.def"], `DV1.3.7 DTR3e8`, `DP2NM"two"PT1`, `DPG9M1,NM"g"`, `DS1F1LN7`, `DF1G1NM"f"X1`, `DCO1NM"c"Y2`, `DCNT1G2NM"n"P5U"u"`)
}

func TestTokenZeroCanBeReal(t *testing.T) {
	path := files{
		"otf":      "1:0,1\n",
		"0.def":    lines("DTR1 | DP0NM\"zero\" | DP1NM\"\xf7\xd9\" | " + `DF0G0NM"idle" | DF1G0NM"work" | DCO1NM"MPI_Bcast"Y2 | DCO2NM"MPI_Barrier"Y1`),
		"1.events": lines("1 | *0 | E0 | E1 | L | L | *1 | L | S0L1T1C0 | COP1C0RT0S1R1D0 | COP2C0RT0S0R0D0"),
	}.write(t)
	for _, path := range []string{path, copied(t, path, nil)} {
		expectText(t, strings.Join(dumped(t, path), "\n"),
			`1 "zero"<0> Leave region="work"<1> 1 "zero"<0> Leave region="idle"<0> 1 "\xf7\xd9"<1> Leave region="idle"<0>`,
			`Send peer="zero"<0>`, `name="MPI_Bcast"<1> comm=none root="zero"<0>`, `name="MPI_Barrier"<2> comm=none root=none`)
	}
}

func TestAStreamPrefersItsOwnDefinitions(t *testing.T) {
	events := func(process string) string { return lines("1 | *" + process + " | E1 | E2 | E3") }
	path := files{
		"otf": "1:1\n2:2\n", "0.def": lines(`DTR1 | DP1NM"a" | DP2NM"b" | DF1G0NM"global" | DF3G0NM"same"`),
		"1.def": lines(`DF1G0NM"local" | DF2G0NM"borrowed" | DF3G0NM"same"`), "1.events": events("1"), "2.events": events("2"),
	}.write(t)
	for _, path := range []string{path, copied(t, path, nil)} {
		trace, _, err := read(t, path, formats.OpenOptions{})
		testkit.NoError(t, err)
		var names []string
		for _, e := range trace.Events {
			names = append(names, trace.Defs.Text(trace.Defs.Regions.At(e.Call().Region).Name))
		}
		expectEqual(t, names, []string{"local", "borrowed", "same", "global", "borrowed", "same"})
		expectEqual(t, trace.Defs.Regions.Len(), 4)
	}
}

func TestFaultyDefinitionsAreReported(t *testing.T) {
	path := files{
		"otf": "1:1\nnonsense\n", "7.events": "0\n*7\n",
		"0.def":    lines(`DP1NM"a"PT2 | DP2NM"b"PT1 | DP1NM"again" | DF1G9NM"f"X9 | DF1G0NM"g"`),
		"1.events": lines("1 | *1 | E5 | K6Y6V1 | K6Y6V2 | CNT7V1 | S8L1T1C9 | COPE1 extra"),
	}.write(t)
	trace, ledger, err := read(t, path, formats.OpenOptions{})
	testkit.NoError(t, err)
	expectEqual(t, len(trace.Events), 4)
	expectEqual(t, trace.Defs.Clock.Resolution, 1_000_000)
	expectNote(t, ledger, model.Warning, fault.Undefined.Reason, 7)
	expectNote(t, ledger, model.Warning, fault.Duplicate.Reason, 2)
	expectNote(t, ledger, model.Warning, fault.NoClock.Reason, 1)
	expectNote(t, ledger, model.Warning, "master file", 2)
	expectNote(t, ledger, model.Dropped, "already defined", 1)
	expectNote(t, ledger, model.FieldLost, "ignored", 2)
	expectText(t, filesOf(t, converted(t, path, "otf"))["0.def"], `DP8NM"process 8"`, `NM"process group 9"`)
}

func TestProcessesOutsideTheirStream(t *testing.T) {
	path := files{
		"otf": "1:1,3\n2:2\n", "0.def": lines(`DTR1 | DP1NM"a" | DP2NM"b" | DP3NM"c"`),
		"1.events": lines("1 | *1 | PB | *9 | PB"), "2.events": lines("2 | *2 | PB | *3 | PB | *1 | PE"),
	}.write(t)
	expectText(t, strings.Join(dumped(t, path), "\n"), `1 "process 9"<9> ProgramBegin`, `2 "c"<3> ProgramBegin`, `2 "a (stream 2)"`)
	expectEqual(t, filesOf(t, copied(t, path, nil))["otf"], "1:1,9\n2:2,3,4\n")
	trace, _, err := read(t, path, formats.OpenOptions{Shallow: true})
	testkit.NoError(t, err)
	expectEqual(t, len(trace.Events), 5)
}

func TestUnknownRecordsAreCarriedAndCounted(t *testing.T) {
	f := oneStream(`DK1Y6NM"k"T"" | DZZ1"new"`, `K1Y6V2 | ZAP 1 2 | N`)
	f["0.marker"], f["1.stats"] = "MX1\n", lines("0 | *1 | SZ9")
	_, ledger, err := read(t, f.write(t), formats.OpenOptions{})
	testkit.NoError(t, err)
	expectNote(t, ledger, model.Warning, "not known", 4)
	got := filesOf(t, copied(t, f.write(t), nil))
	expectText(t, got["0.def"]+got["0.marker"]+got["1.events"]+got["1.stats"], `DZZ1"new" MX1 0 *1 K1Y6V2 ZAP 1 2 N`, "SZ9")
}

func TestVampirTraceConventions(t *testing.T) {
	f := files{"otf": "2:2\n", "2.events": lines("1 | *2 | S1L1T1C66"), "0.def": lines(
		`DCR"VampirTrace 5.14" | DTR1 | DP100001NM"CUDA[0:2] 0:1"PT1 | DP2NM"Process 1" | DP1NM"Process 0" | DPG64M1,2,NM"All" | ` +
			`DPG65M1,100001,NM"host7" | DPG66M1,2,NM"MPI Communicator 0" | DPG67M1,100001,NM"GPU_COMM_GLOBAL" | DA1M7, | DPGA67V1 | ` +
			`DCMT" Start: Wed Jan 21 23:23:41 2015 (1421879021906424)"`)}
	defs := open(t, f.write(t)).Definitions()
	expectEqual(t, defs.Clock.Wall.UnixMicro(), 1421879021906424)
	var comms []string
	for _, comm := range defs.Comms.All() {
		group := defs.Groups.At(comm.Group)
		comms = append(comms, fmt.Sprint(defs.Text(comm.Name), " ", group.Paradigm, " ", defs.Locations.At(group.Locations[1]).ID))
	}
	expectEqual(t, comms, []string{"MPI_COMM_WORLD MPI 2", "MPI Communicator 0 MPI 2", "GPU_COMM_GLOBAL CUDA 1048577"})
	device := defs.Locations.At(defs.Locations.Find(0x100001))
	expectEqual(t, device.Type, model.LocationAccelerator)
	process := defs.Processes.At(device.Process)
	expectEqual(t, defs.Text(process.Name)+" on "+defs.Text(defs.Nodes.At(process.Node).Name), "Process 0 on host7")
}

func TestWhatIsNotAUsableTraceIsNamed(t *testing.T) {
	for want, f := range map[string]files{
		"OpenType font":   {"otf": "OTTO\x00\x0a\x00\x80"},
		"IOFSL":           {"otf": "i4:0:0\n1:1\n"},
		"lists no stream": {"otf": "hello\n"},
		"not yet unified": {"otf": "1:1\n", "1.def": lines(`DCMT"__STARTTIME__1"`)},
		"run vtunify":     {"otf": "1:1\n", "uctl": "", "1.events": "0\n*1\n"},
	} {
		if _, _, err := read(t, f.write(t), formats.OpenOptions{Salvage: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, _, err := read(t, filepath.Dir(files{"uctl": "*:1"}.write(t)), formats.OpenOptions{}); err == nil || !strings.Contains(err.Error(), "vtunify") {
		t.Errorf("a folder that vtunify has not seen: %v", err)
	}
	found, err := formats.Find(filepath.Dir(files{"otf": "OTTO", "txt": "12:30\n", "thumb": "0:400,3\n"}.write(t)))
	if len(found) > 0 || err != nil {
		t.Errorf("found %v, %v", found, err)
	}
}

func TestFilesAreOnlyThoseOfTheTrace(t *testing.T) {
	path := files{"otf": "", "0.def.z": "", "1a.events": "", "thumb": "", "1.otf": "", "1.0.def": "", "1A.events": "", "txt": ""}.write(t)
	var names []string
	for _, file := range otf.Format.Files(path) {
		names = append(names, strings.ToLower(filepath.Base(file)))
	}
	expectEqual(t, names, []string{"t.0.def.z", "t.1a.events", "t.otf", "t.thumb"})
}

func TestDamageIsLocatedAndSalvaged(t *testing.T) {
	for damaged, want := range map[string]string{
		"S1L1\n":                         "line 4: Send record lacks its tag",
		"E123456789\n":                   "line 4: Enter record: function: number is too large",
		"11111111111111111\n":            "line 4: number is too large",
		"E1Q\n":                          `line 4: Enter record has unexpected text "Q"`,
		"12 monkeys\n":                   "line 4: unexpected text",
		"#\"open\n":                      "line 4: Comment record: text: string has no closing quote",
		"K1YcV1\n":                       "line 4: key-value pair of unknown type c",
		"K1YbV123\n":                     "line 4: byte array has an odd number of digits",
		"\x00\x00\x00\n":                 "line 4: binary data",
		"#\"cut\x00\x00 off\"\nE1\n":     "line 4: binary data",
		strings.Repeat("K1Y6V1\n", 1025): "line 1028: record has more than the limit",
	} {
		f := oneStream(`DF1G0NM"f"`, "E1")
		f["1.events"] += damaged + lines("5 | *1 | L | PE")
		expectSalvage(t, f, "t.1.events: "+want, 3)
	}
	for tail, want := range map[string]string{
		"E":                         "line 4: file is cut short",
		"K1Y6V1\n":                  "line 5: file ends with key-value pairs",
		strings.Repeat("Z", 17<<20): "line 4: line is longer than the limit",
	} {
		f := oneStream(`DF1G0NM"f"`, "E1")
		f["1.events"] += tail
		expectSalvage(t, f, want, 2) // the open call is closed
	}
	for want, changes := range map[string]files{
		"t.2.events: file does not exist":        {"otf": "1:1\n2:2\n"},
		"t.2.events: file is empty":              {"otf": "1:1\n2:2\n", "2.events": ""},
		"t.2.events: line 1: Enter record comes": {"otf": "1:1\n2:2\n", "2.events": "E1\n"},
		"t.0.def: line 1: DefFunction record":    {"0.def": "DF1\nDTR1\n"},
		"t.0.def: line 1: binary data":           {"0.def": "DF1G0NM\"a\x00b\"\nDTR1\n"},
		"t.otf: line 2: binary data":             {"otf": "1:1\n2\x00\x00\n"},
		"t.0.marker.z: line 1: compressed data":  {"0.marker.z": "not zlib"},
	} {
		f := oneStream("", "PB")
		maps.Copy(f, changes)
		expectSalvage(t, f, want, 1)
	}
}

func expectSalvage(t *testing.T, f files, message string, events int) {
	t.Helper()
	path := f.write(t)
	_, _, err := read(t, path, formats.OpenOptions{})
	if _, isDamage := errors.AsType[*model.DamageError](err); !isDamage || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v, want damage with %q", err, message)
	}
	trace, ledger, err := read(t, path, formats.OpenOptions{Salvage: true})
	expectNote(t, ledger, model.Missing, message, 1)
	if err != nil || len(trace.Events) != events {
		t.Errorf("%s: salvaged %d events, %v; want %d", message, len(trace.Events), err, events)
	}
}

func zipped(t *testing.T, text string, finish func(*zlib.Writer) error) string {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, err := w.Write([]byte(text))
	testkit.NoError(t, errors.Join(err, finish(w)))
	return out.String()
}

func TestCompressedFilesEndInThreeWays(t *testing.T) {
	f := oneStream(`DF1G0NM"f"`, strings.Repeat("E1 | L | ", 50)+"PE")
	want, events := dumped(t, f.write(t)), f["1.events"]
	flushed := zipped(t, events, (*zlib.Writer).Flush)
	f["otf.z"] = zipped(t, f["otf"], (*zlib.Writer).Flush)
	delete(f, "otf")
	delete(f, "1.events")
	for _, z := range []string{flushed, flushed[:len(flushed)-4], zipped(t, events, (*zlib.Writer).Close)} {
		f["1.events.z"] = z
		expectEqual(t, dumped(t, f.write(t)+".z"), want)
	}
}

// Only a cut at a flush marker can go unnoticed, since that is how every file ends.
func TestACompressedFileThatIsCutShortIsNoticed(t *testing.T) {
	f := filesOf(t, everyRecord(t, "z"))
	path, whole := f.write(t), f["2.events.z"]
	for length := 1; length < len(whole); length++ {
		if slices.ContainsFunc([]string{whole[:length], whole[:min(length+4, len(whole))]}, func(s string) bool { return strings.HasSuffix(s, "\x00\x00\xff\xff") }) {
			continue
		}
		testkit.NoError(t, os.WriteFile(strings.TrimSuffix(path, "otf")+"2.events.z", []byte(whole[:length]), 0o666))
		if _, _, err := read(t, path, formats.OpenOptions{}); err == nil {
			t.Errorf("no error for %d bytes of %d", length, len(whole))
		}
	}
}

func TestDefinitionsCannotInflateWithoutBound(t *testing.T) {
	f := oneStream("", "PB")
	f["1.def.z"] = zipped(t, strings.Repeat(strings.Repeat(" ", 1<<16)+"\n", 320), (*zlib.Writer).Close)
	if _, _, err := read(t, f.write(t), formats.OpenOptions{}); err == nil || !strings.Contains(err.Error(), "inflates to more") {
		t.Errorf("got %v", err)
	}
}
