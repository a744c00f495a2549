package table

import (
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

type metrics struct {
	*encoder
	at     timeline.Loc
	series *timeline.Series
	value  model.Value
}

func (t *metrics) declare() []column {
	return slices.Concat(
		t.place(&t.at),
		[]column{
			always("metric", textColumn, func() model.Value { return text(t.series.Counter) }),
			always("time_ns", timeColumn, func() model.Value { return timeline.Int(t.Now) }),
			always("value", numberColumn, func() model.Value { return t.value }),
			orNull("unit", textColumn, func() model.Value { return text(t.series.Unit) }),
			orNull("scope", textColumn, func() model.Value { return text(t.series.Scope) }),
		},
		t.names("", &t.at, &t.at),
		[]column{further("mode", "mode", textColumn, func() model.Value { return t.word(t.Defs.Counters.At(t.series.Definition).Mode.String()) })},
	)
}

func (t *metrics) begin() {}

func (t *metrics) take(b *model.Batch, e *model.Event, _ int64) {
	values, series := t.Samples(b, e)
	for i, value := range values {
		t.at, t.series, t.value = e.Location, series[i], value
		t.addRow()
	}
}

func (t *metrics) end() {}
