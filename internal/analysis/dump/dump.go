// Package dump prints every record of a trace on one line, by walking the table of kinds.
package dump

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/analysis/news"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// printer builds lines in one style, for one goroutine.
type printer struct {
	style
	*slab.Slab
	times decimal.Series
	defs  *model.Definitions
	names names
	// What repeats on every line is spelled once.
	kinds     [256]kindText
	locations []string
	calls     [][2]string // by region: the rest of the line of an Enter and of a Leave
}

// mostSpelled is for how many definitions of a kind the text is kept. The rest are spelled each time.
const mostSpelled = 1 << 17

type kindText struct {
	name   string
	fields []fieldText
}

type fieldText struct {
	model.Field
	key   string
	known map[uint64]string // the whole field by its value, for enumerations and flags
	refs  []string          // the whole field by index, for references
}

// sink prints the header, the definitions, and then the events in time order.
type sink struct {
	style style
	names names
	file  *slab.Writer
}

// Write prints the definitions, and then the events in time order, one on each line. It returns
// what was missing, mended or changed on the way.
func Write(ctx context.Context, out io.Writer, source model.Source, asJSON bool, options convert.Options) ([]model.Note, error) {
	s := &sink{style: textStyle}
	if asJSON {
		s.style = jsonStyle
	}
	s.file = slab.NewWriter(out, s)
	ledger, err := convert.Copy(ctx, s, source, options)
	if err != nil {
		return nil, err
	}
	return news.Of(ledger.Notes(), model.AllKinds()), nil
}

func (*sink) Needs(*model.Definitions) model.Needs { return consume.Everything() }

func (s *sink) Begin(defs *model.Definitions, _ *model.Ledger) ([]model.Stream, error) {
	s.names = newNames(defs)
	s.newPrinter(&s.file.Edge).definitions()
	return topology.OneStream(defs), s.file.Flush()
}

func (s *sink) Open(int, int) (model.Writer, error) { return s.file, nil }
func (*sink) End(context.Context) error             { return nil }

func (*sink) Start(*model.Event)                      {}
func (*sink) NewDecider() func(*slab.Run) error       { return slab.KeepAll }
func (s *sink) NewSpeller(to *slab.Slab) slab.Speller { return s.newPrinter(to) }

func (s *sink) newPrinter(to *slab.Slab) *printer {
	defs := s.names.defs
	p := &printer{style: s.style, Slab: to, defs: defs, names: s.names}
	p.locations = make([]string, defs.Locations.Len()+1)
	p.calls = make([][2]string, min(defs.Regions.Len()+1, mostSpelled))
	for k := range model.Kinds() {
		p.kinds[k].name = p.eventKind(k.String())
		for _, field := range k.Fields() {
			text := fieldText{Field: field, key: p.key(field.Name)}
			if field.Label(1) != "" {
				text.known = map[uint64]string{}
			}
			p.kinds[k].fields = append(p.kinds[k].fields, text)
		}
	}
	return p
}

func (p *printer) definitions() {
	p.header()
	for index, def := range p.defs.All() {
		// Strings show where they are used, and a decoder's own inventions are no records.
		if def.Kind() == model.DefRecordType || def.Kind() == model.DefString && def.Identity().State == model.Implied {
			continue
		}
		p.definition(index, def)
		p.Spill()
		if p.Err() != nil {
			return
		}
	}
}

func (p *printer) add(parts ...string) {
	for _, part := range parts {
		p.Out = append(p.Out, part...)
	}
}

func (p *printer) addText(name, text string) {
	if text != "" {
		p.add(p.key(name), p.quote(text))
	}
}

func (p *printer) addNumber(name string, n uint64) { p.add(p.key(name), strconv.FormatUint(n, 10)) }

func (p *printer) header() {
	h, clock := &p.defs.Header, &p.defs.Clock
	p.add(p.record("Trace"))
	p.addText("format", h.Format)
	p.addText("version", h.Version)
	p.addText("creator", h.Creator)
	p.addText("description", h.Description)
	p.addText("machine", h.Machine)
	if h.TraceID != 0 {
		p.addText("trace_id", strconv.FormatUint(h.TraceID, 16))
	}
	for _, property := range h.Properties {
		p.add(p.end, p.record("TraceProperty"), p.key("name"), p.quote(property.Name), p.key("value"), p.quote(property.Value))
	}
	p.add(p.end, p.record("Clock"))
	p.addNumber("resolution", clock.Resolution)
	if clock.HasRange {
		p.addNumber("start", clock.Start)
		p.addNumber("length", clock.Length)
	}
	if !clock.Wall.IsZero() {
		p.addText("date", clock.Wall.UTC().Format(time.RFC3339Nano))
	}
	p.add(p.end)
}

func (p *printer) definition(index uint32, def model.Definition) {
	k := def.Kind()
	p.add(p.record(k.String()))
	p.addNumber("id", p.names.id(k, index))
	if state := def.Identity().State; state == model.Implied {
		p.add(p.key("implied"), "true")
	} else if state == model.Undefined {
		p.add(p.key("undefined"), "true")
	}
	for i := range p.kinds[k].fields {
		switch f := &p.kinds[k].fields[i]; {
		case f.IsText:
			p.addText(f.Name, f.Text(def))
		case f.IsList && k == model.DefNative:
			p.nativeValues(def.(*model.Native).Type, f.Values(def))
		case f.IsList:
			p.list(f.key, f.Values(def))
		default:
			p.field(f, f.Values(def)[0])
		}
	}
	p.add(p.end)
}

func (*printer) Settle(*slab.Key) {}

func (p *printer) Spell(keys []slab.Key) {
	for i := range keys {
		b, e := p.Event(&keys[i])
		if p.locations[e.Location] == "" {
			p.locations[e.Location] = p.location(p.names.of(e.Location.Value()))
		}
		line := p.times.Append(append(p.Out, p.time...), e.Time)
		line = append(line, p.locations[e.Location]...)
		p.Out = line
		if e.Kind != model.Enter && e.Kind != model.Leave || e.HasPayload() || e.Call().Region >= mostSpelled {
			p.event(b, e)
		} else if known := &p.calls[e.Call().Region][e.Kind-model.Enter]; *known != "" {
			p.Out = append(p.Out, *known...)
		} else {
			p.event(b, e)
			*known = string(p.Out[len(line):])
		}
		p.Spill()
	}
}

// event prints all that follows the time and the location.
func (p *printer) event(b *model.Batch, e *model.Event) {
	kind := &p.kinds[e.Kind]
	p.Out = append(p.Out, kind.name...)
	for i := range kind.fields {
		p.field(&kind.fields[i], kind.fields[i].Get(e))
	}
	if e.HasPayload() {
		p.payload(b, e)
	}
	p.Out = append(p.Out, p.end...)
}

func (p *printer) field(f *fieldText, v model.Value) {
	switch {
	case f.Type == model.TypeRef && v.Bits >= mostSpelled:
		p.Out = append(p.Out, p.reference(f.Name, p.names.of(v))...)
	case f.Type == model.TypeRef:
		if f.refs == nil {
			f.refs = make([]string, min(p.defs.Len(f.Target)+1, mostSpelled))
		}
		if f.refs[v.Bits] == "" {
			f.refs[v.Bits] = p.reference(f.Name, p.names.of(v))
		}
		p.Out = append(p.Out, f.refs[v.Bits]...)
	case f.known != nil:
		text := f.known[v.Bits]
		if text == "" {
			text = f.key + p.word(cmp.Or(f.Label(v.Bits), "none"))
			if len(f.known) < 256 {
				f.known[v.Bits] = text
			}
		}
		p.Out = append(p.Out, text...)
	case v.Bits == uint64(model.NoRank) && f.Name == "rank":
		p.add(f.key, p.none)
	default:
		p.Out = append(p.Out, f.key...)
		p.value(v)
	}
}

func (p *printer) payload(b *model.Batch, e *model.Event) {
	if e.Kind >= model.NativeEvent {
		p.nativeValues(e.Native().Type, b.Values(e))
	} else {
		p.list(p.values, b.Values(e))
	}
	p.addText("text", string(b.Data(e)))
	for i, attr := range b.Attrs(e) {
		if i == 0 {
			p.add(p.key("attributes"), "{")
		} else {
			p.add(p.comma)
		}
		p.add(p.quote(p.names.of(attr.Key.Value()).text), p.colon)
		if attr.Type == model.TypeBytes {
			p.bytes(b.Bytes(attr.Value))
		} else {
			p.value(attr.Value)
		}
		if i == len(b.Attrs(e))-1 {
			p.add("}")
		}
	}
}

// nativeValues prints the values of a format's own record under the names that its type gives.
// The last name takes any values that are left over.
func (p *printer) nativeValues(recordType model.Ref[model.RecordType], values []model.Value) {
	names := p.defs.RecordTypes.At(recordType).Fields
	if len(names) == 0 || len(values) == 0 {
		p.list(p.values, values)
		return
	}
	p.add(p.key("fields"), "{")
	for i, name := range names[:min(len(names), len(values))] {
		if i > 0 {
			p.add(p.comma)
		}
		p.add(p.word(name), p.colon)
		if i == len(names)-1 && len(values) > len(names) {
			p.list("", values[i:])
		} else {
			p.value(values[i])
		}
	}
	p.add("}")
}

func (p *printer) list(key string, values []model.Value) {
	if len(values) == 0 {
		return
	}
	p.add(key, "[")
	for i, v := range values {
		if i > 0 {
			p.add(p.comma)
		}
		p.value(v)
	}
	p.add("]")
}
