package schema

import (
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// MaxAttributes bounds the attribute list of one event.
const MaxAttributes = 4096

// EventLayouts are the records of event files.
var EventLayouts = byID(
	event(10, model.BufferFlush, "stop:time"),
	event(11, model.Measurement, "mode"),
	bareEvent(wire.IDEnter, model.Enter, "region"),
	bareEvent(wire.IDLeave, model.Leave, "region"),
	event(wire.IDSend, model.Send, "rank comm tag bytes"),
	event(15, model.Isend, "rank comm tag bytes request"),
	bareEvent(16, model.IsendComplete, "request"),
	bareEvent(17, model.IrecvRequest, "request"),
	event(wire.IDRecv, model.Recv, "rank comm tag bytes"),
	event(19, model.Irecv, "rank comm tag bytes request"),
	bareEvent(20, model.RequestTest, "request"),
	bareEvent(21, model.RequestCancelled, "request"),
	event(22, model.CollectiveBegin, ""),
	event(23, model.CollectiveEnd, "op comm rank sent received"),
	bareEvent(24, model.OmpFork, "threads"),
	event(25, model.OmpJoin, ""),
	event(26, model.OmpAcquireLock, "lock order"),
	event(27, model.OmpReleaseLock, "lock order"),
	bareEvent(28, model.OmpTaskCreate, "task"),
	bareEvent(29, model.OmpTaskSwitch, "task"),
	bareEvent(30, model.OmpTaskComplete, "task"),
	event(wire.IDMetricSample, model.MetricSample, "metric values:u8[sample]"),
	event(32, model.ParameterString, "parameter text"),
	event(33, model.ParameterInt, "parameter int"),
	event(34, model.ParameterUint, "parameter uint"),
	event(35, model.RmaWinCreate, "window"),
	event(36, model.RmaWinDestroy, "window"),
	event(37, model.RmaCollectiveBegin, ""),
	event(38, model.RmaCollectiveEnd, "op sync_level window rank bytes received"),
	event(39, model.RmaGroupSync, "sync_level window group"),
	event(40, model.RmaRequestLock, "window rank lock lock_type"),
	event(41, model.RmaAcquireLock, "window rank lock lock_type"),
	event(42, model.RmaTryLock, "window rank lock lock_type"),
	event(43, model.RmaReleaseLock, "window rank lock"),
	event(44, model.RmaSync, "window rank sync_type"),
	event(45, model.RmaWaitChange, "window"),
	event(46, model.RmaPut, "window rank bytes match"),
	event(47, model.RmaGet, "window rank bytes match"),
	event(48, model.RmaAtomic, "window rank atomic bytes received match"),
	event(49, model.RmaOpCompleteBlocking, "window match"),
	event(50, model.RmaOpCompleteNonBlocking, "window match"),
	event(51, model.RmaOpTest, "window match"),
	event(52, model.RmaOpCompleteRemote, "window match"),
	event(53, model.ThreadFork, "paradigm threads"),
	event(54, model.ThreadJoin, "paradigm"),
	event(55, model.ThreadTeamBegin, "comm"),
	event(56, model.ThreadTeamEnd, "comm"),
	event(57, model.ThreadAcquireLock, "paradigm lock order"),
	event(58, model.ThreadReleaseLock, "paradigm lock order"),
	event(59, model.ThreadTaskCreate, "comm rank generation"),
	event(60, model.ThreadTaskSwitch, "comm rank generation"),
	event(61, model.ThreadTaskComplete, "comm rank generation"),
	event(62, model.ThreadCreate, "comm sequence"),
	event(63, model.ThreadBegin, "comm sequence"),
	event(64, model.ThreadWait, "comm sequence"),
	event(65, model.ThreadEnd, "comm sequence"),
	event(66, model.ContextEnter, "context unwind"),
	event(67, model.ContextLeave, "context"),
	event(wire.IDContextSample, model.ContextSample, "context unwind sampler"),
	event(69, model.IoCreateHandle, "handle access creation status"),
	event(70, model.IoDestroyHandle, "handle"),
	event(71, model.IoDuplicateHandle, "handle new_handle status"),
	event(72, model.IoSeek, "handle offset whence position"),
	event(73, model.IoChangeStatusFlags, "handle status"),
	event(74, model.IoDeleteFile, "paradigm file"),
	event(75, model.IoOperationBegin, "handle mode flags bytes match"),
	event(76, model.IoOperationTest, "handle match"),
	event(77, model.IoOperationIssued, "handle match"),
	event(78, model.IoOperationComplete, "handle bytes match"),
	event(79, model.IoOperationCancelled, "handle match"),
	event(80, model.IoAcquireLock, "handle lock_type"),
	event(81, model.IoReleaseLock, "handle lock_type"),
	event(82, model.IoTryLock, "handle lock_type"),
	event(83, model.ProgramBegin, "name arguments:c32[@String]"),
	event(84, model.ProgramEnd, "exit_status"),
	event(85, model.CollectiveRequest, "request"),
	event(86, model.CollectiveComplete, "op comm rank sent received request"),
	event(87, model.CommCreate, "comm"),
	event(88, model.CommDestroy, "comm"),
)

const (
	restatedMessage = "time:time rank:c32 comm:@Comm tag:c32 bytes:c64"
	oldProperty     = " name old_value:@String + value:typed"
)

// SnapshotLayouts are the records of snapshot files.
var SnapshotLayouts = byID(
	declare(wire.IDSnapshotStart, "SnapshotStart", model.Snapshot, "records:c64"),
	declare(11, "SnapshotEnd", model.Snapshot, "next_event:c64"),
	declare(12, "MeasurementOnOff", model.Snapshot, "time:time mode:u8"),
	declare(13, "Enter", model.Snapshot, "time:time region:@Region"),
	declare(14, "MpiSend", model.Snapshot, restatedMessage),
	declare(15, "MpiIsend", model.Snapshot, restatedMessage+" request:c64"),
	declare(16, "MpiIsendComplete", model.Snapshot, "time:time request:c64"),
	declare(17, "MpiRecv", model.Snapshot, restatedMessage),
	declare(18, "MpiIrecvRequest", model.Snapshot, "time:time request:c64"),
	declare(19, "MpiIrecv", model.Snapshot, restatedMessage+" request:c64"),
	declare(20, "MpiCollectiveBegin", model.Snapshot, "time:time"),
	declare(21, "MpiCollectiveEnd", model.Snapshot, "time:time op:u8 comm:@Comm root:c32 sent:c64 received:c64"),
	declare(22, "OmpFork", model.Snapshot, "time:time threads:c32"),
	declare(23, "OmpAcquireLock", model.Snapshot, "time:time lock:c32 order:c32"),
	declare(24, "OmpTaskCreate", model.Snapshot, "time:time task:c64"),
	declare(25, "OmpTaskSwitch", model.Snapshot, "time:time task:c64"),
	declare(26, "Metric", model.Snapshot, "time:time metric:@Metric values:u8[sample]"),
	declare(27, "ParameterString", model.Snapshot, "time:time parameter:@Parameter text:@String"),
	declare(28, "ParameterInt", model.Snapshot, "time:time parameter:@Parameter value:s64"),
	declare(29, "ParameterUnsignedInt", model.Snapshot, "time:time parameter:@Parameter value:c64"),
)

// DefinitionLayouts are the global definitions apart from the clock. Where a kind has several,
// the first is its usual one.
var DefinitionLayouts = byID(
	declare(6, "Paradigm", model.DefNative, "paradigm:u8 name:@String class:u8"),
	declare(7, "ParadigmProperty", model.DefNative, "paradigm:u8 property:u8 value:typed"),
	declare(8, "IoParadigm", model.DefIoParadigm, "id identification name class flags properties:u8[property]"),
	declare(10, "String", model.DefString, "id string:text"),
	declare(11, "Attribute", model.DefAttribute, "id name type_code:u8 + description"),
	declare(12, "SystemTreeNode", model.DefNode, "id name class parent"),
	declare(13, "LocationGroup", model.DefProcess, "id name type node + creator"),
	declare(14, "Location", model.DefLocation, "id name type events process"),
	declare(15, "Region", model.DefRegion,
		"id name description old_type:u8 file begin_line end_line + canonical_name role paradigm flags"),
	declare(16, "Callsite", model.DefNative, "id:@Callsite file:@String line:c32 entered:@Region left:@Region"),
	declare(17, "Callpath", model.DefNative, "id:@Callpath parent:@Callpath region:@Region"),
	declare(18, "Group", model.DefGroup, "id name old_type:u8 members:c32[c64] + type paradigm flags"),
	declare(19, "MetricMember", model.DefCounter, "id name description source mode type base exponent unit"),
	declare(20, "MetricClass", model.DefMetric, "id counters:u8[@Counter] occurrence + recorder_kind"),
	declare(wire.IDMetricInstance, "MetricInstance", model.DefMetric, "id class recorder scope:metric_scope"),
	declare(22, "Comm", model.DefComm, "id name group parent + flags"),
	declare(23, "Parameter", model.DefParameter, "id name type"),
	declare(24, "RmaWin", model.DefWindow, "id name comm + flags"),
	declare(25, "MetricClassRecorder", model.DefNative, "metric:@Metric recorder:@Location"),
	declare(26, "SystemTreeNodeProperty", model.DefProperty, "owner:@Node"+oldProperty),
	declare(27, "SystemTreeNodeDomain", model.DefNative, "node:@Node domain:u8"),
	declare(28, "LocationGroupProperty", model.DefProperty, "owner:@Process"+oldProperty),
	declare(29, "LocationProperty", model.DefProperty, "owner:@Location"+oldProperty),
	declare(30, "CartDimension", model.DefNative, "id:@CartDimension name:@String size:c32 periodic:u8"),
	declare(31, "CartTopology", model.DefNative, "id:@CartTopology name:@String comm:@Comm dimensions:u8[@CartDimension]"),
	declare(wire.IDCartCoordinate, "CartCoordinate", model.DefNative, "topology:@CartTopology rank:c32 coordinates:u8[c32]"),
	declare(33, "SourceCodeLocation", model.DefSourceLine, "id file line"),
	declare(wire.IDContext, "CallingContext", model.DefContext, "id region line parent"),
	declare(35, "CallingContextProperty", model.DefProperty, "owner:@Context name value:typed"),
	declare(wire.IDSampler, "InterruptGenerator", model.DefSampler, "id name mode base exponent period"),
	declare(37, "IoFileProperty", model.DefProperty, "owner:@File name value:typed"),
	declare(38, "IoRegularFile", model.DefFile, "id name scope"),
	declare(wire.IDDirectory, "IoDirectory", model.DefFile, "id name scope"),
	declare(40, "IoHandle", model.DefHandle, "id name file paradigm flags comm parent"),
	declare(41, "IoPreCreatedHandleState", model.DefNative, "handle:@Handle access:u8 status:c32"),
	declare(42, "CallpathParameter", model.DefNative, "callpath:@Callpath parameter:@Parameter value:typed"),
	declare(wire.IDInterComm, "InterComm", model.DefComm, "id name group remote parent flags"),
)

// LocalLayouts are the local definitions apart from mapping tables and clock offsets.
var LocalLayouts = DefinitionLayouts.Without(6, 7, 8)

// MarkerLayouts are the records of the marker file.
var MarkerLayouts = byID(
	declare(5, "DefMarker", model.DefMarkerClass, "id group_name:text category_name:text severity"),
	declare(wire.IDMarker, "Marker", model.DefMarker, "time duration class scope:marker_scope note:text"),
)

// ThumbnailLayouts are the records of thumbnail files.
var ThumbnailLayouts = byID(
	declare(wire.IDThumbnail, "Thumbnail", model.DefNative, "name:text description:text type:u8 samples:c32 subjects:c32[c64]"),
	declare(wire.IDThumbnailSample, "ThumbnailSample", model.DefNative, "baseline:c64 values:c32[c64]"),
)

// ThumbnailSubjects gives the kind that each type of thumbnail is about.
var ThumbnailSubjects = []model.Kind{model.DefRegion, model.DefCounter, model.DefAttribute}

// The names of the record types of definitions that are not understood.
const (
	UnknownDefinition = "UnknownDefinition"
	UnknownMarker     = "UnknownMarkerRecord"
)

// LayoutsByKind gives the usual layout of each kind that is not native.
var LayoutsByKind = func() (byKind [256]*Layout) {
	for _, table := range []*Layouts{EventLayouts, DefinitionLayouts, MarkerLayouts} {
		for _, l := range table {
			if l != nil && l.Kind != model.DefNative && byKind[l.Kind] == nil {
				byKind[l.Kind] = l
			}
		}
	}
	return byKind
}()
