package write

import (
	"fmt"

	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// A value in OTF has only a counter and a process. Where one location records a counter for
// several scopes, each scope therefore gets a counter of its own.

// scopedCounter is a counter as it is defined for one scope.
type scopedCounter struct {
	of    model.Ref[model.Counter]
	name  string
	token uint32
}

// separateScopes returns the series that need a counter of their own, and claims their tokens.
func (c *outputDefs) separateScopes(n *numbering) map[relate.Series]*scopedCounter {
	var all []relate.Series
	scopes := map[relate.Series]map[model.Value]bool{} // by counter and recorder
	for ref, metric := range c.defs.Metrics.All() {
		for _, series := range relate.SeriesOf(c.defs, metric.Recorder, ref) {
			key := unscoped(series)
			if scopes[key] == nil {
				scopes[key] = map[model.Value]bool{}
			}
			scopes[key][series.Scope] = true
			all = append(all, series)
		}
	}
	names := relate.ScopeNames(c.defs, c.topology)
	separate := map[relate.Series]*scopedCounter{}
	for _, series := range all {
		if series.Scope.Bits == 0 || len(scopes[unscoped(series)]) == 1 || separate[series] != nil {
			continue
		}
		name := fmt.Sprintf("%s (%s)", c.defs.Text(c.defs.Counters.At(series.Counter).Name), names[series.Scope])
		counter := &scopedCounter{of: series.Counter, name: name}
		n.claim(wire.Counters, nil, &counter.token)
		separate[series] = counter
		c.scopedCounters = append(c.scopedCounters, counter)
	}
	return separate
}

// countScoped counts a sample that is written under the name of its scope. Close reports the sum.
func (w *writer) countScoped(e *model.Event) {
	if w.isScoped[e.Metric().Metric] {
		w.scopedSamples++
	}
}

func unscoped(s relate.Series) relate.Series {
	return relate.Series{Counter: s.Counter, Recorder: s.Recorder}
}

// listCounters gives each value of each metric its token, once those are settled.
func (c *outputDefs) listCounters(separate map[relate.Series]*scopedCounter) {
	c.countersOf = make([][]uint32, c.defs.Metrics.Len()+1)
	c.isScoped = make([]bool, len(c.countersOf))
	for i := range c.countersOf {
		ref := model.Ref[model.Metric](i)
		for _, series := range relate.SeriesOf(c.defs, c.defs.Metrics.At(ref).Recorder, ref) {
			token := c.token(series.Counter.Value())
			if counter := separate[series]; counter != nil {
				token = counter.token
				c.isScoped[ref] = true
			}
			c.countersOf[ref] = append(c.countersOf[ref], token)
		}
	}
}
