package timeline_test

import (
	"encoding/csv"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tracecvt/tracecvt/formats/paje"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

func escaped(name string) string { return strings.ReplaceAll(text.Printable(name), `"`, "'") }

func expectInPaje(t *testing.T, source model.Source) *testkit.Picture {
	return expectDrawn(t, source).Rename(escaped)
}

// pajeReader interprets a trace by the definitions at its top.
type pajeReader struct {
	testkit.Canvas
	names   map[string]string // by alias
	places  map[string]testkit.Place
	threads map[string]int // how many each process has
	byName  map[string]testkit.Place
}

func readPaje(t *testing.T, data []byte) *pajeReader {
	if !utf8.Valid(data) {
		t.Fatal("not UTF-8")
	}
	lines := csv.NewReader(strings.NewReader(string(data)))
	lines.Comma, lines.FieldsPerRecord = ' ', -1
	records := testkit.Must(lines.ReadAll())
	r := &pajeReader{
		names: map[string]string{}, threads: map[string]int{},
		places: map[string]testkit.Place{}, byName: map[string]testkit.Place{},
	}
	layouts, defining := map[string][]string{}, ""
	for _, record := range records {
		switch layout := layouts[record[0]]; {
		case record[0] == "%EventDef":
			defining = record[2]
			layouts[defining] = record[1:2:2]
		case record[0] == "%":
			layouts[defining] = append(layouts[defining], record[1])
		case record[0] == "%EndEventDef":
		case len(record) != len(layout) || slices.Contains(record, ""):
			t.Fatalf("%q does not fit %q", record, layout)
		default:
			r.line(t, layout[0], func(field string) string { return record[max(0, slices.Index(layout, field))] })
		}
	}
	return r
}

func (r *pajeReader) line(t *testing.T, kind string, field func(string) string) {
	now, at := digits(field("Time")), r.places[field("Container")]
	key := uint64(digits(field("Key")))
	on := testkit.Track{Place: at, ID: uint64(digits(strings.TrimPrefix(field("Container"), "t")))}
	switch kind {
	case "PajeDefineEntityValue", "PajeDefineEventType":
		r.names[field("Alias")] = field("Name")
	case "PajeCreateContainer":
		if process := field("Container"); field("Type") == "T" {
			at = testkit.Place{Rank: int(digits(process[1:])) - 1, Thread: r.threads[process]}
			if base, _, isFurther := strings.Cut(field("Name"), " (track "); isFurther {
				at = r.byName[base]
			}
			r.places[field("Alias")], r.byName[field("Name")] = at, at
			r.threads[process]++
		}
	case "PajePushState":
		r.Begin(on, now, r.names[field("Value")], "")
	case "PajePopState":
		r.End(on, now)
	case "PajeNewEvent":
		r.Begin(on, now, field("Value"), r.names[field("Type")])
		r.End(on, now)
	case "PajeStartLink":
		r.Tail(key, labelled(t, testkit.Arrow{From: r.places[field("StartContainer")], Sent: now}, field("Value")))
	case "PajeEndLink":
		r.Head(key, r.places[field("EndContainer")], now)
	case "PajeSetVariable":
		sample := testkit.Sample{Rank: at.Rank, Time: now}
		scan(t, field("Value"), &sample.Value)
		r.Samples = append(r.Samples, sample)
	}
}

func labelled(t *testing.T, arrow testkit.Arrow, label string) testkit.Arrow {
	if _, err := fmt.Sscanf(label, "tag=%d bytes=%d", &arrow.Tag, &arrow.Bytes); err != nil {
		t.Fatalf("%q: %v", label, err)
	}
	return arrow
}

func TestPajeShowsTheTrace(t *testing.T) {
	for name, source := range generated() {
		t.Run(name, func(t *testing.T) {
			expectInPaje(t, source).Check(t, &readPaje(t, encode(t, paje.Format, "", source).Bytes).Picture)
		})
	}
}

// checkWithPjDump compares states and links, and returns the whole dump.
func checkWithPjDump(t *testing.T, source model.Source) string {
	result := encode(t, paje.Format, "", source)
	places, path := readPaje(t, result.Bytes).byName, result.save(t, "out.paje")
	got := new(testkit.Picture)
	for line := range strings.Lines(testkit.Run(t, "pj_dump", path)) {
		switch f := strings.Split(strings.TrimSuffix(line, "\n"), ", "); f[0] {
		case "State":
			got.Calls = append(got.Calls, testkit.Call{
				Place: places[f[1]], Name: strings.Join(f[7:], ", "), Start: digits(f[3]), End: digits(f[4]),
			})
		case "Event":
			if now := digits(f[3]); testkit.IsCall(f[2]) {
				got.Calls = append(got.Calls, testkit.Call{Place: places[f[1]], Name: strings.Join(f[4:], ", "), Start: now, End: now})
			}
		case "Link":
			arrow := testkit.Arrow{From: places[f[7]], To: places[f[8]], Sent: digits(f[3]), Arrived: digits(f[4])}
			got.Arrows = append(got.Arrows, labelled(t, arrow, f[6]))
		}
	}
	want := expectInPaje(t, source)
	want.Samples = nil // pj_dump rounds them to 24 bits and joins those of one time
	want.Check(t, got)
	return testkit.Run(t, "pj_dump", "--user-defined", path)
}

func TestTrapsInPjDump(t *testing.T) {
	dump := checkWithPjDump(t, traps())
	for _, want := range []string{
		`solve, step=-3 step #2=18446744073709551615 error=0.25 limit=+Inf mesh=fine blob=a\xffb, result=1`,
		"communicator=MPI_COMM_WORLD, attribute tag=5 early_ns=10",
		"communicator=MPI_COMM_WORLD, bytes=2199023255552",
		"Event, rank 0, collective, 0.000101, collective, operation=MPI_Bcast communicator=MPI_COMM_WORLD root=1 sent=0 received=8 duration_ns=4",
		"Event, rank 2, unmatched message, 0.000081, send, peer=1 tag=99 bytes=5",
		"Event, rank 2, message, 0.000082, send, tag=99 bytes=5",
		`Event, Whole trace, marker, 0.000005, checkpoint 'A'\xff`,
		"Variable, rank 0, cycles, 0.000200, 0.000201, 0.000001, 1000.000000",
		"Variable, rank 0, power of node7 [W], 0.000202",
	} {
		if !strings.Contains(dump, want) {
			t.Errorf("the dump lacks %q", want)
		}
	}
}

func TestGeneratedInPjDump(t *testing.T) {
	for name, source := range generated() {
		t.Run(name, func(t *testing.T) { checkWithPjDump(t, source) })
	}
}

func TestCorpusInPjDump(t *testing.T) {
	onCorpus(t, func(t *testing.T, source model.Source) { checkWithPjDump(t, source) })
}

func TestTrapsInViTE(t *testing.T) {
	testkit.Oracle(t)
	t.Setenv("QT_QPA_PLATFORM", "offscreen")
	path := encode(t, paje.Format, "", traps()).save(t, "out.trace")
	result := testkit.Try(t, filepath.Dir(path), "vite", path, "-e", "out.svg")
	if said := result.Stdout + result.Stderr; result.Err != nil || !strings.Contains(said, "0 errors and 0 warnings") {
		t.Errorf("%v: %s", result.Err, said)
	}
}

func TestReplacedCharactersAreCounted(t *testing.T) {
	trace := testkit.NewTrace(1)
	for _, name := range []string{`a"b`, `a"b`, "a\nb", "a b#%'", strings.Repeat("x", 4001)} {
		trace.Call(model.Point, 1, 0, name)
	}
	trace.SetData(trace.Add(model.Comment, 1, 1), []byte("\r"))
	encode(t, paje.Format, "", trace).checkNotes(t, "changed Comment 1", "changed DefString 2", "warning - 1")
}

func TestPajeAllocations(t *testing.T) { checkAllocations(t, paje.Format, "") }

func BenchmarkPaje(b *testing.B) { benchmark(b, paje.Format, "") }
