// Package table writes the calls, messages, collectives, metrics, file operations or locations of a trace as a table.
package table

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	words "github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/internal/waiting"
	"github.com/tracecvt/tracecvt/model"
)

// CSV is a table as comma-separated text. It can only be written.
var CSV = format("csv", "CSV table", func(int) file { return new(csvFile) })

// Parquet is a table in Apache Parquet, compressed with zstd. It can only be written.
var Parquet = format("parquet", "Parquet table", func(jobs int) file { return &parquetFile{jobs: jobs} })

const tableNames = "calls, messages, collectives, metrics, io or locations"

var (
	tableOption   = model.Option{Name: "table", Default: "calls", Usage: "what the rows of CSV and Parquet are: " + tableNames}
	columnsOption = model.Option{Name: "columns", Usage: "add this `list` of columns to CSV and Parquet, such as node,caller,wait; or all"}
)

var holds = relate.FileKinds.With(model.Enter, model.Leave, model.Send, model.Recv, model.Collective, model.MetricSample,
	model.DetachedEnter, model.DetachedLeave,
	model.DefString, model.DefProcess, model.DefLocation, model.DefRegion, model.DefCounter, model.DefMetric,
	model.DefGroup, model.DefComm, model.DefOperation, model.DefNode, model.DefFile, model.DefHandle, model.DefIoParadigm)

func format(name, title string, newFile func(jobs int) file) model.Format {
	return model.Format{
		Name: name, Title: title, Endings: []string{"." + name},
		Holds: holds, Options: []model.Option{tableOption, columnsOption}, IsStream: timeline.Always,
		Create: func(out model.Output) (model.Sink, error) { return create(out, newFile(max(out.Jobs, 1))) },
	}
}

func create(out model.Output, f file) (_ model.Sink, err error) {
	chosen := out.Options[tableOption.Name]
	layout, known := layouts[chosen]
	if !known {
		return nil, fmt.Errorf("there is no table %q: --table takes %s%s", chosen, tableNames, suggest(chosen, slices.Sorted(maps.Keys(layouts))))
	}
	w := &encoder{
		kinds: layout.kinds, file: f,
		elsewhere: model.Cause{Code: "in-another-table", Reason: "not part of the " + chosen + " table (see --table)"},
	}
	w.rows = layout.rows(w)
	w.columns, err = choose(w.rows.declare(), chosen, out.Options[columnsOption.Name])
	if err != nil {
		return nil, err
	}
	target := timeline.Target{HasSource: w.has(sourceGroup), Needs: model.Needs{
		Kinds: consume.Related.Without(model.Point), Monotonic: true, Calls: model.CallsPaired, Matchable: chosen == "messages",
	}}
	if w.has(attributesGroup) {
		target.Attributes = layout.kinds.Without(model.IrecvRequest)
	}
	if w.has(waitGroup) {
		target.Kinds, target.Matchable = waiting.Needs.Kinds.Without(model.Point), true
	}
	inOrder := timeline.NewSink(out, target, w).(sink)
	calls, isCalls := w.rows.(*calls)
	switch {
	case w.has(waitGroup):
		w.waits = &waits{sink: inOrder, encoder: w, folder: out.Scratch}
		return w.waits, nil
	case isCalls && !w.has(attributesGroup) && !w.has(countersGroup):
		return &slabCalls{sink: inOrder, calls: calls}, nil
	default:
		return inOrder, nil
	}
}

func suggest(word string, names []string) string {
	return words.DidYouMean(words.Likeliest(word, names))
}
