package vtf3_test

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func isRefused(t *testing.T, format model.Format, source model.Source, want string, tables ...*convert.Table) {
	t.Helper()
	sink := testkit.Must(format.Create(model.Output{Stream: io.Discard}))
	_, err := convert.Copy(t.Context(), sink, source, convert.Options{Tables: tables})
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestDuplicatesOfACommunicatorAreReadBack(t *testing.T) {
	trace := testkit.NewTrace(1024)
	for range 20000 {
		trace.Defs.Comms.Add(*trace.Defs.Comms.At(1))
	}
	for _, format := range encodings {
		file, _ := encode(t, format, trace)
		defs := open(t, file).Definitions()
		same(t, "members of the last", len(defs.Groups.At(defs.Comms.At(20001).Group).Locations), 1024)
	}
}

func TestTooManyMembersAreRefused(t *testing.T) {
	trace := testkit.NewTrace(6200)
	all := trace.Defs.Groups.At(1).Locations
	for first := range all {
		trace.Defs.Comms.Add(model.Comm{Group: trace.Defs.Groups.Add(model.Group{Type: model.GroupRanks, Locations: all[first:]})})
	}
	isRefused(t, vtf3.Binary, trace, "members allowed in a file of this size")
}

func TestCallsPastTheDepthLimitAreRefused(t *testing.T) {
	trace := testkit.NewTrace(1)
	trace.Call(model.Enter, 1, 0, "f")
	trace.Events = slices.Repeat(trace.Events, relate.MaxDepth+1)
	isRefused(t, vtf3.Binary, trace, "deeper than the limit")
	trace.Defs.Header.Format = vtf3.Binary.Name // the calls of a copy reach the encoder unchecked
	isRefused(t, vtf3.Binary, trace, "deeper than the limit")
}

func TestOtherLimitsOfTheDecoderAreRefused(t *testing.T) {
	trace := testkit.NewTrace(3)
	for _, process := range trace.Defs.Processes.All() {
		process.Node = trace.Defs.Nodes.Add(model.Node{Name: trace.Defs.Intern(strings.Repeat("n", 6<<20))})
	}
	isRefused(t, vtf3.ASCII, trace, "over the limit of 16 MiB")

	trace = testkit.NewTrace(1)
	trace.Defs.Clock.Resolution = 2e18
	isRefused(t, vtf3.ASCII, trace, "clock period")

	padding := strings.Repeat("\n", 16<<10)
	isRefused(t, vtf3.ASCII, open(t, "NCPUS 132000\n"+padding), "132000 CPUs or threads are over the limit")

	onlyUnread := new(convert.Table)
	onlyUnread.On[model.Enter] = func(r *convert.Record) error {
		r.Drop()
		return nil
	}
	isRefused(t, vtf3.ASCII, open(t, "NCPUS 1\n1 EXCH 1 1 1 A 1\n2 STRANGE 1\n"), "no call can be read", onlyUnread)
}

func TestCPUsAbove65535AreWarnedOf(t *testing.T) {
	for file, want := range map[string]int64{"NCPUS 65536\n": 0, "NCPUS 65538\n": 2} {
		_, ledger := encode(t, vtf3.Binary, open(t, file))
		same(t, file, testkit.Noted(ledger, "high-cpu"), want)
	}
}

func TestNULIsDamage(t *testing.T) {
	const event = "1 EXCHANGE ON CPUID 1 DOWNTO \"A\" 1 CLUSTER 0\n"
	whole := "NCPUS 1\n" + strings.Repeat(event, 200)
	for start := len("NCPUS 1\n"); start < len("NCPUS 1\n"+event); start++ {
		file := whole[:start] + strings.Repeat("\x00", 4096) + whole[start+4096:]
		_ = failsWith(t, file, false, "t: line 2: binary data")
		same(t, "salvaged events", len(story(t, testkit.Must(tryOpen(t, file, true)))), strings.Count(file[start+4096:], "\n")-1)
	}
	copied, ledger := encode(t, vtf3.ASCII, open(t, magic+frame(40, 1, 1)+frame(0, 1.0, "a\x00b")))
	same(t, "a NUL from binary", story(t, open(t, copied)), []string{"1 0 Comment a b"})
	same(t, "its note", testkit.Noted(ledger, "line-break-replaced"), 1)
}

func TestNULsThatTheFirstReleaseCopiedAreNoDamage(t *testing.T) {
	file := "NCPUS 1\nCLKPERIOD 1e-09\nSYMBOL \"A\" 1 \"a\x00b\"\n1 EXCH 1 1 1 A 1\n2 C x\x00y\n"
	copied, _ := encode(t, vtf3.ASCII, open(t, file))
	for _, want := range []string{`"a b"`, "C x y"} {
		if !strings.Contains(copied, want) {
			t.Errorf("%s is missing from\n%s", want, copied)
		}
	}
}
