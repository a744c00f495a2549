package tracecvt

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/formats/tracefiles"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// readBack are the endings of the formats that are both written and read, apart from EZTrace.
var readBack = []string{"t.otf2", "t.otf", "t.vtf", "t.bvt", "t.json", "t.prv"}

func mended(t *testing.T, input, name string, spec Cut) (string, *Report) {
	t.Helper()
	report, err := Convert(t.Context(), []string{input}, filepath.Join(t.TempDir(), name), Options{Cut: spec, Verify: true})
	if err != nil {
		t.Fatalf("%s with %+v: %v", input, spec, err)
	}
	return report.Output, report
}

func TestTheCasesOfWrongClocks(t *testing.T) {
	for _, test := range []struct {
		name  string
		spec  Cut
		lasts time.Duration
		code  string
	}{
		{"clock-epoch", Cut{AlignClocks: true}, 3 * time.Microsecond, "clock-aligned"},
		{"clock-epoch", Cut{AlignClocks: true, CorrectClocks: true, Repair: true}, 3 * time.Microsecond, "clock-aligned"},
		{"clock-epoch", Cut{AlignClocks: true, Time: "500ns..50%"}, time.Microsecond, "clock-aligned"},
		{"clock-epoch", Cut{AlignClocks: true, Resolution: "1e6", Time: "1ms.."}, 2 * time.Millisecond, "resolution-set"},
		{"clock-epoch", Cut{CorrectClocks: true}, 5*time.Second + 3*time.Microsecond, "clocks-apart"},
		{"wrong-resolution", Cut{Resolution: "1e9"}, 2 * time.Second, "resolution-set"},
		{"time-backwards", Cut{Repair: true}, 5 * time.Microsecond, "time-backwards"},
		{"wrapped-time-first", Cut{Repair: true}, 5 * time.Microsecond, "time-far"},
		{"wrapped-time-last", Cut{Repair: true, Time: "..100%"}, 5 * time.Microsecond, "time-far"},
	} {
		for _, name := range readBack {
			path, report := mended(t, filepath.Join("testdata", "cases", test.name), name, test.spec)
			profile := testkit.Must(analysis.Stats(t.Context(), open(t, path), convert.Options{}))
			isNoted := slices.ContainsFunc(report.Ledger.Notes, func(n model.Note) bool { return n.Code == test.code })
			if found := faults(t, path); time.Duration(profile.Duration) != test.lasts || len(found) > 0 || !isNoted {
				t.Errorf("%s with %+v, as %s: lasts %v, has %v, and the ledger says %+v", test.name, test.spec, name, time.Duration(profile.Duration), found, report.Ledger.Notes)
			}
		}
	}
}

func TestResolutionIsAWholeNumber(t *testing.T) {
	for text, want := range map[string]uint64{
		"1000": 1000, "2.4e9": 2.4e9, "18446744073709551615": math.MaxUint64,
		"0": 0, "-1": 0, "1.5": 0, "1e20": 0, "1e999999999": 0, "Inf": 0, "1GHz": 0,
	} {
		if got, err := parseResolution(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%s: %d, %v", text, got, err)
		}
	}
}

func expectRepaired(t *testing.T, what, path string) {
	t.Helper()
	report := testkit.Must(analysis.CheckFiles(t.Context(), formats.OpenOptions{}, convert.Options{}, path))
	for _, f := range report.Findings {
		if f.Severity == result.Error || f.Code == "time-far" {
			t.Errorf("%s, repaired as %s: %s: %s", what, filepath.Base(path), f.Code, f.Example)
		}
	}
}

func TestRepairOfRandomFaults(t *testing.T) {
	for seed := range uint64(8) {
		trace, random := testkit.Random(seed, testkit.RandomOptions{Steps: 200, Tangled: true}), rand.New(rand.NewPCG(seed, 7))
		undefined := trace.Defs.Regions.Add(model.Region{Def: model.Def{ID: 999, State: model.Undefined}})
		for range 40 {
			switch e := &trace.Events[random.IntN(len(trace.Events))]; {
			case random.IntN(2) == 0:
				e.Time ^= 1 << random.IntN(64)
			case e.Kind == model.Enter && random.IntN(2) == 0:
				e.Kind = model.Leave
			case e.Kind == model.Enter, e.Kind == model.Leave:
				e.Call().Region = undefined
			}
		}
		for _, name := range readBack {
			expectRepaired(t, "a random trace", write(t, trace, Cut{Repair: true, AlignClocks: seed%2 == 1}, name))
		}
	}
}

func TestRepairOfDamagedFiles(t *testing.T) {
	testkit.Oracle(t)
	for seed := range uint64(36) {
		random := rand.New(rand.NewPCG(seed, 8))
		input := write(t, testkit.Random(seed, testkit.RandomOptions{Steps: 300}), Cut{}, readBack[seed%6])
		file := slices.MaxFunc(tracefiles.Of(input), func(a, b string) int { return eventBytes(a) - eventBytes(b) })
		content := testkit.Must(os.ReadFile(file))
		for range 6 { // a digit stays a digit, or a text format would end at the first
			at := len(content)/2 + random.IntN(len(content)/2)
			content[at] ^= 1
		}
		if err := os.WriteFile(file, content, 0o666); err != nil {
			t.Fatal(err)
		}
		output, _ := mended(t, input, readBack[seed/6], Cut{Repair: true})
		expectRepaired(t, input, output)
	}
}

// eventBytes returns the size of a file, unless it has only definitions.
func eventBytes(path string) int {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() || strings.HasSuffix(path, ".def") || strings.HasSuffix(path, ".pcf") {
		return 0
	}
	return int(info.Size())
}
