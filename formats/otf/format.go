// Package otf reads and writes OTF 1.x traces.
//
// A trace is a master file and, for each stream, text files with one record a line. One
// grammar describes those lines for both directions.
package otf

import "github.com/tracecvt/tracecvt/model"

const (
	formatName     = "otf"
	optionLong     = "otf-long"
	optionCompress = "otf-compress"
	optionStreams  = "otf-streams"
)

// Format is Open Trace Format 1.
var Format = model.Format{
	Name:    formatName,
	Title:   "Open Trace Format 1",
	Endings: []string{masterEnding},
	Holds:   neutralKinds.With(ownKinds...),
	Options: []model.Option{
		{Name: optionLong, Default: "false", Usage: "write OTF with long keywords, such as ENTER for E"},
		{Name: optionCompress, Default: "false", Usage: "compress the files of an OTF trace (.z)"},
		{Name: optionStreams, Default: "0", Usage: "write at most this many OTF streams (0: as in an OTF input, else one for each location)"},
	},
	Probe:  probe,
	Open:   open,
	Create: create,
	Files:  traceFiles,
}

// neutralKinds are what the encoder takes from any trace.
var neutralKinds = model.KindSet{}.With(
	model.Enter, model.Leave, model.Send, model.Recv, model.MetricSample,
	model.Collective, model.CollectiveBegin, model.CollectiveEnd, model.Transfer, model.TransferEnd,
	model.FileOperation, model.FileBegin, model.FileEnd,
	model.ProgramBegin, model.ProgramEnd, model.ThreadBegin, model.ThreadEnd, model.Comment,
	model.DefString, model.DefNode, model.DefProcess, model.DefLocation, model.DefSourceLine, model.DefRegion,
	model.DefCounter, model.DefGroup, model.DefMetric, model.DefComm, model.DefOperation, model.DefWindow,
	model.DefAttribute, model.DefFile, model.DefHandle, model.DefMarkerClass, model.DefMarker, model.DefRemark,
)

// ownKinds are what it also takes from a trace that was read from OTF.
var ownKinds = []model.Kind{
	model.NativeEvent, model.Unrecognised, model.Snapshot, model.Summary, model.DefRecordType, model.DefNative,
}
