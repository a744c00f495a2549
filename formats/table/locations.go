package table

import (
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

type locations struct {
	*encoder
	at timeline.Loc
}

func (t *locations) declare() []column {
	columns := append(t.place(&t.at), t.names("", &t.at, &t.at)...)
	for i := range columns {
		columns[i].group = ""
	}
	return columns
}

func (t *locations) begin() {}

func (t *locations) take(*model.Batch, *model.Event, int64) {}

func (t *locations) end() {
	for _, t.at = range t.Topology.Locations() {
		t.addRow()
	}
}
