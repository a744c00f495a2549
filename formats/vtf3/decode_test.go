package vtf3_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

const everyEvent = `
0 0 Comment at time zero
4 1 Enter heat
4 3 Enter Idle
9 1 Enter MPI_Send @heat.c:30
10 1 Send peer 3 rank 2 in MPI_COMM_WORLD tag 11, 256 bytes
11 1 Send peer 5 rank 2 in communicator 3 tag 12, 8 bytes @halo.f90:44
12 1 Send peer 2 rank 1 in communicator 42 tag 4294967295, 2147483648 bytes
13 1 Leave MPI_Send
20 3 Enter MPI_Recv
21 3 Recv peer 1 rank 0 in MPI_COMM_WORLD tag 11, 256 bytes @halo.f90:50
22 5 Recv peer 1 rank 0 in communicator 3 tag 12, 8 bytes @halo.f90:45
23 3 Leave MPI_Recv
30 1 Collective reduce root 5 in communicator 3, 16/0 bytes, 6 ticks
31 2 Collective reduce root 0 in MPI_COMM_WORLD, 4/4 bytes, 1 ticks
40 1 IoOperationBegin field.dat mode 1, 4096 bytes
41 1 IoOperationBegin field.dat mode 0, 100 bytes
42 1 IoOperationComplete field.dat mode 0, 4096 bytes
43 1 IoOperationComplete field.dat mode 0, 60 bytes
44 2 IoOperationComplete log.txt mode 0, 7 bytes
45 4 NativeEvent SRCINFO_OBSOL "" @heat.c:99
50 4 Enter heat
51 4 Enter operator""_K(long double)
52 4 NativeEvent EXCHANGE_OBSOL ""
53 4 Enter Waiting
54 4 Leave Waiting
54 4 Leave operator""_K(long double)
55 4 Leave heat
60 5 Leave MPI_Reduce
70 0 Comment two  blanks and a "quote"
9876543210123 1 Leave heat`

func TestEveryRecordIsRead(t *testing.T) {
	for _, name := range []string{"every-record.vtf", "every-record.bvt"} {
		source := open(t, fixture(t, name))
		same(t, name, story(t, source), lines(everyEvent))
		defs := source.Definitions()
		same(t, "header", []string{defs.Header.Version, defs.Header.Creator}, []string{"3", "written by hand for tracecvt"})
		same(t, "clock", []int64{int64(defs.Clock.Resolution), defs.Clock.Wall.Unix()}, []int64{4e8, 1e9})
		same(t, "remarks", defs.Remarks.Len(), 2)
		same(t, "activities", naming.Categories(defs)[1:], []string{"Solver", "Solver", "MPI", "MPI", "MPI", "File I/O", "Idle", "Waiting"})
		var cpus []string
		for _, l := range defs.Locations.All() {
			cpus = append(cpus, defs.Text(l.Name)+" on "+defs.Text(defs.Nodes.At(defs.Processes.At(l.Process).Node).Name))
		}
		same(t, "CPUs", cpus, []string{
			"driver on left host", "Process 1 on left host", "Process 2 on left host", "Process 3 on right host", "last worker on right host",
		})
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	clean := fixture(t, "every-record.vtf")
	var tabbed strings.Builder
	for line := range strings.Lines(clean) {
		if !strings.Contains(line, `"`) && !slices.Contains(strings.Fields(line), "C") {
			line = strings.ReplaceAll(strings.ReplaceAll(line, " ", "\t "), "\n", " \t\n")
		}
		tabbed.WriteString(line)
	}
	for name, file := range map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":              "\ufeff" + clean,
		"header":           "C SAVTF\n" + clean,
		"BOM and header":   "\ufeffC SAVTF\r\n" + clean,
		"tabs":             tabbed.String(),
		"blank lines":      "\n \n" + strings.ReplaceAll(clean, "\n", "\n\n\t\r\n"),
		"indented":         strings.ReplaceAll(clean, "\n", "\n     "),
		"no final newline": strings.TrimSuffix(clean, "\n"),
	} {
		same(t, name+" is recognised", vtf3.ASCII.Probe(part(file)), true)
		copied, _ := encode(t, vtf3.ASCII, open(t, file))
		same(t, name, copied, clean)
	}
}

func TestProbe(t *testing.T) {
	for file, want := range map[string]string{
		magic:                                     "vtf3-binary",
		"C SAVTF\n":                               "vtf3",
		"C FAVTF\nanything":                       "vtf3",
		strings.Repeat("C\n", 9000) + "NCPUS 1":   "vtf3",
		"DURATION 0 9\nEVENTBITS 3\nNCPUS 2\n":    "vtf3",
		"VERSION 2\nCREATOR \"cut\n\x00\nNCPUS 1": "vtf3",
		"5 EXCH 1 1 1 MPI 3\n":                    "vtf3",
		"":                                        "",
		"Notes on the run\nNCPUS 2\n":             "",
		"C Fortran\n      PROGRAM X\n      END":   "",
		"VERSION 3\n":                             "",
		"%EventDef PajeDefineContainerType 0\n":   "",
		"time,location,kind\n1,2,Enter\n":         "",
		`{"traceEvents":[]}`:                      "",
		"1:1,2\n2:3\n":                            "",
		"1f4\n*1\nE1\n":                           "",
		"DTR3b9aca00\nDP1NM\"a\"\n":               "",
		"10 20 30\n":                              "",
	} {
		got := ""
		for _, format := range encodings {
			if format.Probe(part(file)) {
				got += format.Name
			}
		}
		same(t, fmt.Sprintf("%.40q", file), got, want)
	}
}

func TestShortExchangesAndLateDefinitions(t *testing.T) {
	same(t, "story", story(t, open(t, `
0 EXCH 1 1 1 APP 1
1 EXCH 1 1 1 MPI 1
2 EXCH 1 1 1 APP 1
3 EXCH 1 1 1 APP 7
SYMBOL APP 1 "main"
SYMBOL "MPI" 1 "MPI_Init()  "
NCPUS 1`)), []string{"0 1 Enter main", "1 1 Enter MPI_Init()  ", "2 1 Leave MPI_Init()  ", "3 1 Enter APP 7"})
}

func TestSpareBytesAndActivityZero(t *testing.T) {
	const noJob = -9999999
	events := frame(70, 1.0, 0, 0, -1, 0, 5, noJob, byte(1), int16(77)) + frame(80, 2.0, 0, 0, -32767, 1, 2, 77)
	head := magic + frame(40, 1, 1, byte(77))
	send := "2 1 Send peer 1 rank 0 in MPI_COMM_WORLD tag 1, 2 bytes"
	same(t, "undefined", story(t, open(t, head+events)), []string{"1 1 Enter undefined region", send})
	same(t, "defined", story(t, open(t, head+events+frame(10, 0, "MPI", 77))), []string{"1 1 Enter MPI 5", send})
}

func TestClocks(t *testing.T) {
	for _, c := range []struct {
		period, first, second string
		resolution            uint64
		times                 string
	}{
		{"0.1000E-06", "1", "18446744073709551615", 1e7, "1 18446744073709551615"},
		{"3e-07", "1", "2", 3333333, "1 2"},
		{"60", "1", "2", 1666667, "100000000 200000000"},
		{"1.0", "0.25", "1.5e1", 1e9, "250000000 15000000000"},
		{"1e-09", "-5", "7", 1e9, "0 12"},
	} {
		source := open(t, fmt.Sprintf("CLKPERIOD %s\n%s C\n%s C\n", c.period, c.first, c.second))
		trace, ledger := load(t, source)
		same(t, "resolution for "+c.period, trace.Defs.Clock.Resolution, c.resolution)
		same(t, "times for "+c.period, fmt.Sprint(trace.Events[0].Time, trace.Events[1].Time), c.times)
		noLoss(t, ledger)
	}
	copied, _ := encode(t, vtf3.ASCII, open(t, "NCPUS 1\nCLKPERIOD 3e-07\n"))
	same(t, "a copy keeps the period", copied, "NCPUS 1\nCLKPERIOD 3e-07\n")
}

func TestUntidyFilesWarn(t *testing.T) {
	const head = "NCPUS 2\nCLKPERIOD 1\n"
	for file, want := range map[string]string{
		"NCPUS 1": fault.NoClock.Reason,
		head + "SYMBOL A 1 \"a\"\nSYMBOL A 1 \"b\"": fault.Duplicate.Reason,
		head + "NCPUS 3":                                    fault.Duplicate.Reason,
		head + "1 EXCH 9 1 1 A 1":                           fault.Undefined.Reason,
		head + "1 SENDMSG 1 FROM 1 TO 9 LEN 1":              fault.Undefined.Reason,
		head + "1 GLOBALOP 1 ON 1 1 0 0 0":                  fault.Undefined.Reason,
		head + "1 FILEIOEND READ ON CPUID 1 4 0":            fault.Undefined.Reason,
		head + "1 SRC ON CPUID 1 FILE 4 1":                  fault.Undefined.Reason,
		head + "COMDEF 1 3 0:1:1":                           fault.WrongCount.Reason,
		head + "2 C\n1 C":                                   "not marked UNMERGED",
		"CLKPERIOD 1\n1 EXCH 3 1 1 A 1":                     "the number of CPUs is not declared",
		head + "1 EXCHANGE ON CPUID 1 UPTO A 1 CLUSTER 0\n": "not the caller",
	} {
		copied, ledger := encode(t, vtf3.ASCII, open(t, file))
		hasNote(t, ledger, model.Warning, want)
		same(t, "warnings for "+file, len(notes(ledger, model.Warning)), 1)
		same(t, "a copy of "+file, story(t, open(t, copied)), story(t, open(t, file)))
	}
	_, ledger := load(t, open(t, head+head+"1 SENDMSG 42 1 FROM 1 TO 2 LEN 1\n2 EXCH 1 1 1 IDLE -99"))
	same(t, "notes on what is normal", ledger.Notes(), nil)
}

func TestUnmergedFileIsSorted(t *testing.T) {
	same(t, "story", story(t, open(t, `UNMERGED
NCPUS 2
GLOBALOPTOKEN 1 "MPI_Barrier"
10 EXCHANGE ON CPUID 1 DOWNTO A 1 CLUSTER 0
15 C second
20 EXCHANGE ON CPUID 1 UPTO NOACT CLUSTER 0
10 GLOBALOP 1 ON 1 0 0 0 10
5 EXCHANGE ON CPUID 2 DOWNTO A 2 CLUSTER 0
6 C first
12 EXCHANGE ON CPUID 2 UPTO NOACT CLUSTER 0
`)), lines(`
5 2 Enter A 2
6 0 Comment first
10 1 Enter A 1
10 1 Collective barrier root 0 in MPI_COMM_WORLD, 0/0 bytes, 10 ticks
12 2 Leave A 2
15 0 Comment second
20 1 Leave A 1`))
}

func TestUnmergedFileOfSeveralChunks(t *testing.T) {
	const cpus, steps = 3, 25_000
	step := func(file *strings.Builder, cpu, i int) {
		time := i*10 + cpu*3
		fmt.Fprintf(file, "%d EXCHANGE ON CPUID %d DOWNTO \"A\" 1 CLUSTER 0\n", time, cpu+1)
		if i%100 == 0 {
			fmt.Fprintf(file, "%d C step %d\n", time+1, i)
		}
		fmt.Fprintf(file, "%d EXCHANGE ON CPUID %d UPTO \"NOACT\" CLUSTER 0\n", time+2, cpu+1)
	}
	var unmerged, merged strings.Builder
	for n := range cpus * steps {
		step(&unmerged, n/steps, n%steps)
		step(&merged, n%cpus, n/cpus)
	}
	const head = "NCPUS 3\nCLKPERIOD 1e-06\n"
	copied, ledger := encode(t, vtf3.ASCII, open(t, "UNMERGED\n"+head+unmerged.String()))
	same(t, "the copy is in time order", copied == head+merged.String(), true)
	same(t, "notes", ledger.Notes(), nil)
}
