// Package table writes the calls, messages, collectives or metrics of a trace as a table.
package table

import (
	"fmt"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/model"
)

// CSV is a table as comma-separated text. It can only be written.
var CSV = format("csv", "CSV table", func() file { return new(csvFile) })

// Parquet is a table in Apache Parquet, compressed with zstd. It can only be written.
var Parquet = format("parquet", "Parquet table", func() file { return new(parquetFile) })

const tableNames = "calls, messages, collectives or metrics"

var option = model.Option{Name: "table", Default: "calls", Usage: "what the rows of CSV and Parquet are: " + tableNames}

var holds = model.KindSet{}.With(model.Enter, model.Leave, model.Send, model.Recv, model.Collective, model.MetricSample,
	model.DetachedEnter, model.DetachedLeave,
	model.DefString, model.DefProcess, model.DefLocation, model.DefRegion, model.DefCounter, model.DefMetric,
	model.DefGroup, model.DefComm, model.DefOperation)

func format(name, title string, newFile func() file) model.Format {
	create := func(out model.Output) (model.Sink, error) {
		chosen := out.Options[option.Name]
		layout, known := layouts[chosen]
		if !known {
			return nil, fmt.Errorf("there is no table %q: --table takes %s", chosen, tableNames)
		}
		target := timeline.Target{Needs: model.Needs{
			Kinds: consume.Related.Without(model.Point), Monotonic: true, Calls: model.CallsPaired, Matchable: chosen == "messages",
		}}
		return timeline.NewSink(out, target, &encoder{
			layout: layout, file: newFile(),
			elsewhere: model.Cause{Code: "in-another-table", Reason: "not part of the " + chosen + " table (see --table)"},
		}), nil
	}
	return model.Format{
		Name: name, Title: title, Endings: []string{"." + name},
		Holds: holds, Options: []model.Option{option}, IsStream: timeline.Always, Create: create,
	}
}
