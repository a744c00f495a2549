package tracecvt

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// figures are those of stats that have to add up, by name.
type figures map[string]int64

// add profiles a trace. Only pieces that keep the ranks have the sums of each.
func (s figures) add(t *testing.T, source model.Source, tables []*convert.Table, byRank bool) {
	t.Helper()
	p := testkit.Must(analysis.Stats(t.Context(), source, convert.Options{Tables: tables}))
	s["messages"] += int64(p.Messages)
	for _, r := range p.Regions {
		s["inclusive "+r.Name] += int64(r.Inclusive)
		s["exclusive "+r.Name] += int64(r.Exclusive)
	}
	for _, r := range p.Ranks {
		s["received"] += int64(r.Received)
		if byRank {
			s[fmt.Sprint("compute ", r.Rank)] += int64(r.Compute)
			s[fmt.Sprint("MPI ", r.Rank)] += int64(r.MPI)
		}
	}
	for _, c := range p.Collectives {
		s["collectives"] += int64(c.Calls)
	}
	maps.DeleteFunc(s, func(_ string, n int64) bool { return n == 0 })
}

// addCrossing adds what a ledger says is in no piece, and asserts that it balances.
func (s figures) addCrossing(t *testing.T, r *SplitReport) {
	t.Helper()
	s["messages"] += r.CrossingMessages
	s["collectives"] += r.CrossingCollectives
	for _, note := range r.Ledger.Notes {
		if note.Code == "crosses-edge" && (note.Kind == model.Recv || note.Kind == model.Irecv) {
			s["received"] += note.Count
		}
	}
	maps.DeleteFunc(s, func(_ string, n int64) bool { return n == 0 })
	for _, b := range r.Ledger.Kinds {
		if b.Read != b.Written+b.Rewritten+b.Filtered+b.Dropped || min(b.Written, b.Rewritten, b.Filtered, b.Dropped) < 0 {
			t.Errorf("the ledger has %+v", b)
		}
	}
}

func faultsOf(t *testing.T, source model.Source, tables []*convert.Table) map[string]bool {
	t.Helper()
	copied := new(testkit.Trace)
	testkit.Must(convert.Copy(t.Context(), copied.Sink(consume.Everything()), source, convert.Options{Tables: tables}))
	codes := map[string]bool{"no-events": true}
	for _, finding := range testkit.Must(analysis.Check(t.Context(), copied, convert.Options{})).Findings {
		codes[finding.Code] = true
	}
	return codes
}

// expectPiecesAddUp splits a trace in memory, and asserts that no piece has a fault that the whole has not.
func expectPiecesAddUp(t *testing.T, trace model.Source, by convert.Division) (pieces int) {
	t.Helper()
	whole, parts, allowed := figures{}, figures{}, faultsOf(t, trace, nil)
	whole.add(t, trace, nil, true)
	ledger := testkit.Must(convert.Split(t.Context(), trace, convert.Options{}, by, func(p *convert.Piece) (*model.Ledger, int64, error) {
		pieces++
		parts.add(t, p.Source, p.Tables, true)
		for code := range faultsOf(t, p.Source, p.Tables) {
			if !allowed[code] {
				t.Errorf("%+v: piece %d has %s", by, p.Number, code)
			}
		}
		ledger, err := convert.Copy(t.Context(), new(testkit.Trace).Sink(consume.Everything()), p.Source, convert.Options{Tables: p.Tables})
		return ledger, 0, err
	}))
	report := new(SplitReport)
	report.account(ledger)
	parts.addCrossing(t, report)
	if diff := cmp.Diff(whole, parts); diff != "" {
		t.Errorf("%+v: the pieces do not add up:\n%s", by, diff)
	}
	return pieces
}

func lengthOf(t *testing.T, trace model.Source) time.Duration {
	return time.Duration(testkit.Must(analysis.Stats(t.Context(), trace, convert.Options{})).Duration)
}

func TestPiecesOfRandomTracesAddUp(t *testing.T) {
	for seed := range uint64(10) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			trace := testkit.Random(seed, testkit.RandomOptions{Steps: 200, Awkward: seed%2 == 0, Tangled: seed%3 > 0})
			if n := expectPiecesAddUp(t, trace, convert.Division{Every: lengthOf(t, trace) / time.Duration(3+seed)}); n < 3 {
				t.Errorf("only %d pieces", n)
			}
			expectPiecesAddUp(t, trace, convert.Division{RanksPer: 1 + int(seed%2)})
		})
	}
}

func TestANonBlockingMessageIsInOnePiece(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.Message(model.Isend, 1, 0, 2, 0, 8).Message().Request = 1
	trace.Add(model.IrecvRequest, 2, 15).Message().Request = 1
	trace.Message(model.Send, 1, 16, 2, 1, 8)
	trace.Message(model.Send, 1, 17, 2, 2, 8) // is never received
	trace.Message(model.Recv, 2, 20, 1, 1, 8)
	trace.Message(model.Irecv, 2, 35, 1, 0, 8).Message().Request = 1
	trace.Add(model.IsendComplete, 1, 1000).Message().Request = 1
	var got []string
	testkit.Must(convert.Split(t.Context(), trace, convert.Options{}, convert.Division{Every: 10}, func(p *convert.Piece) (*model.Ledger, int64, error) {
		piece := new(testkit.Trace)
		ledger, err := convert.Copy(t.Context(), piece.Sink(consume.Everything()), p.Source, convert.Options{Tables: p.Tables})
		got = append(got, fmt.Sprint(p.From, p.To, times(piece)))
		return ledger, 0, err
	}))
	want := []string{"0s 10ns []", "10ns 20ns [10 15 20 20]", "20ns 30ns []", "30ns 1µs []", "1µs 1µs []"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPiecesOfTheCorpusAddUp(t *testing.T) {
	testkit.Oracle(t)
	leftOut := []string{"incomplete-", "redfunc", "truncated", "litl-", "SOURCES", "vt54-wrf", "vt57-fd4", "integrity-test", "wave2d.pv"}
	for _, pattern := range []string{"otf2/*/*.otf2", "scorep84/*/*.otf2", "otf/*/*.otf", "vtf3/*/*pv*", "eztrace/*"} {
		for _, path := range testkit.Corpus(t, pattern) {
			if slices.ContainsFunc(leftOut, func(part string) bool { return strings.Contains(path, part) }) {
				continue
			}
			t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				in := open(t, path)
				if testkit.Must(analysis.Info(t.Context(), in, convert.Options{})).Events > 20_000 {
					t.Skip("a long trace adds nothing")
				}
				every := lengthOf(t, in)/4 + 1
				expectPiecesAddUp(t, in, convert.Division{Every: every})
				if in.Definitions().Locations.Len() > 4 { // their many files take long
					return
				}
				report := testkit.Must(Split(t.Context(), []string{path}, filepath.Join(t.TempDir(), "p.otf2"), SplitOptions{Every: every}))
				for _, piece := range report.Pieces {
					testkit.Run(t, "otf2-print", "-Werror", "--silent", piece.Output)
				}
			})
		}
	}
}

func TestNoPieceExceedsItsSize(t *testing.T) {
	input := stored(t, testkit.Random(4, testkit.RandomOptions{Steps: 3000}), "t.otf2", Cut{})
	for name, limit := range map[string]int64{
		"p.otf2": 40e3, "p.otf": 40e3, "p.vtf.gz": 15e3, "p.json": 300e3, "p.pftrace": 100e3, "p.parquet": 20e3, "p.prv": 60e3, "p.csv.zst": 12e3,
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			report := testkit.Must(Split(t.Context(), []string{input}, filepath.Join(dir, name), SplitOptions{Size: limit}))
			sizes := map[string]int64{}
			for _, pattern := range []string{"*", "*/*"} {
				for _, path := range testkit.Must(filepath.Glob(filepath.Join(dir, pattern))) {
					if info := testkit.Must(os.Stat(path)); !info.IsDir() {
						sizes[path[len(dir)+1:][:len("p-000")]] += info.Size()
					}
				}
			}
			for i, piece := range report.Pieces {
				size, isLast := sizes[fmt.Sprintf("p-%03d", i)], i == len(report.Pieces)-1
				if size != piece.Bytes || size > limit || size < limit/2 && !isLast {
					t.Errorf("piece %d takes %d bytes: %+v", i, size, piece)
				}
			}
			if len(sizes) != len(report.Pieces) || len(sizes) < 2 {
				t.Errorf("%d pieces are reported, and these are there: %v", len(report.Pieces), sizes)
			}
		})
	}
}

func TestWrittenPiecesAddUpAndPassTheReferenceTools(t *testing.T) {
	input := stored(t, testkit.Random(8, testkit.RandomOptions{Steps: 300}), "t.otf2", Cut{})
	whole := figures{}
	whole.add(t, open(t, input), nil, false)
	for name, judge := range map[string][]string{"p.otf2": {"otf2-print", "-Werror"}, "p.otf": {"otfprint"}} {
		for _, options := range []SplitOptions{{Every: lengthOf(t, open(t, input)) / 4}, {RanksPer: 2}, {Size: 8e3}} {
			options.Verify = true
			report := testkit.Must(Split(t.Context(), []string{input}, filepath.Join(t.TempDir(), name), options))
			parts := figures{}
			for _, piece := range report.Pieces {
				parts.add(t, open(t, piece.Output), nil, false)
				testkit.Run(t, judge[0], append(judge[1:], piece.Output)...)
			}
			parts.addCrossing(t, report)
			if diff := cmp.Diff(whole, parts); diff != "" {
				t.Errorf("%s, %+v: the pieces do not add up:\n%s", name, options, diff)
			}
		}
	}
}
