package write

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// Most formats have a record for each counter. In OTF2, counters that are read together are one
// class, and their sample comes right before the Enter or Leave that it belongs to.
//
// Which counters those are shows only in the events, and locations are written side by side. So
// each numbers its classes by itself, and a mapping table makes the ids global, as in Score-P.

type (
	counterRef = model.Ref[model.Counter]
	metricRef  = model.Ref[model.Metric]
)

const (
	maxClassSize = math.MaxUint8
	// maxClasses bounds the memory of a location whose counters come in ever new sets.
	maxClasses = 1024
)

// joiner arranges the samples of one location.
type joiner struct {
	defs    *model.Definitions
	classes [][]counterRef       // the kth has the reference defs.Metrics.Len()+1+k
	byKey   map[string]metricRef // by the bytes of the counters
	held    model.Batch          // the last events, which the next batch may continue
	last    model.Event          // the one before those

	joined, moved int64

	counters []counterRef // of the current run
	values   []model.Value
	key      []byte
}

// arrange rewrites a batch. Unless that is the last, its end may go to the next one.
func (j *joiner) arrange(b *model.Batch, isLast bool) {
	j.restoreHeld(b)
	events, kept, next := b.Events, 0, 0
	for next < len(events) {
		length := 1
		if events[next].Kind == model.MetricSample {
			length = j.findRun(b, events[next:])
			if next+length == len(events) && !isLast {
				break
			}
			kept = j.keepRun(b, kept, events[next:next+length])
		} else {
			if kept != next {
				events[kept] = events[next]
			}
			kept++
		}
		next += length
	}
	if !isLast && j.endsInBareEnter(events[:kept]) {
		kept--
		j.held.Append(b, &events[kept])
	}
	for i := next; i < len(events); i++ {
		j.held.Append(b, &events[i])
	}
	if kept > 0 {
		j.last = events[kept-1]
	}
	b.Events = events[:kept]
}

func (j *joiner) restoreHeld(b *model.Batch) {
	given := len(b.Events)
	for i := range j.held.Events {
		b.Append(&j.held, &j.held.Events[i])
	}
	j.held.Events = append(j.held.Events[:0], b.Events[given:]...)
	b.Events = slices.Insert(b.Events[:given], 0, j.held.Events...)
	j.held.Reset()
}

// findRun returns how many of the leading events are read together, which is at least 1.
func (j *joiner) findRun(b *model.Batch, events []model.Event) int {
	j.counters, j.values = j.counters[:0], j.values[:0]
	for i := range events[:min(len(events), maxClassSize)] {
		e := &events[i]
		if e.Kind != model.MetricSample || e.Time != events[0].Time {
			break
		}
		metric, values := j.defs.Metrics.At(e.Metric().Metric), b.Values(e)
		isSingle := isOrdinaryClass(metric) && len(metric.Counters) == 1 && len(values) == 1 && len(b.Attrs(e)) == 0
		if !isSingle || slices.Contains(j.counters, metric.Counters[0]) {
			break
		}
		j.counters, j.values = append(j.counters, metric.Counters[0]), append(j.values, values[0])
	}
	return max(len(j.counters), 1)
}

// keepRun puts a run after the events that are kept, and returns their new number.
func (j *joiner) keepRun(b *model.Batch, kept int, run []model.Event) int {
	if len(run) > 1 {
		class := j.classOfRun()
		if class != 0 {
			j.joined += int64(len(run))
			run = run[:1]
			run[0].Metric().Metric = class
			b.SetValues(&run[0], j.values)
		}
	}
	if !j.endsInBareEnter(b.Events[:kept]) || b.Events[kept-1].Time != run[0].Time {
		return kept + copy(b.Events[kept:], run)
	}
	enter := b.Events[kept-1]
	copy(b.Events[kept-1:], run)
	b.Events[kept-1+len(run)] = enter
	j.moved++
	return kept + len(run)
}

// endsInBareEnter reports whether the last event is an Enter that has no sample before it.
func (j *joiner) endsInBareEnter(events []model.Event) bool {
	if len(events) == 0 || events[len(events)-1].Kind != model.Enter {
		return false
	}
	before := &j.last
	if len(events) > 1 {
		before = &events[len(events)-2]
	}
	return before.Kind != model.MetricSample || before.Time != events[len(events)-1].Time
}

// classOfRun returns 0 if the location has no room for another class.
func (j *joiner) classOfRun() metricRef {
	j.key = appendKey(j.key[:0], j.counters)
	class := j.byKey[string(j.key)]
	if class != 0 || len(j.classes) == maxClasses {
		return class
	}
	if j.byKey == nil {
		j.byKey = map[string]metricRef{}
	}
	j.classes = append(j.classes, slices.Clone(j.counters))
	class = metricRef(j.defs.Metrics.Len() + len(j.classes))
	j.byKey[string(j.key)] = class
	return class
}

func appendKey(key []byte, counters []counterRef) []byte {
	for _, counter := range counters {
		key = binary.AppendUvarint(key, uint64(counter))
	}
	return key
}

// metricID returns the id that a location's events have for a metric. That of a joiner's class is
// its reference, which is above all other ids.
func (w *writer) metricID(ref metricRef) uint64 {
	if known := w.ids[model.DefMetric]; int(ref) < len(known) {
		return known[ref]
	}
	return uint64(ref)
}

// localMetric is an entry of a location's mapping table.
type localMetric struct {
	id     uint64
	global metricRef
}

// defineClasses adds the classes that the locations have found.
func (s *sink) defineClasses() {
	firstLocal := uint64(s.defs.Metrics.Len() + 1)
	byKey := map[string]metricRef{}
	displaced := s.displaceFirstClass(byKey)
	for i := range s.results {
		result := &s.results[i]
		if displaced != 0 {
			result.metrics = append(result.metrics, localMetric{0, displaced})
		}
		for k, counters := range result.Classes {
			key := string(appendKey(nil, counters))
			if byKey[key] == 0 {
				byKey[key] = s.defs.Metrics.Add(model.Metric{Counters: counters, Occurrence: model.OccursAnyTime})
			}
			result.metrics = append(result.metrics, localMetric{firstLocal + uint64(k), byKey[key]})
		}
	}
}

// displaceFirstClass gives id 0 to a joined class that has the same counter, since pipit knows
// only the first class. It returns the metric that stands for the earlier one, or 0.
func (s *sink) displaceFirstClass(byKey map[string]metricRef) metricRef {
	ref := metricRef(max(slices.Index(s.ids[model.DefMetric], 0), 0))
	first := s.defs.Metrics.At(ref)
	if !isOrdinaryClass(first) || len(first.Counters) > 1 {
		return 0
	}
	for _, result := range s.results {
		for _, counters := range result.Classes {
			if slices.Contains(counters, first.Counters[0]) {
				earlier := *first
				first.Counters, first.Occurrence = counters, model.OccursAnyTime
				byKey[string(appendKey(nil, counters))] = ref
				return s.defs.Metrics.Add(earlier)
			}
		}
	}
	return 0
}

// metricTable returns a location's local definitions, which are just this mapping table.
func (s *sink) metricTable(entries []localMetric) *recordList {
	list := new(recordList)
	p := &list.payloads
	p.Data = append(p.Data, schema.RefCodes[model.DefMetric]-schema.FirstRefCode)
	p.Packed(uint64(len(entries)), 8)
	p.Data = append(p.Data, wire.SparseTable)
	for _, entry := range entries {
		p.Packed(entry.id, 8)
		p.Packed(s.ids[model.DefMetric][entry.global], 8)
	}
	list.end(wire.IDMappingTable)
	return list
}
