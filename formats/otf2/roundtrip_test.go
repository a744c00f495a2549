package otf2

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// generator makes random records by walking the table of kinds.
type generator struct {
	*rand.Rand
	*testkit.Trace
}

// bits favours the borders between the sizes of packed integers.
func (g generator) bits() uint64 {
	return []uint64{g.Uint64(), math.MaxUint64, 1 << 63, 0}[max(g.IntN(8)-4, 0)] >> (8 * g.IntN(8))
}

func (g generator) ref(kind model.Kind) model.Value {
	return model.Value{Type: model.TypeRef, Target: kind, Bits: 1 + g.Uint64N(uint64(g.Defs.Len(kind)))}
}

func (g generator) value() model.Value {
	v := schema.TypeOf(uint8(g.IntN(int(schema.FirstRefCode) + len(schema.RefKinds))))
	if v.Type == model.TypeRef {
		return g.ref(v.Target)
	}
	unused := 64 - []int{64, 8, 16, 32, 64, 8, 16, 32, 64, 32, 64}[v.Type]
	v.Bits = g.bits() << unused >> unused
	if v.Type.IsSigned() {
		v.Bits = uint64(int64(v.Bits<<unused) >> unused)
	}
	return v
}

// randomKinds are the definitions whose members may have any value.
var randomKinds = []model.Kind{
	model.DefSourceLine, model.DefRegion, model.DefContext, model.DefSampler, model.DefCounter, model.DefWindow,
	model.DefAttribute, model.DefParameter, model.DefIoParadigm, model.DefFile, model.DefHandle,
}

func (g generator) define(kind model.Kind) {
	index := g.Defs.New(kind)
	def := g.Defs.At(kind, index)
	for _, f := range kind.Fields() {
		switch {
		case f.IsList:
		case f.Target == kind:
			f.SetValues(def, []model.Value{{Bits: g.Uint64N(uint64(index))}})
		case f.Type == model.TypeRef:
			f.SetValues(def, []model.Value{g.ref(f.Target)})
		default:
			f.SetValues(def, []model.Value{{Bits: g.bits()}})
		}
	}
	switch def := def.(type) {
	case *model.Counter:
		def.Type = schema.SampleType(def.Type)
		g.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{model.Ref[model.Counter](index)}})
	case *model.Attribute:
		def.Type, def.Target = model.TypeRef, schema.RefKinds[g.IntN(len(schema.RefKinds))]
	case *model.IoParadigm:
		def.Properties = []model.Value{{Type: model.TypeUint8}, g.ref(model.DefString)}
	}
}

func (g generator) addEvent(kind model.Kind, at topology.Loc, time uint64) {
	e, l := g.Add(kind, at, time), schema.LayoutsByKind[kind]
	for _, f := range l.Fields {
		if f.Member != nil && f.Encoding == schema.AsID {
			f.Member.Set(e, g.ref(f.Space).Bits)
		} else if f.Member != nil {
			f.Member.Set(e, g.bits())
		}
	}
	if l.Rank != nil {
		peer := g.ref(model.DefLocation).Bits
		l.Peer.Set(e, peer)
		l.Rank.Set(e, peer-1)
	}
	var values []model.Value
	for range g.IntN(4) * g.IntN(20) {
		switch kind {
		case model.MetricSample:
			values = append(values, model.Value{Type: schema.SampleType(model.Type(g.IntN(11))), Bits: g.bits()})
		case model.ProgramBegin:
			values = append(values, g.ref(model.DefString))
		}
	}
	if kind == model.CollectiveEnd || kind == model.CollectiveComplete {
		e.Collective().Op %= model.OpDestroyHandleAndDeallocate + 1
	}
	if values != nil {
		g.SetValues(e, values)
	}
	if g.IntN(8) == 0 {
		var attrs []model.Attr
		for _, key := range g.Perm(g.Defs.Attributes.Len())[:g.IntN(20)] {
			attrs = append(attrs, model.Attr{Key: model.Ref[model.Attribute](key + 1), Value: g.value()})
		}
		g.SetAttrs(e, attrs)
	}
}

// randomTrace has every kind of event that OTF2 holds. Its definitions have the ids that the
// encoder will give them.
func randomTrace(random *rand.Rand, ranks, events int) *testkit.Trace {
	g := generator{random, testkit.NewTrace(ranks)}
	for i := range 300 {
		g.Defs.Intern(strings.Repeat("é\xff\n", i/3) + fmt.Sprint(i))
	}
	g.Defs.Nodes.Add(model.Node{})
	for _, kind := range randomKinds {
		for range map[bool]int{true: 20, false: 300}[kind == model.DefIoParadigm] {
			g.define(kind)
		}
	}
	for index, def := range g.Defs.All() {
		def.Identity().ID = uint64(index - 1)
	}
	var kinds []model.Kind
	for kind := range model.Kinds() {
		if schema.LayoutsByKind[kind] != nil && !kind.IsDefinition() {
			kinds = append(kinds, kind)
		}
	}
	for at := range g.Defs.Locations.All() {
		time := g.bits() >> 1
		for i := range events {
			time += g.Uint64N(3)
			g.addEvent(kinds[i%len(kinds)], at, time)
		}
	}
	return g.Trace
}

func TestEveryEventHasALayout(t *testing.T) {
	layouts := slices.DeleteFunc(slices.Clone(schema.EventLayouts[:]), func(l *schema.Layout) bool { return l == nil })
	same(t, "event layouts", len(layouts), 79)
	for _, l := range layouts {
		for _, member := range l.Kind.Fields() {
			isOnWire := slices.ContainsFunc(l.Fields, func(f schema.Field) bool { return f.Name == member.Name })
			isDerived := l.Rank != nil && member.Name == l.Peer.Name
			isOtherFormats := member.Target == model.DefOperation ||
				member.Name == "request" && (l.Kind == model.CollectiveBegin || l.Kind == model.CollectiveEnd)
			if !isOnWire && !isDerived && !isOtherFormats {
				t.Errorf("%v loses its %s", l.Kind, member.Name)
			}
		}
	}
}

func TestRandomTracesReadBack(t *testing.T) {
	for seed := range uint64(4) {
		trace := randomTrace(rand.New(rand.NewPCG(seed, 1)), 3, 800)
		// That of another format would have its calls paired and its texts and counters mended.
		trace.Defs.Header.Format, trace.Defs.Header.IsCut = Format.Name, true
		anchor, ledger := written(t, trace)
		same(t, "losses", lossesOf(ledger), noLosses)
		source := mustOpen(t, anchor)
		same(t, "findings", source.Findings().Notes(), []model.Note{})
		same(t, "events", eventsOf(t, source), spellEvents(trace.Defs, &trace.Batch))
		same(t, "definitions", definitionsOf(source.Definitions(), randomKinds...), definitionsOf(trace.Defs, randomKinds...))

		copied, _ := written(t, source)
		sameFiles(t, copied, anchor)
	}
}

// sameFiles compares two archives byte for byte, apart from the files with some names.
func sameFiles(t *testing.T, got, want string, except ...string) {
	t.Helper()
	load := func(anchor string) map[string]string {
		files := map[string]string{}
		for _, path := range Format.Files(anchor) {
			if name := filepath.Base(path); !slices.Contains(except, name) {
				files[name] = string(content(t, path))
			}
		}
		return files
	}
	gotFiles, wantFiles := load(got), load(want)
	same(t, "number of files", len(gotFiles), len(wantFiles))
	for name, data := range wantFiles {
		if gotFiles[name] != data {
			t.Errorf("%s differs: %d bytes, want %d", name, len(gotFiles[name]), len(data))
		}
	}
}

// The fixtures were written by the reference library. Only the locations with mapping tables or
// clock offsets have to change.
func TestCopyHasTheLibrarysBytes(t *testing.T) {
	corrected := []string{"1.def", "1.evt", "2.def", "2.evt", "3.def"}
	for name, except := range map[string][]string{
		"every-record": corrected, "every-record/with-thumbnail": corrected, "multi-chunk": {"7.def", "7.evt"},
	} {
		t.Run(name, func(t *testing.T) {
			anchor := bundled(t, name)
			copied, ledger := written(t, mustOpen(t, anchor))
			same(t, "losses", lossesOf(ledger), noLosses)
			sameFiles(t, copied, anchor, except...)
			same(t, "events", eventsOf(t, mustOpen(t, copied)), eventsOf(t, mustOpen(t, anchor)))
		})
	}
}

// The fixture has the events of location 0 again at location 1, and those of 3 at 2, in local ids.
// They refer to the same definitions, while their numbers differ.
func TestMappingTables(t *testing.T) {
	source := mustOpen(t, bundled(t, "every-record"))
	references := func(stream int) []string {
		b := testkit.Must(readStream(source, stream, readOptions()))
		for i := range b.Events {
			e := &b.Events[i]
			e.Time, e.Location = 0, 0
			for _, f := range e.Kind.Fields() {
				if f.Type != model.TypeRef || f.Target == model.DefLocation {
					f.Set(e, 0)
				}
			}
		}
		return spellEvents(source.Definitions(), b)
	}
	same(t, "dense and sparse", references(1), references(0))
	same(t, "sparse and dense", references(2), references(3))
}

// Small windows and batches send every record through the general path and across the borders.
func TestReadOptionsChangeNothing(t *testing.T) {
	load, _ := written(t, stencil(300))
	for _, anchor := range []string{bundled(t, "multi-chunk"), bundled(t, "every-record"), load} {
		source := mustOpen(t, anchor)
		for stream, described := range source.Streams() {
			want := testkit.Must(readStream(source, stream, readOptions()))
			for _, o := range []struct{ events, buffer, workers int }{{1, 1, 1}, {7, 700, 2}, {1024, 1 << 20, 3}} {
				var progress int64
				options := model.ReadOptions{
					Events: o.events, Buffer: o.buffer, Workers: o.workers, Ledger: new(model.Ledger), Progress: func(n int64) { progress += n },
				}
				got := testkit.Must(readStream(source, stream, options))
				if !sameEvents(got, want) || progress != described.Size || len(options.Ledger.Notes()) > 0 {
					t.Errorf("%s, stream %d, %+v: %d events and %d bytes, want %d and %d; notes %v",
						anchor, stream, o, len(got.Events), progress, len(want.Events), described.Size, options.Ledger.Notes())
				}
			}
		}
	}
}

func sameEvents(a, b *model.Batch) bool {
	return slices.EqualFunc(a.Events, b.Events, func(x, y model.Event) bool {
		return x.Bare() == y.Bare() && slices.Equal(a.Values(&x), b.Values(&y)) && slices.Equal(a.Attrs(&x), b.Attrs(&y))
	})
}

func TestClosingStopsTheWorkers(t *testing.T) {
	options := readOptions()
	options.Workers, options.Events = 2, 1<<20
	source := mustOpen(t, bundled(t, "multi-chunk"))
	for stream := range source.Streams() {
		r := testkit.Must(source.Open(stream, options))
		testkit.NoError(t, r.Close())
	}
	same(t, "notes on streams that were not read", options.Ledger.Notes(), []model.Note{})
}

func TestOutputDoesNotDependOnJobs(t *testing.T) {
	trace := randomTrace(rand.New(rand.NewPCG(9, 9)), 5, 200)
	for at := range trace.Defs.Locations.All() {
		trace.SetData(trace.Add(model.Comment, at, math.MaxUint64), fmt.Append(nil, "the end of ", at))
	}
	var anchors []string
	for _, jobs := range []int{1, 4} {
		anchors = append(anchors, filepath.Join(t.TempDir(), "traces.otf2"))
		testkit.Must(tryWrite(t, anchors[len(anchors)-1], trace, convert.Options{Jobs: jobs}))
	}
	sameFiles(t, anchors[1], anchors[0])
}
