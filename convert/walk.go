package convert

import (
	"context"
	"fmt"

	"github.com/tracecvt/tracecvt/convert/internal/cut"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/model"
)

// Walk calls visit for the events of the given locations, or of all if none are given, in time
// order and as they were recorded. The batch holds the event's attributes, values and text. An
// error from visit ends the walk.
func Walk(ctx context.Context, source model.Source, visit func(*model.Event, *model.Batch) error, locations ...model.Ref[model.Location]) error {
	wanted := make([]bool, source.Definitions().Locations.Len()+1)
	for _, loc := range locations {
		if int(loc) >= len(wanted) {
			return fmt.Errorf("convert: Walk: the trace has no location %d", loc)
		}
		wanted[loc] = true
	}
	isWanted := func(loc model.Ref[model.Location]) bool { return wanted[loc] || len(locations) == 0 }
	sink := &consume.InOrder{Takes: consume.Everything(), Take: func(b *model.Batch) error {
		for i := range b.Events {
			if e := &b.Events[i]; isWanted(e.Location) {
				if err := visit(e, b); err != nil {
					return err
				}
			}
		}
		return nil
	}}
	_, err := Copy(ctx, sink, cut.StreamsWith(source, isWanted), Options{})
	return err
}
