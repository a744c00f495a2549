package summary

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// findings are the codes that only check gives, and that are in no ledger.
const findings = `
	after-end call-entered-unseen call-not-nested collective-ends-early collective-not-paired duplicate-world format
	no-events outside-range receive-before-send replay-blocking replay-deadlock replay-locations replay-no-mpi
	request-not-completed size-mismatch undefined-region unmatched-receive unmatched-send`

func releasedCodes(t *testing.T) []string {
	return strings.Fields(string(testkit.Must(os.ReadFile(testkit.Repo(t, "testdata", "release", "codes.txt")))))
}

func note(effect model.Effect, kind model.Kind, code string, count int64) model.Note {
	return model.Cause{Code: code, Reason: "because of " + code}.Note(effect, kind, count, "")
}

func toVTF3(notes ...model.Note) *Summary {
	return &Summary{Written: &Written{Path: "out.vtf", Events: 228858, Read: 300816, Seconds: 0.6}, From: "otf2", To: "vtf3", Notes: notes}
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("the summary is\n%swant\n%s", got, want)
	}
}

func checkLimits(t *testing.T, said string) {
	t.Helper()
	lines := slices.Collect(strings.Lines(said))
	isWide := func(line string) bool { return width(strings.TrimSuffix(line, "\n")) > 100 }
	if len(lines) > 6 || slices.ContainsFunc(lines, isWide) || strings.ContainsAny(said, "\x00\x1b\r\u202e") {
		t.Errorf("the summary breaks its limits:\n%s", said)
	}
}

func TestEveryCodeHasItsPlace(t *testing.T) {
	codes := releasedCodes(t)
	for _, code := range codes {
		if isKnown(code) == has(findings, code) {
			t.Errorf("%s needs either a wording or a place among the details, unless only check gives it", code)
		}
	}
	listed := strings.Fields(details)
	for _, w := range wordings {
		for code := range strings.FieldsSeq(w.codes) {
			listed = append(listed, code)
			if has(details, code) {
				t.Errorf("%s has a wording, and is a detail too", code)
			}
		}
	}
	for _, code := range listed {
		if !slices.Contains(codes, code) {
			t.Errorf("no note has the code %s", code)
		}
	}
}

func TestEveryKindHasANoun(t *testing.T) {
	for k := range model.Kinds() {
		if nounOf(k) == nounOf(0) {
			t.Errorf("%v has no noun", k)
		}
	}
}

func TestEveryWordingFitsOneLine(t *testing.T) {
	for _, w := range wordings {
		n := note(model.Dropped, append(w.kinds, model.Send)[0], strings.Fields(w.codes)[0], 123456)
		n.Example = "rank 267 is now 0"
		s := Summary{From: "otf2", To: append(strings.Fields(w.to), "paraver")[0]}
		said := s.sentenceOf(&entry{wording: w, notes: []model.Note{n}})
		if line := said.fit(false)[0]; strings.Contains(line, gap) || strings.ContainsAny(line, "{}") {
			t.Errorf("%s: %s", n.Code, unglued(line))
		}
	}
}

func TestNoLossGoesUnmentioned(t *testing.T) {
	var all []model.Note
	for _, code := range append(releasedCodes(t), "of-a-registered-format") {
		for _, effect := range []model.Effect{model.Dropped, model.FieldLost} {
			for _, kind := range []model.Kind{0, model.Enter, model.DefRegion} {
				n := note(effect, kind, code, math.MaxInt32)
				all = append(all, n)
				said := toVTF3(n).Brief()
				checkLimits(t, said)
				if strings.Count(said, "\n") < 2 {
					t.Errorf("%v is not mentioned", n)
				}
			}
		}
	}
	said := toVTF3(all...).Brief()
	checkLimits(t, said)
	if !regexp.MustCompile(`\n  and [\d,]+ lost events, \d+ changes, [\d,]+ details.* \(--verbose\)\n$`).MatchString(said) {
		t.Errorf("the last line does not count the rest:\n%s", said)
	}
}

func TestWhatMattersMostComesFirst(t *testing.T) {
	notes := []model.Note{
		note(model.Dropped, model.ThreadFork, "no-such-record", 56000),
		note(model.Dropped, model.OmpAcquireLock, "no-such-record", 90),
		note(model.Dropped, model.RmaPut, "no-such-record", 7930),
		note(model.Dropped, model.DefProperty, "no-such-record", 40),
		note(model.FieldLost, model.DefRegion, "region-details", 44),
		note(model.FieldLost, model.DefLocation, "thread-as-process", 8),
		note(model.Rewritten, model.Isend, "written-as", 5),
	}
	expect(t, toVTF3(notes...).Brief(), `
out.vtf: 228,858 of 300,816 events, OTF2 to VTF3, in 0.60 s
  lost     56,090 thread and lock events and 7,930 GPU or RMA events:
           VTF3 has no such records (OTF2 does)
  changed  8 threads and GPU streams are now CPUs of their own (--vtf3-extend keeps them)
  and 2 details of definitions (--verbose)
`)
	notes = append(notes,
		note(model.Dropped, model.MetricSample, "no-such-record", 1),
		note(model.Dropped, model.Leave, "call-not-entered", 3),
		note(model.FieldLost, model.Send, "size-clamped", 2),
		note(model.Warning, 0, "origin-moved", 1),
		note(model.Warning, model.Collective, "root-filtered", 4),
		note(model.Repaired, model.Leave, "call-not-closed", 9),
		note(model.Filtered, model.Enter, "outside-window", 70))
	expect(t, toVTF3(notes...).Brief(), `
out.vtf: 228,858 of 300,816 events, OTF2 to VTF3, in 0.60 s
  lost     64,021 events: VTF3 has no such records (--vtf3-extend keeps counters)
  changed  8 threads and GPU streams are now CPUs of their own (--vtf3-extend keeps them)
  changed  times count from the cut (see --keep-origin)
  warning  4 collective calls lost their root, which a replay needs (add the root to --ranks)
  and 3 more lost events, 1 more change, 1 more note, 2 details of definitions (--verbose)
`)
}

func TestUnknownCodesShowTheirReasons(t *testing.T) {
	s := Summary{Notes: []model.Note{
		note(model.Dropped, model.DefRegion, "mine", 2), note(model.Warning, 0, "odd", 3), note(model.Rewritten, model.Send, "turned", 1),
	}}
	expect(t, s.Brief(), `
  lost     2 definitions: because of mine
  changed  1 send: because of turned
  warning  because of odd (3 times)
`)
}

func TestLongNamesAreClippedAndStayText(t *testing.T) {
	for _, name := range []string{strings.Repeat("folder/", 40), strings.Repeat("計算 ", 90), strings.Repeat("\x1b[2J\u202e\n\x00", 30)} {
		for notes := 1; notes < 8; notes++ {
			s := toVTF3()
			s.Written.Path, s.From, s.To = name+"out.vtf", name, name
			for i := range notes {
				cause := model.Cause{Code: []string{"unreadable", "merge-ranks", "no-such-record", "mine"}[i%4], Reason: fmt.Sprint(name, i, ": cut short")}
				s.Notes = append(s.Notes, cause.Note([]model.Effect{model.Missing, model.Dropped}[min(i, 1)], 0, 1, name))
			}
			said := s.Brief()
			checkLimits(t, said)
			if !strings.Contains(said, "out.vtf: 228,858") || !strings.Contains(said, "cut short") {
				t.Errorf("the end of a path or of an error is gone:\n%s", said)
			}
			s.Written, s.Input = nil, name
			checkLimits(t, s.Brief())
		}
	}
}

func TestALargeOutputGetsACommandToCopy(t *testing.T) {
	const warning = "  warning  viewers fail at about 1 GB, and this is larger; split makes pieces that they load:\n"
	path := strings.Repeat("folder/", 9)
	for want, arguments := range map[string][]string{
		"'my run' out.json":                           {"my run", "out.json"},
		path + " \\\n           " + path + "out.json": {path, path + "out.json"},
		"IN OUT": {path + path, "out.json"},
	} {
		s := Summary{Notes: []model.Note{note(model.Warning, 0, tooLarge, 1)}, Split: Split{Arguments: arguments}}
		expect(t, s.Brief(), warning+"           tracecvt split "+want+" --size 500MB\n")
		if !strings.Contains(s.Whole(), arguments[0]) {
			t.Errorf("the whole ledger lacks the command:\n%s", s.Whole())
		}
	}
}

func TestOnlyGraveLabelsAreColoured(t *testing.T) {
	s := Summary{Colour: true, Notes: []model.Note{note(model.Dropped, model.Send, "mine", 1), note(model.Repaired, 0, "mended", 1)}}
	expect(t, s.Brief(), "  \x1b[31mlost    \x1b[0m 1 send: because of mine\n  repaired because of mended\n")
}
