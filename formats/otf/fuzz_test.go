package otf_test

import (
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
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

// FuzzConvert salvages a trace of two streams. Whatever is written from it must read back whole.
func FuzzConvert(f *testing.F) {
	for _, form := range []string{"short", "long"} {
		seed := filesOf(f, everyRecord(f, form))
		f.Add("1:1,65\n2:2,10002\n", seed["0.def"], seed["0.marker"], seed["1.events"], seed["1a.def"], seed["1.snaps"], seed["1.stats"], "")
	}
	zipped := filesOf(f, everyRecord(f, "z"))["2.events.z"]
	f.Add("1:0\n2:2\n", "DP1PT2\nDP2PT1\nDPG1M1,2,NM\"g\"\n", "", "0\n*0\nE0\nL\nS1L1T1C1\n", "DPG1M2,NM\"\"\n", "", "", zipped)
	f.Fuzz(func(t *testing.T, master, defs, markers, events, localDefs, snaps, stats, zipped string) {
		path := files{
			"otf": master, "0.def": defs, "0.marker": markers, "1.events": events,
			"1.def": localDefs, "1.snaps": snaps, "1.stats": stats, "2.events.z": zipped,
		}.write(t)
		if _, _, err := read(t, path, formats.OpenOptions{Salvage: true, Shallow: true}); err != nil {
			return
		}
		source, err := formats.Open(t.Context(), formats.OpenOptions{Salvage: true}, path)
		must(t, err)
		defer source.Close()
		for _, ending := range []string{"otf", "otf2"} {
			path, ledger := encode(t, source, ending, nil, convert.Options{Salvage: true, Jobs: 1})
			_, again, err := read(t, path, formats.OpenOptions{})
			must(t, err)
			written := countEvents(ledger, func(b model.Balance) int64 { return b.Written + b.Added })
			if got := countEvents(again, func(b model.Balance) int64 { return b.Read }); ending == "otf" && got != written {
				t.Errorf("%d events were written and %d read back", written, got)
			}
		}
	})
}
