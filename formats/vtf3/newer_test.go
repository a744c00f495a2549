package vtf3_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

func TestNewerLines(t *testing.T) {
	source := open(t, fixture(t, "newer.vtf"))
	same(t, "story", story(t, source), lines(`
10 1 Enter main
11 2 Enter main
20 1 Enter MPI_Send
21 1 Send peer 2 rank 1 in communicator 1 tag 7, 64 bytes
22 0 Unrecognised ONETOONE "ONETOONE CPU 1 TO 2 DELTA 4 COM 1 LEN 64 TAG 7"
30 1 Leave MPI_Send
40 3 MetricSample 18446744073709551615
80 2 Leave main
90 1 Leave main`))
	defs := source.Definitions()
	same(t, "activities", naming.Categories(defs)[1:], []string{"MPI", "Application"})
	same(t, "the thread's process", defs.Locations.At(3).Process, defs.Locations.At(2).Process)
	same(t, "nested group", defs.Groups.At(model.Ref[model.Group](defs.Groups.Len())).Locations, []model.Ref[model.Location]{1, 2})

	copied, ledger := encode(t, vtf3.ASCII, source)
	hasNote(t, ledger, model.FieldLost, "1× a line has further fields")
	hasNote(t, ledger, model.Dropped, "MetricSample 1×")
	for word, isWritten := range map[string]bool{
		"\nDURATION 0 90\n": true, "\n22 ONETOONE CPU 1 TO 2": true, "DEFACT": false, "DEFSTATE": false, "UPFROM": false, "SAVTF": false,
	} {
		same(t, word+" is written", strings.Contains(copied, word), isWritten)
	}
	_, ledger = encode(t, vtf3.Binary, source)
	hasNote(t, ledger, model.Dropped, "Unrecognised 1×")
	hasNote(t, ledger, model.Dropped, "DefNative 1×")
}

var newerHead = magic + frame(60, 1e-6) + frame(40, 1, 2) + frame(41, 2, 1, 2) +
	frame(12, 0, "MPI") + frame(22, 0, 7, "MPI_Init", 0) + frame(22, 0, 8, "MPI_Wait", 0)

func TestNewerBinaryRecords(t *testing.T) {
	const thread, noJob = 1<<16 | 1, -9999999
	source := open(t, newerHead+frame(166, 1.0, 7, 0, 0)+frame(166, 2.0, 8, thread, 0)+frame(165, 3.0, 0, 1, 8, noJob, 0)+
		frame(167, 4.0, 7, 0, 0)+frame(168, 5.0, 7, 0, 0)+frame(165, 6.0, thread, 3, 8, noJob, 0))
	same(t, "story", story(t, source), lines(`
1 1 Enter MPI_Init
2 3 Enter MPI_Wait
3 1 Enter MPI_Wait
4 1 Leave MPI_Wait
5 1 Leave MPI_Init
6 3 Leave MPI_Wait`))
	copied, ledger := encode(t, vtf3.Binary, source)
	same(t, "warnings", notes(ledger, model.Warning), []string{"1× libvtf3's newer binary records are read with an inferred layout, which this file fits"})
	same(t, "notes on the copy, which has no newer records", open(t, copied).Findings().Notes(), nil)
}

func TestInferredLayoutMustFit(t *testing.T) {
	enter := frame(166, 1.0, 7, 0, 0)
	for records, want := range map[string]string{
		frame(166, 1.0, 7, 0, 0, 0):      "a DOWNTO record has 4 bytes more",
		frame(166, 1.0, 7, 0):            "16 bytes are too few for a DOWNTO record",
		frame(12, 1, "name", byte(0)):    "a DEFACT record has 1 bytes more",
		frame(166, 1.0, 9, 0, 0):         "state 9 is not defined",
		frame(166, 1.0, 7, 2, 0):         "CPU 2 does not exist",
		frame(166, 1.0, 7, 1<<16, 0):     "CPU 65536 does not exist",
		enter + frame(168, 2.0, 8, 0, 0): "UPFROM names state 8, which is not the open one",
		frame(168, 2.0, 7, 0, 0):         "UPFROM names state 7",
		frame(165, 1.0, 0, 9, 7, 0, 0):   "9 is not a kind of exchange",
	} {
		err := failsWith(t, newerHead+records, true, want)
		_, isDamage := errors.AsType[*model.DamageError](err)
		same(t, "suggests salvaging", isDamage, false)
	}
}

func TestUnknownBinaryRecordsSurviveACopy(t *testing.T) {
	sample := frame(174, 5.0, 0, 1)
	stranger := frame(999, byte(1))
	definition := frame(173, 71, "class")
	source := open(t, newerHead+definition+frame(166, 1.0, 7, 0, 0)+sample+stranger)
	same(t, "story", story(t, source)[2], `1 0 Unrecognised type 999 "\x01"`)
	same(t, "known by name", strings.Fields(story(t, source)[1])[3], "SAMP")
	copied, _ := encode(t, vtf3.Binary, source)
	same(t, "kept", strings.Contains(copied, definition) && strings.HasSuffix(copied, sample+stranger), true)
	_, ledger := encode(t, vtf3.ASCII, source)
	hasNote(t, ledger, model.Dropped, "Unrecognised 2×")
}

func TestUnreadableCallsFail(t *testing.T) {
	const head = "NCPUS 1\nDEFSTATE 1 ACT 0 \"main\"\n1 SENDMSG 1 FROM 1 TO 1 LEN 1\n"
	for file, want := range map[string]string{
		head + "2 DOWNTO 1 1\n":                      "line 4: the line is a call in a spelling that is not known",
		head + "2 EXCHEXT 1 1 1\n":                   "line 4: the line is a call in a spelling that is not known",
		head + "2 ENTER 1 1\n":                       "no call can be read: the events are in records such as ENTER",
		newerHead + frame(183, 1.0, 0, 1):            "such as PATTERN",
		magic + frame(40, 1, 1) + frame(999, 1.0, 0): "such as type 999",
		"C FAVTF\n1 2 3\n":                           "fast ASCII",
		"\ufeffC FAVTF\r\n":                          "fast ASCII",
	} {
		_ = failsWith(t, file, false, want)
	}
}
