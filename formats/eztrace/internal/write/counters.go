package write

import (
	"math"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// showSample restates the values of a sample as PAPI samples.
func (k *track) showSample(e *model.Event, values []model.Value) {
	metric := k.defs.Metrics.At(e.Metric().Metric)
	for i, counter := range metric.Counters[:min(len(metric.Counters), len(values))] {
		index, isShown := k.plan.indexes[counter]
		if !isShown {
			k.unshown[e.Kind]++
			continue
		}
		value, isExact := unsigned(values[i])
		// A PAPI sample is the increase since the one before.
		if k.defs.Counters.At(counter).Mode&0x0f == model.CounterAccumulated {
			series := relate.Series{Counter: counter, Recorder: e.Location, Scope: metric.Scope}
			before := k.totals[series]
			k.totals[series] = value
			isExact = isExact && value >= before
			value -= min(before, value)
		}
		if !isExact {
			k.ledger.Add(model.Rewritten, e.Kind, valueChanged)
		}
		k.packed(k.time, wire.CodeCounterSample, k.args[:0].PutInt(index).PutWord(value).PutInt(1))
	}
}

// unsigned returns the nearest value that a PAPI sample can have.
func unsigned(v model.Value) (nearest uint64, isExact bool) {
	switch f := v.Float(); {
	case !(f > 0): // also what is not a number
		return 0, f == 0
	case !v.Type.IsFloat():
		return v.Bits, true
	case f >= math.MaxUint64:
		return math.MaxUint64, false
	default:
		return uint64(math.Round(f)), f == math.Round(f)
	}
}
