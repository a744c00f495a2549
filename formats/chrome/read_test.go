package chrome_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func part(name, content string) model.Part {
	return model.Part{ReaderAt: strings.NewReader(content), Path: name, Size: int64(len(content))}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%.3000s", diff)
	}
}

// load returns a trace's events, and the counts of its notes.
func load(t *testing.T, source model.Source) (*testkit.Trace, map[string]int64) {
	t.Helper()
	defer source.Close()
	trace, notes := new(testkit.Trace), map[string]int64{}
	ledger := testkit.Must(convert.Copy(t.Context(), trace.Sink(consume.Everything()), source, convert.Options{}))
	for _, note := range ledger.Notes() {
		notes[note.Code] += note.Count
	}
	return trace, notes
}

func loadPaths(t *testing.T, paths ...string) (*testkit.Trace, map[string]int64) {
	t.Helper()
	return load(t, testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, paths...)))
}

func loadText(t *testing.T, content string, salvage bool) (*testkit.Trace, map[string]int64) {
	t.Helper()
	in := model.Input{Parts: []model.Part{part("t.json", content)}, Jobs: 1, Salvage: salvage}
	return load(t, testkit.Must(chrome.Format.Open(t.Context(), in)))
}

// story has a line for each event of one rank, with the thread's place and the time since origin.
func story(trace *testkit.Trace, rank int, origin uint64) (lines []string) {
	defs, places := trace.Defs, topology.New(trace.Defs)
	spell := func(v model.Value) string {
		if v.Type == model.TypeRef {
			return defs.Text(model.Ref[model.String](v.Bits))
		}
		return fmt.Sprint(v.Float())
	}
	for i := range trace.Events {
		e := &trace.Events[i]
		if places.Rank(e.Location) != rank {
			continue
		}
		line := fmt.Sprint(e.Time-origin, " @", places.Thread(e.Location), " ", e.Kind, " ")
		switch c, m := e.Collective(), e.Message(); e.Kind.Class() {
		case "calls":
			line += naming.Region(defs, e.Call().Region)
		case "collectives":
			comm := defs.Comms.At(c.Comm)
			line += fmt.Sprintf("%v %d/%d for %d in %s of %d", c.Op, c.Sent, c.Received, c.Duration, defs.Text(comm.Name), len(defs.Groups.At(comm.Group).Locations))
		case "messages":
			line += fmt.Sprintf("%d bytes, rank %d", m.Bytes, places.Rank(m.Peer))
		case "metrics":
			line += defs.Text(defs.Counters.At(defs.Metrics.At(e.Metric().Metric).Counters[0]).Name) + "=" + spell(trace.Values(e)[0])
		default:
			line += naming.Region(defs, e.Link().Region)
		}
		for _, attr := range trace.Attrs(e) {
			if key := defs.Text(defs.Attributes.At(attr.Key).Name); len(key) == 1 || key == "Input Dims" {
				line += " " + key + "=" + spell(attr.Value)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func TestRankFiles(t *testing.T) {
	folder := testkit.Repo(t, "testdata", "chrome", "two-ranks")
	for _, paths := range [][]string{{folder}, {filepath.Join(folder, "rank1.json"), filepath.Join(folder, "rank0.json")}} {
		trace, notes := loadPaths(t, paths...)
		same(t, story(trace, 1, 1711964646000000000+4458676522690655), []string{
			"0 @0 Enter step", "0 @0 Enter aten::mm Input Dims=[[2,3],[3,4]]", "20001 @0 Leave aten::mm",
			"29345 @0 Enter record_param_comms", "31345 @0 Enter cudaLaunchKernel", "31345 @0 ArrowTail ac2g",
			"34345 @0 Leave cudaLaunchKernel", "39345 @0 Leave record_param_comms", "40345 @1 Enter ncclKernel_AllReduce",
			"40345 @1 Collective allreduce 512/512 for 40500 in Process group 0 of 2", "40345 @1 ArrowHead ac2g",
			"80845 @1 Leave ncclKernel_AllReduce", "100000 @0 Leave step",
		})
		same(t, notes, map[string]int64{})
		stream := trace.Defs.Locations.At(topology.New(trace.Defs).Processes[1].Locations[1])
		same(t, stream.Type, model.LocationAccelerator)
		same(t, trace.Defs.Clock.Wall.Format("2006-01-02"), "2024-05-23")
	}
}

func TestCutRankKeepsItsTimes(t *testing.T) {
	in := model.Input{Jobs: 1, Salvage: true}
	for rank, cut := range []int{0, 100} {
		name := fmt.Sprintf("rank%d.json", rank)
		content := testkit.Must(os.ReadFile(testkit.Repo(t, "testdata", "chrome", "two-ranks", name)))
		in.Parts = append(in.Parts, part(name, string(content[:len(content)-cut])))
	}
	trace, notes := load(t, testkit.Must(chrome.Format.Open(t.Context(), in)))
	same(t, story(trace, 1, 0)[0], story(trace, 0, 0)[0])
	same(t, notes["unreadable"], 1)
}

func TestForms(t *testing.T) {
	const a, b = `{"ph":"B","name":"a\u00e4","pid":1,"ts":1.5,"args":{"k":[1, {"x": "y"}],"n":null}}`, `{"ts":"25e-1","ph":"E","pid":"1"}`
	for _, content := range []string{
		"[" + a + "," + b + "]", "[" + a + ",\n" + b + ",\n", "[\n" + a + "\n" + b + "\n", a + "\n" + b, "[" + a + "]\n[" + b + "]",
		"\ufeff\r\n{\"x\":[[],{}],\"traceEvents\":[{},\r\n" + a + ",\r\n\r\n" + b + "]}\r\n",
		"[" + strings.Repeat(" ", 256<<10-40) + a + "," + b + "]",
	} {
		trace, _ := loadText(t, content, false)
		same(t, story(trace, 0, 0), []string{`1500 @0 Enter aä k=[1,{"x":"y"}]`, "2500 @0 Leave aä"})
		same(t, chrome.Format.Probe(part("t", content)), true)
	}
}

func TestMeaning(t *testing.T) {
	for content, want := range map[string]string{
		`{"ph":"X","name":"a","ts":1694128201435418.001,"dur":8.1019999999999999}`:                                                                           "1694128201435418001 @0 Enter a|1694128201435426103 @0 Leave a",
		`{"ph":"i","name":"a","ts":-2},{"ph":"i","name":"b","ts":1}`:                                                                                         "0 @0 Point a|3000 @0 Point b",
		`{"ph":"C","name":"c","ts":1,"args":{"x":1,"value":0.5}}`:                                                                                            "1000 @0 MetricSample c x=1|1000 @0 MetricSample c=0.5",
		`{"ph":"b","name":"a","id":"0x1","ts":1,"tid":1},{"ph":"e","id":"0x1","ts":2,"tid":2}`:                                                               "1000 @0 DetachedEnter a|2000 @0 DetachedLeave a",
		`{"ph":"X","cat":"kernel","name":"k","ts":1,"dur":2,"args":{"correlation":1,"Collective name":"send","Dst Rank":1,"In msg nelems":3,"dtype":"Int"}}`: "1000 @1 Enter k|1000 @1 Send 12 bytes, rank 1|3000 @1 Leave k",
	} {
		trace, _ := loadText(t, "["+content+"]", false)
		same(t, story(trace, 0, 0), strings.Split(want, "|"))
	}
}

func TestOtherJSONIsNoTrace(t *testing.T) {
	for _, content := range []string{
		`[]`, `{}`, `[1,2]`, `[{"ph":"7","ts":3}]`, `[{"inputs":["a"],"status":"converted"}]`, `{"a":{"traceEvents":[]}}`,
		`{"traceEvents":3}`, `{"traceEvents":[{"type":"click"}]}`, `{"rocprofiler-sdk-tool":[{}]}`, "{\"a\":1}\n{\"a\":2}\n", `{"a":`,
	} {
		if chrome.Format.Probe(part("rank0.json", content)) {
			t.Errorf("the probe takes %s", content)
		}
	}
}

func TestDamage(t *testing.T) {
	const good = `{"ph":"X","name":"a","pid":1,"ts":1,"dur":1},` + "\n"
	for _, c := range []struct {
		bad, message string
		calls        int
	}{
		{`{"ph":"X","name":"say "hi","ts":1},` + good + "]}", `line 2, offset 85: expected a comma or }, found "hi"`, 2},
		{`{"ph":"X","ts":"soon"},` + good + "]}", `line 2, offset 62: "ts" is "soon", which is no time within 292 years`, 2},
		{`{"ph":"X","ts":1e300},` + good + "]}", `line 2, offset 62: "ts" is "1e300", which is no time within 292 years`, 2},
		{`{"args":{"a":` + strings.Repeat("[", 99) + good + "]}", "line 2, offset 140: a value is nested deeper than the limit of 64 levels", 2},
		{`{"ph":"X","na`, "line 2, offset 75: the file ends too early", 1},
		{"", "line 2, offset 62: the file ends too early", 1},
	} {
		content := `{"traceEvents":[` + good + c.bad
		_, err := chrome.Format.Open(t.Context(), model.Input{Parts: []model.Part{part("t.json", content)}})
		same(t, fmt.Sprint(err), "t.json: "+c.message)
		trace, notes := loadText(t, content, true)
		same(t, len(trace.Events), 2*c.calls)
		same(t, notes["unreadable"], 1)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(string(testkit.Must(os.ReadFile(testkit.Repo(f, "testdata", "chrome", "two-ranks", "rank1.json")))))
	const ours = `{"displayTimeUnit":"ns","traceEvents":[{"pid":1,"tid":1,"ph":"M","name":"process_name"},{"pid":1,"tid":1,"ph":"M","name":"thread_sort_index"},`
	for _, seed := range []string{
		`[{"ph":"B","name":"NEGOTIATE_X","ts":1,"pid":1},{"ph":"E","ts":2,"pid":1},{"ph":"i","ts":-1,"s":"g"},{"ph":"b","id2":{"local":1},"ts":1},{"ph":"e","ts":3}`,
		`[{"ph":"C","cat":"TAU","ts":"1","pid":"0","args":{"a":1}},{"ph":"s","cat":"Message","ts":2,"pid":0,"id":1,"args":{"destNode":1}},{"ph":"f","cat":"Message","ts":3,"pid":1}]`,
		`[{"ph":"M","cat":"dftracer","name":"FH","pid":1,"args":{"name":"f","value":1}} {"ph":"X","ts":1,"dur":0,"bind_id":1,"flow_in":true,"args":{"fhash":1}}`,
		`[{"ph":"M","name":"process_name","pid":2,"args":{"name":"CPU HIP API"}},{"ph":"X","pid":2,"ts":1,"dur":1,"args":{"BeginNs":"1001","EndNs":"2002"}}]`,
		`[{"ph":"X","cat":"cpu_op","name":"nccl:all_reduce","ts":1,"dur":1,"args":{"Input Dims":[[2]],"Input type":["int"]}},{"ph":"i","name":"[memory]","ts":1,"args":{"Total Reserved":1}}]`,
		ours + `{"pid":1,"tid":1,"ts":1,"ph":"i","name":"send","cat":"message","args":{"peer":0,"communicator":"c"}},{"pid":1,"tid":1,"ts":1,"ph":"C","at":0,"args":{"[W]":1},"counter":{"mode":1}}],"communicators":[{"name":"c","ranks":[0]}]}`,
		ours + `{"pid":1,"tid":1,"ts":1,"ph":"B","name":"collective","cat":"collective","args":{"duration_ns":1}},{"pid":1,"tid":1,"ts":2,"ph":"E"},{"ts":2,"ph":"i","cat":"arrow"},{"ts":2,"ph":"s","id":1},{"ts":3,"ph":"i","cat":"io","name":"FileEnd","args":{"handle":"f"}}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		file := part("t.json", content)
		chrome.Format.SetOf(file)
		source, err := chrome.Format.Open(t.Context(), model.Input{Parts: []model.Part{file}, Jobs: 1, Salvage: true})
		if err != nil {
			t.Fatalf("salvage fails: %v", err)
		}
		defer source.Close()
		sink := testkit.Must(chrome.Format.Create(model.Output{Stream: new(strings.Builder), Jobs: 1}))
		_, err = convert.Copy(t.Context(), sink, source, convert.Options{Jobs: 1, Salvage: true})
		if _, isDamage := errors.AsType[*model.DamageError](err); err != nil && !isDamage {
			t.Fatal(err)
		}
	})
}
