// Package table writes the calls, messages, collectives or metrics of a trace as a table.
package table

import (
	"fmt"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

// CSV is a table as comma-separated text. It can only be written.
var CSV = format("csv", "CSV table", func() file { return new(csvFile) })

// Parquet is a table in Apache Parquet, compressed with zstd. It can only be written.
var Parquet = format("parquet", "Parquet table", func() file { return new(parquetFile) })

const tableNames = "calls, messages, collectives or metrics"

var option = model.Option{Name: "table", Default: "calls", Usage: "what the rows of CSV and Parquet are: " + tableNames}

var holds = model.KindSet{}.With(model.Enter, model.Leave, model.Send, model.Recv, model.Collective, model.MetricSample,
	model.DefString, model.DefProcess, model.DefLocation, model.DefRegion, model.DefCounter, model.DefMetric,
	model.DefGroup, model.DefComm, model.DefOperation)

func format(name, title string, newFile func() file) model.Format {
	create := func(out model.Output) (model.Sink, error) {
		chosen := out.Options[option.Name]
		layout, known := layouts[chosen]
		if !known {
			return nil, fmt.Errorf("there is no table %q: --table takes %s", chosen, tableNames)
		}
		// Every table takes what a viewer takes, so that all count time from the same first event.
		target := timeline.Target{Kinds: timeline.Kinds.Without(model.Point)}
		return timeline.NewSink(out.Stream, target, &encoder{
			layout: layout, file: newFile(),
			elsewhere: "not part of the " + chosen + " table (see --table)",
		}), nil
	}
	return model.Format{
		Name: name, Title: title, Endings: []string{"." + name},
		Holds: holds, Options: []model.Option{option}, IsStream: timeline.Always, Create: create,
	}
}
