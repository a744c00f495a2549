package wire

import (
	"encoding/binary"
	"strings"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// kindRows fixes the number of each kind in extension records, which is its place here counted
// from 1, and the order of its fields. Files depend on both, whatever the model gains: a row is
// never changed or moved, and a new one goes at the end.
var kindRows = []struct {
	kind   model.Kind
	fields string
}{
	{model.Enter, "region"},
	{model.Leave, "region"},
	{model.Point, "region"},
	{model.ContextEnter, "context unwind"},
	{model.ContextLeave, "context"},
	{model.ContextSample, "context unwind sampler"},
	{model.Send, "peer rank comm tag bytes"},
	{model.Recv, "peer rank comm tag bytes"},
	{model.Isend, "peer rank comm tag bytes request"},
	{model.IsendComplete, "request"},
	{model.IrecvRequest, "request"},
	{model.Irecv, "peer rank comm tag bytes request"},
	{model.RequestTest, "request"},
	{model.RequestCancelled, "request"},
	{model.Collective, "op name comm root rank sent received duration"},
	{model.CollectiveBegin, "request"},
	{model.CollectiveEnd, "op name comm root rank sent received request"},
	{model.CollectiveRequest, "request"},
	{model.CollectiveComplete, "op name comm root rank sent received request"},
	{model.MetricSample, "metric"},
	{model.ParameterString, "parameter text"},
	{model.ParameterInt, "parameter int"},
	{model.ParameterUint, "parameter uint"},
	{model.ThreadFork, "paradigm threads"},
	{model.ThreadJoin, "paradigm"},
	{model.ThreadTeamBegin, "comm"},
	{model.ThreadTeamEnd, "comm"},
	{model.ThreadAcquireLock, "paradigm lock order"},
	{model.ThreadReleaseLock, "paradigm lock order"},
	{model.ThreadTaskCreate, "comm creator rank generation"},
	{model.ThreadTaskSwitch, "comm creator rank generation"},
	{model.ThreadTaskComplete, "comm creator rank generation"},
	{model.ThreadCreate, "comm sequence"},
	{model.ThreadBegin, "comm sequence"},
	{model.ThreadWait, "comm sequence"},
	{model.ThreadEnd, "comm sequence"},
	{model.OmpFork, "threads"},
	{model.OmpJoin, ""},
	{model.OmpAcquireLock, "lock order"},
	{model.OmpReleaseLock, "lock order"},
	{model.OmpTaskCreate, "task"},
	{model.OmpTaskSwitch, "task"},
	{model.OmpTaskComplete, "task"},
	{model.RmaWinCreate, "window"},
	{model.RmaWinDestroy, "window"},
	{model.RmaCollectiveBegin, ""},
	{model.RmaCollectiveEnd, "op sync_level window peer rank bytes received"},
	{model.RmaGroupSync, "sync_level window group"},
	{model.RmaRequestLock, "window peer rank lock lock_type"},
	{model.RmaAcquireLock, "window peer rank lock lock_type"},
	{model.RmaTryLock, "window peer rank lock lock_type"},
	{model.RmaReleaseLock, "window peer rank lock"},
	{model.RmaSync, "window peer rank sync_type"},
	{model.RmaWaitChange, "window"},
	{model.RmaPut, "window peer rank bytes match"},
	{model.RmaGet, "window peer rank bytes match"},
	{model.RmaAtomic, "window peer rank atomic bytes received match"},
	{model.RmaOpCompleteBlocking, "window match"},
	{model.RmaOpCompleteNonBlocking, "window match"},
	{model.RmaOpTest, "window match"},
	{model.RmaOpCompleteRemote, "window match"},
	{model.Transfer, "direction initiator peer window tag bytes"},
	{model.TransferEnd, "peer window tag"},
	{model.IoCreateHandle, "handle access creation status"},
	{model.IoDestroyHandle, "handle"},
	{model.IoDuplicateHandle, "handle new_handle status"},
	{model.IoChangeStatusFlags, "handle status"},
	{model.IoDeleteFile, "paradigm file"},
	{model.IoAcquireLock, "handle lock_type"},
	{model.IoReleaseLock, "handle lock_type"},
	{model.IoTryLock, "handle lock_type"},
	{model.IoSeek, "handle offset whence position"},
	{model.IoOperationBegin, "handle mode flags bytes match"},
	{model.IoOperationTest, "handle match"},
	{model.IoOperationIssued, "handle match"},
	{model.IoOperationComplete, "handle bytes match"},
	{model.IoOperationCancelled, "handle match"},
	{model.FileOperation, "handle op flags bytes duration"},
	{model.FileBegin, "match"},
	{model.FileEnd, "handle op flags bytes match"},
	{model.ProgramBegin, "name"},
	{model.ProgramEnd, "exit_status"},
	{model.Measurement, "mode"},
	{model.BufferFlush, "stop"},
	{model.CommCreate, "comm"},
	{model.CommDestroy, "comm"},
	{model.Comment, ""},
	{model.NativeEvent, "type code"},
	{model.Unrecognised, "type code"},
	{model.Snapshot, "type code"},
	{model.Summary, "type code"},
	{model.DefString, "text"},
	{model.DefNode, "name class parent"},
	{model.DefProcess, "name type node creator"},
	{model.DefLocation, "name type events process"},
	{model.DefSourceLine, "file line"},
	{model.DefRegion, "name canonical_name description role paradigm flags file begin_line end_line"},
	{model.DefContext, "region line parent"},
	{model.DefSampler, "name mode base exponent period"},
	{model.DefCounter, "name description source mode type base exponent unit"},
	{model.DefGroup, "name type paradigm flags locations regions counters unresolved"},
	{model.DefMetric, "counters occurrence recorder_kind class recorder scope"},
	{model.DefComm, "name group remote parent flags"},
	{model.DefOperation, "name role"},
	{model.DefWindow, "name comm flags"},
	{model.DefAttribute, "name description type target"},
	{model.DefParameter, "name type"},
	{model.DefIoParadigm, "identification name class flags properties"},
	{model.DefFile, "name scope directory"},
	{model.DefHandle, "name file paradigm flags comm parent"},
	{model.DefProperty, "owner name value"},
	{model.DefMarkerClass, "group category severity"},
	{model.DefMarker, "time duration class scope text"},
	{model.DefRemark, "text"},
	{model.DefRecordType, "name fields"},
	{model.DefNative, "type code owner values data"},
}

// layout is a row of kindRows, resolved in today's model.
type layout struct {
	number uint64 // 0 for a kind without a row
	fields []*model.Field
}

var layouts = func() (byKind [256]layout) {
	for i, row := range kindRows {
		l := &byKind[row.kind]
		l.number = uint64(i + 1)
		for name := range strings.FieldsSeq(row.fields) {
			l.fields = append(l.fields, relate.Field(row.kind, name))
		}
	}
	return byKind
}()

// Held is the kinds that are written. It leaves out what has a lowered form that the converter
// can draw, and what belongs to another format.
var Held = func() (held model.KindSet) {
	for _, row := range kindRows {
		held = held.With(row.kind)
	}
	return held.Without(model.ContextEnter, model.ContextLeave, model.ContextSample, model.Collective,
		model.NativeEvent, model.Unrecognised, model.Snapshot, model.Summary, model.DefRecordType, model.DefNative)
}()

// KindNumbers translates the numbers of kinds in a file, which lists the names that they stand for.
type KindNumbers [256]model.Kind

func appendKind(to []byte, kind model.Kind) []byte {
	return binary.AppendUvarint(to, layouts[kind].number)
}

func appendKindNames(to []byte) []byte {
	for _, row := range kindRows {
		to = appendText(to, row.kind.String())
	}
	return appendText(to, "")
}

func (w *parser) kindNames() *KindNumbers {
	byName := map[string]model.Kind{}
	for _, row := range kindRows {
		byName[row.kind.String()] = row.kind
	}
	kinds := new(KindNumbers)
	for number := 1; number < len(kinds); number++ {
		name := w.text()
		if name == "" {
			break
		}
		kinds[number] = byName[name]
	}
	return kinds
}

// attributeTarget is the one field whose value is a kind.
var attributeTarget = relate.Field(model.DefAttribute, "target")
