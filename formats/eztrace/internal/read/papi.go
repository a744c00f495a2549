package read

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

func papiRules() []rule {
	return []rule{
		{code: wire.CodeCounters, layout: "i"},
		{code: wire.CodeCounterSetup, layout: "ii", scan: (*firstPass).counterIndex},
		{code: wire.CodeCounterSetup, layout: textLayout, scan: (*firstPass).counterText},
		{code: wire.CodeCounterSample, layout: "ipi", scan: func(s *firstPass, f fields) { s.counter(f.Int()) },
			emit: (*thread).counterSample},
	}
}

// counter is a PAPI counter of one process.
type counter struct {
	texts  []string // its name, then its label
	metric model.Ref[model.Metric]
}

func (s *firstPass) counter(index int32) {
	if _, known := s.counters[index]; !known {
		put(&s.counters, index, counter{})
	}
}

func (s *firstPass) counterIndex(f fields) {
	s.thread.counter = f.Int()
	s.counter(s.thread.counter)
}

func (s *firstPass) counterText(f fields) {
	if c, known := s.counters[s.thread.counter]; known && len(c.texts) < 2 {
		s.counters[s.thread.counter] = counter{texts: append(c.texts, string(f.Text()))}
	}
}

// defineCounters makes one metric of the counters that have the same name in all processes.
func (s *source) defineCounters() {
	// What tracecvt writes as samples need not be increases, and only the definitions that are not
	// used here say which are.
	s.sumsCounters = !s.hasExtensions()
	mode := model.CounterAccumulated | model.CounterSinceStart
	if !s.sumsCounters {
		mode = model.CounterAbsolute | model.CounterAtPoint
	}
	byName := map[string]model.Ref[model.Metric]{}
	for _, p := range s.processes {
		for _, index := range slices.Sorted(maps.Keys(p.counters)) {
			var texts [2]string
			copy(texts[:], p.counters[index].texts)
			name := cmp.Or(texts[0], fmt.Sprint("PAPI counter ", index))
			if byName[name] == 0 {
				byName[name] = s.addMetric(model.Counter{
					Name: s.defs.Intern(name), Description: s.defs.Intern(texts[1]), Unit: s.defs.Intern("#"),
					Source: model.SourcePAPI, Mode: mode,
				})
			}
			p.counters[index] = counter{metric: byName[name]}
		}
	}
}

func (s *source) addMetric(c model.Counter) model.Ref[model.Metric] {
	c.Type, c.Base = model.TypeUint64, model.BaseDecimal
	return s.defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{s.defs.Counters.Add(c)}, Occurrence: model.OccursAnyTime})
}

// counterSample adds up the increases that EZTrace records, since an accumulated counter never falls.
func (t *thread) counterSample(f fields) {
	metric, value := t.counters[f.Int()].metric, f.Word()
	if t.reader.sumsCounters {
		value = relate.Plus(t.totals[metric], value)
		put(&t.totals, metric, value)
	}
	t.sample(metric, value)
}

func (t *thread) sample(metric model.Ref[model.Metric], value uint64) {
	e := t.add(model.MetricSample)
	e.Metric().Metric = metric
	t.reader.out.SetValues(e, []model.Value{{Type: model.TypeUint64, Bits: value}})
}
