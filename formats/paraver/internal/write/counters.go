package write

import (
	"bytes"
	"fmt"
	"math"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// counter is a type of events that holds the values of a counter.
type counter struct {
	wire.Counter
	number   uint64
	def      *model.Counter
	isScoped bool
	// These decide the digits of a counter of fractions.
	largest      float64
	hasFractions bool
}

type counters struct {
	byKey    map[kit.Counter]*counter
	byNumber map[uint64]*counter
	// scopes has those of each counter and recorder.
	scopes     map[relate.Series]map[model.Value]bool
	scopeNames map[model.Value]string
	changed    int64
}

func (w *encoder) prepareCounters() {
	w.metrics = make([][]*counter, w.defs.Metrics.Len()+1)
	w.counters = counters{
		byKey: map[kit.Counter]*counter{}, byNumber: map[uint64]*counter{},
		scopes: map[relate.Series]map[model.Value]bool{}, scopeNames: relate.ScopeNames(w.defs, w.topology),
	}
	for ref, metric := range w.defs.Metrics.All() {
		for _, series := range relate.SeriesOf(w.defs, metric.Recorder, ref) {
			key := relate.Series{Counter: series.Counter, Recorder: series.Recorder}
			if w.counters.scopes[key] == nil {
				w.counters.scopes[key] = map[model.Value]bool{}
			}
			w.counters.scopes[key][series.Scope] = true
		}
	}
}

func (w *encoder) countersOf(ref model.Ref[model.Metric]) []*counter {
	if w.metrics[ref] == nil {
		for _, series := range relate.SeriesOf(w.defs, w.defs.Metrics.At(ref).Recorder, ref) {
			w.metrics[ref] = append(w.metrics[ref], w.counterOf(series))
		}
	}
	return w.metrics[ref]
}

func (w *encoder) counterOf(series relate.Series) *counter {
	all, def := &w.counters, w.defs.Counters.At(series.Counter)
	key := kit.Counter{
		Name: w.defs.Text(def.Name), Unit: w.defs.Text(def.Unit), Description: w.defs.Text(def.Description),
		Mode: def.Mode, Type: model.TypeUint64, Base: min(def.Base, model.BaseDecimal), Exponent: def.Exponent,
	}
	if def.Type.IsFloat() {
		key.Type = model.TypeFloat64
	} else if def.Type.IsSigned() {
		key.Type = model.TypeInt64
	}
	isScoped := series.Scope.Bits != 0 && len(all.scopes[relate.Series{Counter: series.Counter, Recorder: series.Recorder}]) > 1
	if isScoped {
		key.Name = fmt.Sprintf("%s (%s)", key.Name, all.scopeNames[series.Scope])
	}
	if all.byKey[key] != nil {
		return all.byKey[key]
	}
	c := &counter{Counter: wire.Counter{Counter: key}, number: wire.OwnCounter + uint64(len(all.byKey)), def: def, isScoped: isScoped}
	// Under Extrae's numbers, Paraver's views expect the increase since the thread's last value.
	isTotal := def.Mode == model.CounterAccumulated && key.Type != model.TypeFloat64
	if preset := wire.PresetType(key.Name); preset != 0 && all.byNumber[preset] == nil && (isTotal || relate.IsIncrease(def)) {
		c.number, c.IsIncrease = preset, isTotal
	}
	all.byKey[key], all.byNumber[c.number] = c, c
	return c
}

func (w *encoder) writeSample(b *model.Batch, e *model.Event, t *thread, now uint64) {
	list, values := w.countersOf(e.Metric().Metric), b.Values(e)
	if len(list) == 0 || len(values) == 0 {
		w.ledger.Refuse(e, noValues)
		return
	}
	if len(values) > len(list) {
		w.ledger.Add(model.FieldLost, e.Kind, excessValues)
		values = values[:len(list)]
	}
	line := w.startEvents(t, now)
	start := len(line)
	for i, v := range values {
		c := list[i]
		if c.isScoped {
			w.ledger.Add(model.FieldLost, e.Kind, perScope)
		}
		if c.Type != model.TypeFloat64 {
			line = w.appendWhole(line, t, c, v)
		}
	}
	if len(line) > start {
		w.endEvents(line)
	}
	for i, v := range values {
		if list[i].Type == model.TypeFloat64 {
			w.writeFraction(t, now, list[i], v.Float())
		}
	}
}

func (w *encoder) appendWhole(line []byte, t *thread, c *counter, v model.Value) []byte {
	value := v.Bits
	switch {
	case v.Type.IsFloat():
		value = uint64(rounded(v.Float()))
		if (model.Value{Type: c.Type, Bits: value}).Float() != v.Float() {
			w.counters.changed++
		}
	case int64(value) < 0 && v.Type.IsSigned() != c.Type.IsSigned():
		w.counters.changed++
	}
	if !c.IsIncrease {
		return appendValue(line, c.number, value, c.Type)
	}
	if t.totals == nil {
		t.totals = map[*counter]uint64{}
	}
	increase := value - t.totals[c]
	t.totals[c] = value
	return appendValue(line, c.number, increase, model.TypeInt64)
}

func appendValue(line []byte, eventType, value uint64, valueType model.Type) []byte {
	if valueType != model.TypeInt64 {
		return appendFields(line, eventType, value)
	}
	line = decimal.AppendUint(append(line, ':'), eventType)
	return decimal.AppendInt(append(line, ':'), int64(value))
}

// rounded returns the nearest whole number that 64 bits hold.
func rounded(f float64) int64 {
	const limit = 1<<63 - 1024
	if math.IsNaN(f) {
		return 0
	}
	return int64(max(min(math.Round(f), limit), -limit))
}

// writeFraction leaves the line unfinished, with the bits of its value: Paraver has only whole
// numbers, and a counter's largest value decides where the decimal point goes.
func (w *encoder) writeFraction(t *thread, now uint64, c *counter, value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		w.ledger.Add(model.FieldLost, model.MetricSample, notFinite)
		return
	}
	c.largest = max(c.largest, math.Abs(value))
	c.hasFractions = c.hasFractions || value != math.Trunc(value)
	w.draft.Buffer = append(w.draft.Buffer, unfinished)
	w.endEvents(appendFields(w.startEvents(t, now), c.number, math.Float64bits(value)))
}

// appendFraction completes a line of writeFraction.
func (w *encoder) appendFraction(dst, line []byte) []byte {
	valueAt := bytes.LastIndexByte(line, ':') + 1
	typeAt := bytes.LastIndexByte(line[:valueAt-1], ':') + 1
	number, _ := wire.Number(string(line[typeAt : valueAt-1]))
	bits, _ := wire.Number(string(line[valueAt:]))
	value, digits := math.Float64frombits(bits), w.counters.byNumber[number].Digits
	whole := rounded(value * math.Pow10(int(digits)))
	if wire.Fraction(whole, digits) != value {
		w.counters.changed++
	}
	return append(decimal.AppendInt(append(dst, line[:valueAt]...), whole), '\n')
}

// chooseDigits places the decimal point of each counter, and lists it in the .pcf.
func (w *encoder) chooseDigits() {
	// So many digits survive the way from a float64 to a whole number and back.
	const largestWhole = 1e15
	for _, c := range w.counters.byNumber {
		for c.hasFractions && c.Digits < wire.MostDigits && c.largest*math.Pow10(int(c.Digits+1)) < largestWhole {
			c.Digits++
		}
		t := w.pcf.Type(c.number)
		t.Counter, t.Label, t.Precision = &c.Counter, c.Name, c.Digits
		unit := relate.RecordedUnit(w.defs, c.def)
		if c.Base == model.BaseDecimal && c.Exponent < 0 && c.Exponent >= -wire.MostDigits {
			t.Precision += uint64(-c.Exponent)
			unit = c.Unit
		}
		if unit != "" && unit != "#" {
			t.Label += " [" + unit + "]"
		}
	}
}
