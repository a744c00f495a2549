package vtf3_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func TestDamageIsNamed(t *testing.T) {
	const head = "NCPUS 1\n"
	binaryHead := magic + frame(40, 1, 1)
	for file, want := range map[string]string{
		head + "1 SENDMSG 1 FROM 1 TO 1\n":                              "t: line 2: the line is not of the form: time SENDMSG [comm] tag FROM",
		head + "SENDMSG 1 FROM 1 TO 1 LEN 1\n":                          "line 2: the line is not of the form: time SENDMSG",
		head + "1 SENDMSG 1 FROM 1 TO 1 LEN 1 SRC 2\n":                  "line 2: the line is not of the form",
		head + "1 EXCH 99999999999 1 1 A 1\n":                           "line 2: the line is not of the form",
		head + "SYMBOL A 1 \"open\n":                                    "line 2: the line is not of the form: SYMBOL",
		head + "\n\nsome words\n":                                       "line 4: the line is not a VTF3 record",
		head + "1 EXCHANGE ON CPUID 1 DOWNTO \"A\" 1":                   "line 2: the file ends inside a record",
		head + "1 SENDM":                                                "line 2: the file ends inside a record",
		head + "1 EXCH 0 1 1 A 1\n":                                     "line 2: the CPU number is below",
		head + "CLKPERIOD 0\n":                                          "0 seconds is not a possible clock period",
		head + "1 EXCHANGE ON CPUID 1 DOWNTO A 1 CLUSTER 0 SRC 1:2 X\n": "line 2: the line is not of the form: time EXCHANGE",
		head + strings.Repeat("x", fileio.MaxLine+1):                    "line 2: line is longer than the limit",
		"NCPUS -1\n":                                    "-1 is not a count",
		binaryHead + frame(80, 1.0, 0):                  "t: offset 22: 12 bytes are too few for a SENDMSG record",
		binaryHead + frame(50, math.MaxInt32):           "too few for a DEFSYSCPUNAMES",
		binaryHead + frame(0, math.NaN(), ""):           "NaN is not a time",
		binaryHead + "\xff\xff\xff\xff\x00\x00":         "over the limit of 16 MiB",
		binaryHead + frame(240, 1.0, int16(3), 0, 0, 0): "3 is not a direction",
	} {
		if _, ok := errors.AsType[*model.DamageError](failsWith(t, file, false, want)); !ok {
			t.Errorf("the error with %q is not damage", want)
		}
	}
}

func TestWhatSalvageCannotHelp(t *testing.T) {
	for file, want := range map[string]string{
		"":                               "no VTF3 records",
		"some words\n":                   "nothing can be salvaged: t: line 1",
		"C a\rNCPUS 1\r":                 "the lines end in CR alone",
		"NCPUS 2000000000\n":             "over the limit of 131073 for a file of this size",
		"COMDEF 1 1 0:2000000000:1\n":    "members allowed in a file of this size",
		"-5 C\n18446744073709551615 C\n": "the times span more than 64 bits",
	} {
		if _, ok := errors.AsType[*model.DamageError](failsWith(t, file, true, want)); ok {
			t.Errorf("the error with %q suggests salvaging", want)
		}
	}
}

func TestNestingIsLimited(t *testing.T) {
	testkit.Oracle(t)
	const noJob = -9999999
	source := open(t, magic+strings.Repeat(frame(70, 1.0, 0, 0, -1, 1, 1, noJob, byte(1)), 1<<20+1))
	err := convert.Walk(t.Context(), source, func(*model.Event, *model.Batch) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "nest deeper than the limit") {
		t.Errorf("got %v", err)
	}
}

func TestTruncatedBinaryKeepsWhatCameBefore(t *testing.T) {
	whole := fixture(t, "every-record.bvt")
	all := lines(everyEvent)
	end := len(magic)
	for i, record := range frames(whole) {
		before := whole[:end]
		for _, cut := range []int{1, 6, len(record) - 1} {
			_ = failsWith(t, before+record[:cut], false, "the file ends inside a record")
			if i > 0 {
				source := testkit.Must(tryOpen(t, before+record[:cut], true))
				same(t, "salvaged", story(t, source), story(t, open(t, before)))
				hasNote(t, source.Findings(), model.Missing, "bytes cannot be read")
			}
		}
		end += len(record)
	}
	same(t, "all but the last", story(t, testkit.Must(tryOpen(t, whole[:end-1], true))), all[:len(all)-1])
}

func TestSalvageSkipsBadLinesAndClosesCalls(t *testing.T) {
	file := "NCPUS 1\nCLKPERIOD 1e+00\n1 EXCH 1 1 1 A 1\n" + strings.Repeat("\x00\x00\n", 25) + "2 EXCH 1 1 1 A 2\n3 EXCH 1 1"
	var out bytes.Buffer
	sink := testkit.Must(vtf3.ASCII.Create(model.Output{Stream: &out}))
	ledger := testkit.Must(convert.Copy(t.Context(), sink, testkit.Must(tryOpen(t, file, true)), convert.Options{Salvage: true}))
	same(t, "story", story(t, open(t, out.String())), []string{"1 1 Enter A 1", "2 1 Enter A 2", "2 1 Leave A 2", "2 1 Leave A 1"})
	hasNote(t, ledger, model.Missing, "t: line 4: binary data")
	hasNote(t, ledger, model.Missing, "t: 6 further damaged records")
}

// FuzzDecode checks that whatever can be read can be written in both encodings and read back,
// with the same events unless the ledger says otherwise.
func FuzzDecode(f *testing.F) {
	for _, name := range []string{"every-record.vtf", "every-record.bvt", "newer.vtf"} {
		f.Add(fixture(f, name), false)
	}
	f.Add(newerHead+frame(166, 1.5, 7, 0, 0)+frame(174, 5.0)+frame(168, 2.0, 7, 0, 0), false)
	f.Add("UNMERGED\n9 EXCH 1 1 1 A 1\n3 GLOBALOP 1 ON 1 1 0 0 6\n-2 C\n1 EXCH 2", true)
	f.Fuzz(func(t *testing.T, file string, salvage bool) {
		vtf3.ASCII.Probe(part(file))
		source, err := tryOpen(t, file, salvage)
		if err != nil || source.Definitions().Locations.Len() > 100 {
			return
		}
		want := outline(t, source)
		for _, format := range encodings {
			if copied, ledger := encode(t, format, source); !ledger.HasLoss() {
				same(t, format.Name, outline(t, open(t, copied)), want)
			} else if _, err := tryOpen(t, copied, false); err != nil && !strings.Contains(err.Error(), "no call can be read") {
				t.Error(err)
			}
		}
	})
}

// outline returns the times and kinds of a trace's events, which do not depend on its tokens.
func outline(t testing.TB, source model.Source) []string {
	events := story(t, source)
	for i, line := range events {
		words := strings.Fields(line)
		// A binary record that is not understood has no time of its own, and borrows its neighbour's.
		events[i] = words[2]
		if words[2] != model.Unrecognised.String() {
			events[i] += " " + words[0]
		}
	}
	slices.Sort(events)
	return events
}
