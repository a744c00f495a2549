package otf2

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// These tests follow the rules of docs/meaning.md into and out of OTF2.

func caseAnchor(t *testing.T, name string) string {
	t.Helper()
	anchors := testkit.Must(filepath.Glob(testkit.Repo(t, "testdata", "cases", name, "*.otf2")))
	if len(anchors) != 1 {
		t.Fatalf("%s has %d anchors", name, len(anchors))
	}
	return anchors[0]
}

// printedEvents returns otf2-print's events without the ids of definitions, which may change.
func printedEvents(t *testing.T, anchor string) []string {
	t.Helper()
	words := strings.Fields(testkit.Run(t, "otf2-print", anchor))
	return slices.DeleteFunc(words, func(word string) bool { return strings.HasPrefix(word, "<") })
}

func TestACopyKeepsTheRecordsThatOtherOutputsMend(t *testing.T) {
	for _, name := range []string{
		"kernel-overlap", "hung-rank", "leave-renamed", "task-switch", "irecv-order", "cancelled-send", "intercomm-root",
		"counter-last", "scopes-same-name", "io-other-thread", "wrapped-time-first", "wrapped-time-last",
	} {
		t.Run(name, func(t *testing.T) {
			original := caseAnchor(t, name)
			twin, ledger := written(t, mustOpen(t, original))
			same(t, "notes", notesOf(ledger, model.Missing, model.Dropped, model.FieldLost, model.Repaired), noLosses)
			same(t, "events", eventsOf(t, mustOpen(t, twin)), eventsOf(t, mustOpen(t, original)))
			same(t, "otf2-print", printedEvents(t, twin), printedEvents(t, original))
		})
	}
}

func TestRootSelfNamesItsOwnLocation(t *testing.T) {
	original := caseAnchor(t, "intercomm-root")
	source := mustOpen(t, original)
	defs := source.Definitions()
	var roots []string
	for stream := range source.Streams() {
		for _, e := range testkit.Must(readStream(source, stream, readOptions())).Events {
			if e.Kind == model.CollectiveEnd {
				roots = append(roots, spell(defs, e.Collective().Root.Value()))
			}
		}
	}
	same(t, "roots", roots, []string{"none", "#1", "#1", "#1"})

	anchor, _ := written(t, source, asForeign)
	same(t, "otf2-print", printedEvents(t, anchor), printedEvents(t, original))
}

func TestAWildTimeFromAnotherFormatMovesOnlyItsEvent(t *testing.T) {
	anchor, ledger := written(t, mustOpen(t, caseAnchor(t, "wrapped-time-first")), asForeign)
	same(t, "is a loss", ledger.HasLoss(), true)
	var times []string
	for line := range strings.Lines(testkit.Run(t, "otf2-print", "-Werror", "-L", "0", anchor)) {
		if strings.Contains(line, "Region:") {
			times = append(times, strings.Fields(line)[2])
		}
	}
	same(t, "times", times, []string{"3000", "3000", "4000", "5000"})
}

func TestAClockThatDoesNotFitIsCounted(t *testing.T) {
	for code, clock := range map[string]model.Clock{
		"time-range-clamped": {Resolution: 1, Start: 2, Length: math.MaxUint64, HasRange: true},
		"date-out-of-range":  {Resolution: 1, Wall: time.Unix(-1, 0)},
	} {
		in := testkit.NewTrace(1)
		in.Defs.Clock = clock
		_, ledger := written(t, in)
		same(t, "losses", lossesOf(ledger), map[string]int64{code: 1})
	}
}
