package eztrace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

const (
	codeCounters      = modulePAPI | 0x0001
	codeCounterSetup  = modulePAPI | 0x0002 // three for each counter: its index, its name and a label
	codeCounterSample = modulePAPI | 0x0010
)

func papiRules() []rule {
	return []rule{
		{code: codeCounters, layout: "i"},
		{code: codeCounterSetup, layout: "ii", survey: (*survey).counterIndex},
		{code: codeCounterSetup, layout: textLayout, survey: (*survey).counterText},
		{code: codeCounterSample, layout: "ipi", survey: func(s *survey, f fields) { s.counter(f.int()) },
			emit: func(t *thread, f fields) { t.sample(t.counters[f.int()].metric, f.word()) }},
	}
}

// counter is a PAPI counter of one process.
type counter struct {
	texts  []string // its name, then its label
	metric model.Ref[model.Metric]
}

func (s *survey) counter(index int32) {
	if _, known := s.counters[index]; !known {
		put(&s.counters, index, counter{})
	}
}

func (s *survey) counterIndex(f fields) {
	s.thread.counter = f.int()
	s.counter(s.thread.counter)
}

func (s *survey) counterText(f fields) {
	if c, known := s.counters[s.thread.counter]; known && len(c.texts) < 2 {
		s.counters[s.thread.counter] = counter{texts: append(c.texts, string(f.text()))}
	}
}

// defineCounters makes one metric of the counters that have the same name in all processes.
func (s *source) defineCounters() {
	const sourcePAPI = 1
	byName := map[string]model.Ref[model.Metric]{}
	for _, p := range s.processes {
		for _, index := range slices.Sorted(maps.Keys(p.counters)) {
			var texts [2]string
			copy(texts[:], p.counters[index].texts)
			name := cmp.Or(texts[0], fmt.Sprint("PAPI counter ", index))
			if byName[name] == 0 {
				byName[name] = s.addMetric(model.Counter{
					Name: s.defs.Intern(name), Description: s.defs.Intern(texts[1]), Unit: s.defs.Intern("#"),
					Source: sourcePAPI, Mode: model.CounterAccumulated | model.CounterSinceLast,
				})
			}
			p.counters[index] = counter{metric: byName[name]}
		}
	}
}

func (s *source) addMetric(c model.Counter) model.Ref[model.Metric] {
	const asynchronous, decimal = 2, 1
	c.Type, c.Base = model.TypeUint64, decimal
	return s.defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{s.defs.Counters.Add(c)}, Occurrence: asynchronous})
}

func (t *thread) sample(metric model.Ref[model.Metric], value uint64) {
	e := t.add(model.MetricSample)
	e.Metric().Metric = metric
	t.reader.out.SetValues(e, []model.Value{{Type: model.TypeUint64, Bits: value}})
}
