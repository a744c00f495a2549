package otf2

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// wholeArchives runs a test on each archive of the corpus that is complete.
func wholeArchives(t *testing.T, test func(t *testing.T, name, anchor string)) {
	testkit.Oracle(t)
	for _, anchor := range testkit.Corpus(t, "otf2/*/*.otf2") {
		if name := filepath.Base(filepath.Dir(anchor)); !strings.HasPrefix(name, "incomplete-") {
			t.Run(name, func(t *testing.T) { test(t, name, anchor) })
		}
	}
}

func sameText(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		same(t, what, strings.SplitN(got, "\n", 5000), strings.SplitN(want, "\n", 5000))
	}
}

func TestCorpusAgainstOTF2Print(t *testing.T) {
	wholeArchives(t, func(t *testing.T, _, anchor string) {
		printed, source := testkit.Run(t, "otf2-print", anchor), mustOpen(t, anchor)
		readsAsPrinted(t, source, printed)
		copied, ledger := written(t, source)
		same(t, "losses", lossesOf(ledger), noLosses)
		sameText(t, "the copy's events", testkit.Run(t, "otf2-print", copied), printed)
	})
}

// printedPeer matches a rank together with the location that otf2-print finds for it.
var printedPeer = regexp.MustCompile(`(?:Receiver|Sender|Root|Remote|Creating Thread): (\d+) \(".*?" <(\d+)>\)`)

// readsAsPrinted compares the number, order, time and peer of the events.
func readsAsPrinted(t *testing.T, source model.Source, printed string) {
	printed, _, _ = strings.Cut(printed, "=== Snapshots")
	_, printed, _ = strings.Cut(printed, "-----\n")
	defs, lines := source.Definitions(), strings.Split(printed, "\n")
	next := func() (fields []string, line string) {
		for len(lines) > 0 {
			line, lines = lines[0], lines[1:]
			if line != "" && line[0] >= 'A' && line[0] <= 'Z' {
				return strings.Fields(line[:min(len(line), 80)]), line
			}
		}
		return nil, ""
	}
	check := &convert.Table{InTimeOrder: true}
	check.OnEvents(func(r *convert.Record) error {
		e := r.Event
		if e.Kind.IsDerived() {
			return nil
		}
		fields, line := next()
		agrees := len(fields) > 2 && fields[1] == fmt.Sprint(defs.Locations.At(e.Location).ID) && fields[2] == fmt.Sprint(e.Time)
		if l := schema.LayoutsByKind[e.Kind]; l.Rank != nil && strings.Contains(line, `("`) {
			if peer := printedPeer.FindStringSubmatch(line); peer != nil {
				agrees = agrees && peer[1] == fmt.Sprint(l.Rank.Get(e).Bits) && "#"+peer[2] == spell(defs, l.Peer.Get(e))
			}
		}
		if !agrees {
			return fmt.Errorf("read %v where otf2-print has %q", spellEvents(defs, &model.Batch{Events: []model.Event{e.Bare()}}), line)
		}
		return nil
	})
	nowhere := &consume.InOrder{
		Takes: model.Needs{Kinds: model.AllKinds()},
		Start: func(*model.Definitions, *model.Ledger) error { return nil },
		Take:  func(*model.Batch) error { return nil },
	}
	testkit.Must(convert.Copy(t.Context(), nowhere, source, convert.Options{Tables: []*convert.Table{check}}))
	if _, line := next(); line != "" {
		t.Errorf("did not read %q", line)
	}
}

func TestEveryRecordAgainstTheTools(t *testing.T) {
	anchor := bundled(t, "every-record")
	copied, _ := written(t, mustOpen(t, anchor))
	passesWerror(t, copied)
	for _, command := range [][]string{{"otf2-print"}, {"otf2-print", "-G"}, {"otf2-print", "-I"}, {"otf2-marker"}} {
		want := testkit.Run(t, command[0], append(command[1:], anchor)...)
		sameText(t, fmt.Sprint(command), testkit.Run(t, command[0], append(command[1:], copied)...), want)
	}
}

func TestCorpusWarnings(t *testing.T) {
	eztrace := []string{fault.WrongCount.Code, fault.Duplicate.Code}
	expected := map[string][]string{
		"apex-hpx-phylanx": {fault.WrongCount.Code}, "tau-mpi": {fault.WrongCount.Code},
		"scorep1.4-mpi-openmp-cuda": {"stray-files"},
		"casita-rewritten-opencl":   {fault.WrongCount.Code, "no-local-definitions"},
		"otf2-1.1-integrity-test":   {fault.NoClock.Code, fault.Undefined.Code},
		"eztrace2-mpi":              eztrace, "eztrace2-pthread": eztrace,
		"eztrace2-posixio": {fault.WrongCount.Code, fault.Duplicate.Code, fault.Undefined.Code},
	}
	wholeArchives(t, func(t *testing.T, name, anchor string) {
		_, ledger := written(t, mustOpen(t, anchor))
		same(t, "warnings", slices.Sorted(maps.Keys(notesOf(ledger, model.Warning))), slices.Sorted(slices.Values(expected[name])))
	})
}

// However untidy the source is, the definitions that the encoder arranges itself are valid.
func TestCorpusAsACutAndAsAnotherFormat(t *testing.T) {
	wholeArchives(t, func(t *testing.T, _, anchor string) {
		firstEvents := new(convert.Table)
		firstEvents.OnEvents(func(r *convert.Record) error {
			r.SkipRest()
			return nil
		})
		for _, table := range []*convert.Table{asCut, asForeign} {
			source := mustOpen(t, anchor)
			made, _ := written(t, source, table, firstEvents)
			same(t, "processes", len(topology.New(mustOpen(t, made).Definitions()).Processes), len(topology.New(source.Definitions()).Processes))
			// The role is newer than otf2-print.
			definitions := strings.ReplaceAll(testkit.Run(t, "otf2-print", "-Werror", "-G", made), "Role: INVALID <40>", "")
			same(t, "a reference to nothing", invalidReference.FindString(definitions), "")
		}
	})
}

// invalidReference leaves out 255, which is how otf2-print shows an undefined I/O paradigm.
var invalidReference = regexp.MustCompile(`.*INVALID <(\d{1,2}|1\d\d|\d{4,})>.*`)

func TestIncompleteArchives(t *testing.T) {
	testkit.Oracle(t)
	for name, salvaged := range map[string]int64{"incomplete-scorep1.4-bigendian": 469_452, "incomplete-scorep1.1-no-events": 0} {
		anchor := testkit.Corpus(t, "otf2/"+name+"/traces.otf2")[0]
		output := filepath.Join(t.TempDir(), "traces.otf2")
		_, err := tryWrite(t, output, mustOpen(t, anchor), convert.Options{})
		if damage := asDamage(t, err); filepath.Ext(damage.Path) != wire.EventFile || !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
		output, ledger := salvage(t, anchor)
		same(t, "events", eventsRead(ledger), salvaged)
		testkit.Run(t, "otf2-print", "-Werror", "--silent", output)
	}
}

func TestBigEndianEventsPrintAlike(t *testing.T) {
	testkit.Oracle(t)
	anchor := testkit.Corpus(t, "otf2/incomplete-scorep1.4-bigendian/traces.otf2")[0]
	output, _ := salvage(t, anchor)
	const location = "4294967296"
	sameText(t, "events", testkit.Run(t, "otf2-print", "-L", location, output), testkit.Run(t, "otf2-print", "-L", location, anchor))
}

func TestRemovingDefinitionsLeavesAValidArchive(t *testing.T) {
	removing := func(kind model.Kind, index uint32) *convert.Table {
		table := new(convert.Table)
		table.On[kind] = func(r *convert.Record) error {
			if r.Index == index {
				r.Drop()
			}
			return nil
		}
		return table
	}
	testkit.Oracle(t)
	source := mustOpen(t, bundled(t, "every-record"))
	for kind := model.DefString; kind < model.DefRecordType; kind++ {
		if source.Definitions().Len(kind) == 0 {
			continue
		}
		t.Run(kind.String(), func(t *testing.T) {
			anchor, _ := written(t, source, removing(kind, 1))
			same(t, "findings", notesOf(mustOpen(t, anchor).Findings(), model.Warning), map[string]int64{})
			same(t, "a reference to what was removed", invalidReference.FindString(passesWerror(t, anchor)), "")
		})
	}
}

func TestCutOfAFaultyArchiveIsValid(t *testing.T) {
	source := mustOpen(t, bundled(t, "eztrace2-mpi"))
	anchor, ledger := written(t, source, asCut)
	same(t, "losses", lossesOf(ledger), noLosses)
	cut := mustOpen(t, anchor)
	same(t, "findings", cut.Findings().Notes(), []model.Note{})
	same(t, "the id of the last location", cut.Definitions().Locations.At(4).ID, 1610612733)
	ids := regexp.MustCompile(`(region|comm)=#\d+`)
	withoutIDs := func(s model.Source) string { return ids.ReplaceAllString(strings.Join(eventsOf(t, s), "\n"), "") }
	sameText(t, "events", withoutIDs(cut), withoutIDs(source))
	passesWerror(t, anchor)
}

func TestACopyMendsABrokenInterCommunicator(t *testing.T) {
	source := testkit.Must(tryOpen(t, bundled(t, "every-record"), false))
	var breaking convert.Table
	breaking.On[model.DefComm] = func(r *convert.Record) error {
		if comm := r.Def.(*model.Comm); comm.Remote != 0 {
			comm.Group = r.Defs.Groups.Add(model.Group{Def: model.Def{ID: 63, State: model.Undefined}})
		}
		return nil
	}
	anchor := filepath.Join(t.TempDir(), "traces.otf2")
	testkit.Must(tryWrite(t, anchor, source, convert.Options{Tables: []*convert.Table{&breaking}}))
	if printed := testkit.Run(t, "otf2-print", "-A", anchor); !strings.Contains(printed, `"bridge"`) {
		t.Error("the inter-communicator is gone")
	}
}
