package relate

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Series identifies the values that belong on one curve. A counter that is part of several
// metrics still has one series for each recorder and scope.
type Series struct {
	Counter  model.Ref[model.Counter]
	Recorder topology.Loc
	Scope    model.Value // the zero value if the values describe the recorder itself
}

// SeriesOf returns the series of each value in a location's samples of a metric.
func SeriesOf(defs *model.Definitions, recorder topology.Loc, ref model.Ref[model.Metric]) []Series {
	metric := defs.Metrics.At(ref)
	scope := metric.Scope
	if DescribesRecorder(metric, recorder) {
		scope = model.Value{}
	}
	series := make([]Series, len(metric.Counters))
	for i, counter := range metric.Counters {
		series[i] = Series{counter, recorder, scope}
	}
	return series
}

// DescribesRecorder reports whether the values of a metric describe the location that records them.
func DescribesRecorder(metric *model.Metric, recorder topology.Loc) bool {
	return !isScope(metric.Scope) || metric.Scope == recorder.Value()
}

func isScope(v model.Value) bool { return v.Type == model.TypeRef && v.Bits != 0 }

// ScopeNames returns a name for the scope of each metric, and no two are alike. A scope keeps its
// own name if it can. Otherwise its place in the machine tells it apart: "host/package 1/core 0".
func ScopeNames(defs *model.Definitions, t *topology.Topology) map[model.Value]string {
	var scopes []model.Value
	var locations []string
	names, uses := map[model.Value]string{}, map[string]int{}
	for _, metric := range defs.Metrics.All() {
		scope := metric.Scope
		if !isScope(scope) || names[scope] != "" {
			continue
		}
		if scope.Target != model.DefLocation {
			names[scope] = ownName(defs, scope)
		} else {
			if locations == nil {
				locations = t.UniqueNames()
			}
			names[scope] = locations[scope.Bits]
		}
		scopes = append(scopes, scope)
		uses[names[scope]]++
	}
	taken := map[string]int{}
	for _, scope := range scopes {
		name := names[scope]
		if uses[name] > 1 {
			name = placedName(defs, scope, name)
		}
		for taken[name] > 0 {
			taken[name]++
			name = fmt.Sprint(name, " #", taken[name])
		}
		taken[name] = 1
		names[scope] = name
	}
	return names
}

func ownName(defs *model.Definitions, scope model.Value) string {
	name := ""
	if field := Field(scope.Target, "name"); field != nil && field.Target == model.DefString {
		name = defs.Text(model.Ref[model.String](field.Values(defs.At(scope.Target, uint32(scope.Bits)))[0].Bits))
	}
	kind := strings.ToLower(strings.TrimPrefix(scope.Target.String(), "Def"))
	return cmp.Or(name, fmt.Sprint(kind, " ", scope.Bits))
}

func placedName(defs *model.Definitions, scope model.Value, name string) string {
	// The bound ends the walk in a tree of nodes that has a cycle.
	const deepest = 16
	var path []string
	node := model.Ref[model.Node](scope.Bits)
	if scope.Target != model.DefNode {
		path, node = []string{name}, 0
	}
	if scope.Target == model.DefProcess {
		node = defs.Processes.At(model.Ref[model.Process](scope.Bits)).Node
	}
	for ; node != 0 && len(path) < deepest; node = defs.Nodes.At(node).Parent {
		step, class := ownName(defs, node.Value()), defs.Text(defs.Nodes.At(node).Class)
		if !strings.HasPrefix(step, class) {
			step = class + " " + step
		}
		path = append(path, step)
	}
	slices.Reverse(path)
	return strings.Join(path, "/")
}

// DescribesPast reports whether a value of the counter describes the time since the sample before
// it. Any other value holds at its own time, or from then on.
func DescribesPast(c *model.Counter) bool { return c.Mode&0xf0 == model.CounterSinceLast }

// DescribesFuture reports whether a value of the counter describes the time until the next sample.
func DescribesFuture(c *model.Counter) bool { return c.Mode&0xf0 == model.CounterUntilNext }

// IsIncrease reports whether the values of a counter are changes, and no levels or totals.
func IsIncrease(c *model.Counter) bool { return c.Mode&0x0f == model.CounterRelative }

// IsAccumulated reports whether the values of a counter are totals so far, which never fall.
func IsAccumulated(c *model.Counter) bool { return c.Mode&0x0f == model.CounterAccumulated }

// Increase returns how far an accumulated counter has risen between two values, or false if it has
// fallen, as it does when it is reset. Integers are subtracted exactly.
func Increase(from, to model.Value) (model.Value, bool) {
	if from.Type.IsFloat() || to.Type.IsFloat() {
		increase := to.Float() - from.Float()
		return Float(increase), increase >= 0 && increase <= math.MaxFloat64
	}
	increase := to.Bits - from.Bits
	return model.Value{Type: model.TypeInt64, Bits: increase}, int64(increase) >= 0
}

// Sum adds a counter's increase to the sum of those before, which is the zero Value at first.
func Sum(sum, increase model.Value) model.Value {
	if sum.Type.IsFloat() || increase.Type.IsFloat() {
		return Float(sum.Float() + increase.Float())
	}
	return model.Value{Type: model.TypeInt64, Bits: sum.Bits + increase.Bits}
}

// RateUnit returns the unit of a counter's scaled increase in a second, such as "J/s".
func RateUnit(defs *model.Definitions, c *model.Counter) string {
	unit := ScaledUnit(defs, c)
	if unit == "" || unit == "#" {
		unit = "1"
	}
	return unit + "/s"
}

func base(c *model.Counter) uint64 {
	if c.Base == model.BaseBinary {
		return 2
	}
	return 10
}

// RecordedUnit returns the unit of a counter's values as they are recorded, such as "10^-3 W".
func RecordedUnit(defs *model.Definitions, c *model.Counter) string {
	unit := defs.Text(c.Unit)
	if c.Exponent == 0 {
		return unit
	}
	return strings.TrimSuffix(fmt.Sprint(base(c), "^", c.Exponent, " ", unit), " ")
}

// canScale is false for an exponent so far out that scaling would turn values to 0 or infinity.
func canScale(c *model.Counter) bool { return c.Exponent >= -200 && c.Exponent <= 200 }

// ScaledUnit returns the unit of the values that [Scaled] gives, such as "W".
func ScaledUnit(defs *model.Definitions, c *model.Counter) string {
	if canScale(c) {
		return defs.Text(c.Unit)
	}
	return RecordedUnit(defs, c)
}

// Scaled applies a counter's scale to a value: 200000 × 10^-3 gives 200. An integer stays one if
// the scale is a whole number and the product fits.
func Scaled(c *model.Counter, v model.Value) model.Value {
	if c.Exponent == 0 || !canScale(c) {
		return v
	}
	digits := int(max(c.Exponent, -c.Exponent))
	factor := math.Pow10(digits)
	if base(c) == 2 {
		factor = math.Ldexp(1, digits)
	}
	if c.Exponent < 0 {
		// Dividing rounds once. Multiplying by 0.001, which no float holds, would round twice.
		return Float(v.Float() / factor)
	}
	if !v.Type.IsFloat() && factor < math.MaxInt64 {
		if high, low := bits.Mul64(v.Bits, uint64(factor)); high == 0 && low <= math.MaxInt64 {
			return model.Value{Type: model.TypeInt64, Bits: low}
		}
	}
	return Float(v.Float() * factor)
}

// Float returns a floating-point number as a value.
func Float(f float64) model.Value {
	return model.Value{Type: model.TypeFloat64, Bits: math.Float64bits(f)}
}
