package otf_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func countEvents(ledger *model.Ledger, count func(model.Balance) int64) (sum int64) {
	for _, b := range ledger.Balances() {
		if !b.Kind.IsDefinition() {
			sum += count(b)
		}
	}
	return sum
}

// expectSurvival salvages a trace into the format of an ending. What is written must read back whole.
func expectSurvival(t *testing.T, path, ending string) {
	source, err := formats.Open(t.Context(), formats.OpenOptions{Salvage: true, Jobs: 1}, path)
	if err != nil {
		return
	}
	defer source.Close()
	path, ledger := encode(t, source, ending, nil, convert.Options{Salvage: true, Jobs: 1})
	_, again, err := read(t, path, formats.OpenOptions{Jobs: 1})
	testkit.NoError(t, err)
	written := countEvents(ledger, func(b model.Balance) int64 { return b.Written + b.Added })
	if got := countEvents(again, func(b model.Balance) int64 { return b.Read }); ending == "otf" && got != written {
		t.Errorf("%d events were written and %d read back", written, got)
	}
}

func FuzzConvert(f *testing.F) {
	for _, form := range []string{"short", "long"} {
		seed := filesOf(f, everyRecord(f, form))
		f.Add("1:1,65\n2:2,10002\n", seed["0.def"], seed["0.marker"], seed["1.events"], seed["1a.def"], seed["1.snaps"], seed["1.stats"], "")
	}
	zipped := filesOf(f, everyRecord(f, "z"))["2.events.z"]
	f.Add("1:0\n2:2\n", "DP1PT2\nDP2PT1\nDPG1M1,2,NM\"g\"\n", "", "0\n*0\nE0\nL\nS1L1T1C1\n", "DPG1M2,NM\"\"\n", "", "", zipped)
	f.Fuzz(func(t *testing.T, master, defs, markers, events, localDefs, snaps, stats, zipped string) {
		trace := files{
			"otf": master, "0.def": defs, "0.marker": markers, "1.events": events,
			"1.def": localDefs, "1.snaps": snaps, "1.stats": stats, "2.events.z": zipped,
		}
		expectSurvival(t, trace.write(t), "otf")
	})
}

// tangle keeps the lines well-formed, but shuffles them and draws their numbers from so few
// that tokens clash, dangle and form cycles. A fuzzer seldom gets that far.
func tangle(f files, random *rand.Rand) files {
	numbers, tangled := regexp.MustCompile(`"[^"]*"|YbV\w*|[0-9a-f]+`), files{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		all := slices.Collect(strings.Lines(f[name]))
		if strings.HasSuffix(name, "def") {
			all = slices.Collect(strings.Lines(f["0.def"]))
			random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			all = all[:random.IntN(len(all))]
		}
		tangled[name] = numbers.ReplaceAllStringFunc(strings.Join(all, ""), func(text string) string {
			if text[0] == '"' || text[0] == 'Y' {
				return text
			}
			return fmt.Sprint(random.IntN(9))
		})
	}
	tangled["otf"] = fmt.Sprintf("1:1,%d\n2:2\n1a:%d\n", random.IntN(9), random.IntN(9))
	return tangled
}

func TestTangledTracesSurvive(t *testing.T) {
	seed := filesOf(t, everyRecord(t, "short"))
	for i := range uint64(30) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			path := tangle(seed, rand.New(rand.NewPCG(i, 0))).write(t)
			_, _, err := read(t, path, formats.OpenOptions{Salvage: true, Shallow: true})
			testkit.NoError(t, err)
			expectSurvival(t, path, "otf")
			expectSurvival(t, path, "otf2")
		})
	}
}

func TestTheReferenceToolsAcceptWhatIsSalvagedFromTangles(t *testing.T) {
	testkit.Oracle(t)
	seed := filesOf(t, everyRecord(t, "short"))
	for i := range uint64(10) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			source := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{Salvage: true}, tangle(seed, rand.New(rand.NewPCG(i, 1))).write(t)))
			defer source.Close()
			path, _ := encode(t, source, "otf", nil, convert.Options{Salvage: true})
			otfprint(t, path)
			archive, _ := encode(t, source, "otf2", nil, convert.Options{Salvage: true})
			testkit.Run(t, "otf2-print", "-Werror", archive)
		})
	}
}
