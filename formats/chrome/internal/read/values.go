package read

import (
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// maxTextBytes is the memory that the different texts in a file's arguments may take as
	// definitions. Further ones travel with their events.
	maxTextBytes = 32 << 20
	// textOverhead is about what a text costs besides its bytes.
	textOverhead = 200
)

// attach makes attributes of arguments.
func (p *parser) attach(to *model.Event, args []arg) {
	if p.isShallow && !p.isFirst {
		return
	}
	p.attrs = p.attrs[:0]
	for i := range args {
		a := &args[i]
		if p.seen != pytorch {
			p.interpret(a)
		}
		c, value := p.attribute(a.key, a.number.Type == model.TypeNone), a.number
		if value.Type == model.TypeNone {
			value = p.text(a.text)
		}
		if p.isFirst {
			c.kind = wider(c.kind, a.number.Type)
		} else if c != nil {
			p.attrs = append(p.attrs, model.Attr{Key: p.f.Attributes.ByID(c.id), Value: c.fit(value)})
		}
	}
	if len(p.attrs) > 0 {
		p.f.Batch.SetAttrs(to, p.attrs)
	}
}

// attribute returns nil only if the file has changed since the first run.
func (p *parser) attribute(name string, isText bool) *column {
	columns, kind := p.attributes, model.TypeNone // a number's is settled once all files have been seen
	if isText {
		columns, kind = p.textAttributes, model.TypeRef
	}
	c := columns[name]
	if c == nil && p.isFirst {
		c = &column{id: uint64(len(p.attributes) + len(p.textAttributes)), name: strings.Clone(name)}
		columns[c.name] = c
		p.f.Attributes.Derived(c.id, func() kit.Attribute { return kit.Attribute{Name: c.name, Type: kind} })
	}
	return c
}

func (p *parser) text(text string) model.Value {
	ref := p.f.Texts.Known(text)
	switch {
	case ref != 0:
	case !p.isFirst:
		return p.f.Batch.AddBytes([]byte(text))
	case p.textBytes+len(text) < maxTextBytes:
		p.textBytes += len(text) + textOverhead
		ref = p.f.Texts.Named(strings.Clone(text))
	}
	return ref.Value()
}

// counterKey is a counter as a file spells it.
type counterKey struct{ name, id, key string }

// level is the mode of a counter of which nothing else is known.
const level = model.CounterAbsolute | model.CounterAtPoint

// counter takes a value for each argument.
func (p *parser) counter(e *event, ns int64) error {
	t := p.track(e)
	if e.tid == "" {
		t = p.mainTrack(e.pid)
	}
	for _, a := range e.args {
		value := number(a.text)
		if value.Type == model.TypeNone {
			p.f.Note(model.Dropped, model.MetricSample, textAsCounter)
			continue
		}
		c := p.series(counterKey{e.name, e.id, a.key}, func() kit.Counter {
			words := []string{e.name, e.id}
			if a.key != "value" && p.seen != tau {
				words = append(words, a.key)
			}
			return kit.Counter{Name: strings.Join(strings.Fields(strings.Join(words, " ")), " "), Mode: level}
		})
		p.sample(c, t, ns, value)
	}
	return nil
}

// series returns a counter. In the first run it calls describe for a new one.
func (p *parser) series(key counterKey, describe func() kit.Counter) *column {
	c := p.counters[key]
	if c == nil && p.isFirst {
		counter := describe()
		counter.Name, counter.Unit = strings.Clone(counter.Name), strings.Clone(counter.Unit)
		c = &column{id: uint64(len(p.counters)), name: counter.Name, kind: counter.Type}
		counter.Type = model.TypeNone // settled once all files have been seen
		p.counters[counterKey{strings.Clone(key.name), strings.Clone(key.id), strings.Clone(key.key)}] = c
		p.f.Counters.Define(c.id, counter)
	}
	return c
}

func (p *parser) sample(c *column, t *track, ns int64, value model.Value) {
	if c == nil {
		return
	}
	if p.isFirst {
		c.kind = wider(c.kind, value.Type)
	}
	p.f.Sample(p.location(t), p.at(ns), p.f.Counters.ByID(c.id), c.fit(value))
}
