package vtf3_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func openPath(t *testing.T, path string) model.Source {
	trace := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, path))
	t.Cleanup(func() { same(t, "Close", trace.Close(), nil) })
	return trace
}

// convertPath converts a trace to a scratch file of the given name, whose path it returns.
func convertPath(t *testing.T, path, name string) (string, *model.Ledger) {
	target := filepath.Join(t.TempDir(), name)
	out := testkit.Must(formats.Create(target, formats.CreateOptions{}))
	defer out.Close()
	ledger := testkit.Must(convert.Copy(t.Context(), out, openPath(t, path), convert.Options{}))
	if err := out.Commit(); err != nil {
		t.Fatal(err)
	}
	return target, ledger
}

// asSet sorts records, and leaves out repeated ones and the mark of an unmerged file.
func asSet(records []string) []string {
	records = slices.DeleteFunc(records, func(r string) bool { return r == frame(5) || r == "UNMERGED" })
	slices.Sort(records)
	return slices.Compact(records)
}

func TestVampirtracePairs(t *testing.T) {
	for _, name := range []string{"all-records", "flat-exchange", "unmerged"} {
		path := testkit.Corpus(t, "vtf3/legacy-writer/"+name+".pv")[0]
		text := contents(path)
		binary := contents(strings.TrimSuffix(path, "pv") + "bpv")
		same(t, name, story(t, open(t, text)), story(t, open(t, binary)))

		ourBinary, ledger := encode(t, vtf3.Binary, open(t, text))
		noLoss(t, ledger)
		same(t, name+": records", asSet(frames(ourBinary)), asSet(frames(binary)))
		if name == "all-records" { // the others have definitions among their events
			same(t, name+": bytes", ourBinary, binary)
		}

		ourText, ledger := encode(t, vtf3.ASCII, open(t, binary))
		noLoss(t, ledger)
		unpadded := func(file string) (records []string) {
			for line := range strings.Lines(file) {
				records = append(records, strings.Join(strings.Fields(line), " "))
			}
			return asSet(records)
		}
		same(t, name+": lines", unpadded(ourText), unpadded(text))
	}
}

func TestTauTracesConvert(t *testing.T) {
	testkit.Oracle(t)
	for pattern, want := range map[string][]int{
		"tau-wave2d/wave2d.pv.gz":         {13356, 13344, 4800, 4800},
		"tau-wave2d/wave2d-compact.pv.gz": {13356, 13344, 4800, 4800},
		"tau-allgather/allgather.pv":      {3909, 3762, 880, 880},
	} {
		path := testkit.Corpus(t, "vtf3/"+pattern)[0]
		count := func(printed string, words ...string) (counts []int) {
			for _, word := range words {
				counts = append(counts, strings.Count(printed, word))
			}
			return counts
		}
		otf2, _ := convertPath(t, path, "t.otf2")
		same(t, pattern+" as OTF2", count(testkit.Run(t, "otf2-print", otf2), "\nENTER ", "\nLEAVE ", "\nMPI_SEND ", "\nMPI_RECV "), want)
		// OTF gets a leave for each call that stays open.
		closed := []int{want[0], want[0], want[2], want[3]}
		otf, _ := convertPath(t, path, "t.otf")
		same(t, pattern+" as OTF", count(testkit.Run(t, "otfprint", otf), " Enter: ", " Leave: ", " SendMessage: ", " ReceiveMessage: "), closed)
		back, _ := convertPath(t, otf2, "t.otf")
		testkit.Run(t, "same-trace", back, otf)

		binary, ledger := convertPath(t, path, "t.bvt")
		noLoss(t, ledger)
		same(t, pattern+" in binary", story(t, openPath(t, binary)), story(t, openPath(t, path)))
	}
}

func TestCompactTauTraceHasTheSameCalls(t *testing.T) {
	paths := testkit.Corpus(t, "vtf3/tau-wave2d/*.gz")
	same(t, "story", story(t, openPath(t, paths[0])), story(t, openPath(t, paths[1])))
}

// largestRoundTrip is the size of a file up to which same-trace is quick.
const largestRoundTrip = 1 << 20

// beyondSameTrace has the traces that same-trace also finds changed by a direct conversion between OTF2 and OTF.
var beyondSameTrace = map[string]bool{
	"every-record": true, // its samples and the outer frames of its contexts become calls
	"process-zero": true, // it calls a function that it does not define, which the way back names
}

func TestCorpusSurvivesTheTrip(t *testing.T) {
	testkit.Oracle(t)
	for _, path := range append(testkit.Corpus(t, "otf2/*/*.otf2"), testkit.Corpus(t, "otf/*/*.otf")...) {
		name := filepath.Base(filepath.Dir(path))
		if strings.HasPrefix(name, "incomplete") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, ledger := convertPath(t, path, "t.vtf")
			file := contents(text)
			accountedFor(t, file, ledger)
			if len(file) > largestRoundTrip || beyondSameTrace[name] {
				return
			}
			if testkit.Noted(ledger, "call-cut") == 0 {
				sameProfile(t, text, path)
			}
			// The reference tools compare records, so they can judge only where none is mended or moved.
			if !slices.ContainsFunc(ledger.Notes(), changesRecords) {
				back, _ := convertPath(t, text, "t"+filepath.Ext(path))
				testkit.Run(t, "same-trace", path, back)
			}
			for _, other := range []string{"t.bvt", "t.vpt.gz"} {
				via, _ := convertPath(t, path, other)
				same(t, other, outline(t, openPath(t, via)), outline(t, openPath(t, text)))
			}
		})
	}
}

// sameProfile allows a nanosecond for each call, since times are rounded from another origin.
func sameProfile(t *testing.T, written, source string) {
	calls := testkit.Must(analysis.Stats(t.Context(), openPath(t, written), convert.Options{})).Calls
	isNear := cmp.Comparer(func(a, b uint64) bool { return max(a, b)-min(a, b) <= calls })
	if diff := cmp.Diff(exclusive(t, source), exclusive(t, written), isNear); diff != "" {
		t.Errorf("exclusive times (-source +VTF3):\n%.3000s", diff)
	}
}

func changesRecords(n model.Note) bool {
	return strings.HasPrefix(n.Code, "call-") || n.Code == "moved-to-rank"
}

// accountedFor checks that the file has each call, message and collective that the ledger does not call dropped.
func accountedFor(t *testing.T, file string, ledger *model.Ledger) {
	words := map[model.Kind]string{
		model.Enter: " DOWNTO ", model.ContextEnter: " DOWNTO ", model.Leave: " UPTO ", model.ContextLeave: " UPTO ",
		model.Send: " SENDMSG ", model.Isend: " SENDMSG ", model.Recv: " RECVMSG ", model.Irecv: " RECVMSG ",
		model.Collective: " GLOBALOP ", model.CollectiveEnd: " GLOBALOP ", model.CollectiveComplete: " GLOBALOP ",
	}
	want := map[string]int64{}
	for _, b := range ledger.Balances() {
		if word := words[b.Kind]; word != "" {
			want[word] += b.Read - b.Dropped + b.Added
		}
	}
	for word, count := range want {
		same(t, "lines with"+word, int64(strings.Count(file, word)), count)
	}
}
