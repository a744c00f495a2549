package wire

// Code identifies a kind of record. It is the Code of the model's native records.
type Code uint8

// The records. Those of one kind of file follow each other.
const (
	RecUnknown Code = iota
	RecPair

	DefVersion
	DefUniqueID
	DefCreator
	DefComment
	DefResolution
	DefTimeRange
	DefProcess
	DefProcessGroup
	DefSubstitutes
	DefAttributeList
	DefAttributes
	DefFunction
	DefFunctionGroup
	DefCollective
	DefCounter
	DefCounterGroup
	DefCounterAssignments
	DefScl
	DefSclFile
	DefFile
	DefFileGroup
	DefKey
	DefSamplePoint

	DefMarkerClass
	DefMarker

	EvEnter
	EvLeave
	EvSend
	EvReceive
	EvCounter
	EvCollective
	EvBeginCollective
	EvEndCollective
	EvComment
	EvBeginProcess
	EvEndProcess
	EvNoOp
	EvFileOperation
	EvBeginFile
	EvEndFile
	EvOldBeginFile
	EvOldEndFile
	EvPut
	EvPutRemoteEnd
	EvGet
	EvRmaEnd

	SnapComment
	SnapEnter
	SnapSend
	SnapOpenFile
	SnapBeginCollective
	SnapBeginFile
	SnapCollectiveCount
	SnapCounter

	SumComment
	SumFunction
	SumFunctionGroup
	SumMessage
	SumCollective
	SumFile
	SumFileGroup

	CodeCount
)

const (
	fileCounts     = `NO{opens:64}NC{closes:64}NRD{reads:64}NW{writes:64}NSK{seeks:64}BR{read:64}BW{written:64}`
	fileCountsLong = ` NUMOPEN _ NUMCLOSE _ NUMREAD _ NUMWRITTEN _ NUMSEEK _ BYTESREAD _ BYTESWRITE _`
	traffic        = `NS{sends:64}NR{receives:64}S{sent:64}R{received:64}`
	trafficLong    = ` NUMSENT _ NUMRECVD _ SENT _ RECVD _`
	transfer       = `{origin}P{target}C{comm}T{tag}L{bytes:64}[X{scl}]`
	transferLong   = ` _ PROCESS _ COMM _ TAG _ LEN _ SCL _`
)

// Grammar spells each record in the short form and, with _ for each field, in the long form.
//
// A field is a number of 32 bits unless it is {x:64}, {x:size} (32 bits, but read in full),
// {x:digits} (left as text), {"x"} (a string) or {x,} (a list). Its name says whether it is a
// token; see fieldSpaces. What is in brackets may be missing, and A|B adds an older keyword.
var Grammar = [CodeCount]Syntax{
	RecUnknown: {Name: "Unknown"},
	RecPair:    row("KeyValue", `K{key}Y{type}V{value:digits}[L{left}]`, `KEY _ TYPE _ VALUE _LEN_`),

	DefVersion:            row("DefVersion", `DV{major}.{minor}.{sub}[{"tag"}]`, `DEFVERSION _._.__`),
	DefUniqueID:           row("DefUniqueId", `DUI{id:64}`, `DEFUNIQUEID _`),
	DefCreator:            row("DefCreator", `DCR{"text"}`, `DEFCREATOR _`),
	DefComment:            row("DefComment", `DCMT{"text"}`, `DEFCOMMENT _`),
	DefResolution:         row("DefTimerResolution", `DTR{ticks:64}`, `DEFTIMERRESOLUTION _`),
	DefTimeRange:          row("DefTimeRange", `DTRG{min:64}T{max:64}`, `DEFTIMERANGE _ TIME _`),
	DefProcess:            row("DefProcess", `DP{process}[NM|N{"name"}][PT|P{parent}]`, `DEFPROCESS _ NAME _ PARENT _`),
	DefProcessGroup:       row("DefProcessGroup", `DPG{group}M{members,}NM|N{"name"}`, `DEFPROCESSGROUP _ MEMBERS _ NAME _`),
	DefSubstitutes:        row("DefProcessSubstitutes", `DPS{process}M{substituted,}`, `DEFPROCESSSUBSTITUTES _ MEMBERS _`),
	DefAttributeList:      row("DefAttributeList", `DA{list}M{attributes,}`, `DEFATTRIBUTELIST _ MEMBERS _`),
	DefAttributes:         row("DefProcessOrGroupAttributes", `DPGA{owner}V{list}`, `DEFPROCESSORGROUPATTR _ VALUE _`),
	DefFunction:           row("DefFunction", `DF{function}G{function_group}NM|N{"name"}[X|S{scl}]`, `DEFFUNCTION _ GROUP _ NAME _ SCL _`),
	DefFunctionGroup:      row("DefFunctionGroup", `DFG{function_group}NM|N{"name"}`, `DEFFUNCTIONGROUP _ NAME _`),
	DefCollective:         row("DefCollectiveOperation", `DCO{collective}NM|N{"name"}Y|T{type}`, `DEFCOLLOP _ NAME _ TYPE _`),
	DefCounter:            row("DefCounter", `DCNT{counter}G{counter_group}NM|N{"name"}P{properties}[G{regroup}]U{"unit"}`, `DEFCOUNTER _ GROUP _ NAME _ PROPERTIES _ GROUP _ UNIT _`),
	DefCounterGroup:       row("DefCounterGroup", `DCG{counter_group}NM|N{"name"}`, `DEFCOUNTERGROUP _ NAME _`),
	DefCounterAssignments: row("DefCounterAssignments", `DCA{counter}M{members,}`, `DEFCOUNTERASSIGNMENTS _ MEMBERS _`),
	DefScl:                row("DefScl", `DS{scl}F{scl_file}LN|L{line}`, `DEFSCL _ FILE _ LINE _`),
	DefSclFile:            row("DefSclFile", `DSF{scl_file}NM|N{"name"}`, `DEFSCLFILE _ NAME _`),
	DefFile:               row("DefFile", `DFL{file}NM{"name"}G{file_group}`, `DEFFILE _ NAME _ GROUP _`),
	DefFileGroup:          row("DefFileGroup", `DFLG{file_group}NM{"name"}`, `DEFFILEGROUP _ NAME _`),
	DefKey:                row("DefKeyValue", `DK{key}Y{type}NM{"name"}T{"description"}`, `DEFKEYVALUE _ TYPE _ NAME _ TAG _`),
	DefSamplePoint:        row("DefAuxSamplePoint", `DAUX{time:64}Y{type}`, `DEFAUXSAMPLEPOINT _ TYPE _`),

	DefMarkerClass: row("DefMarker", `MD{marker}NM{"name"}Y{type}`, `MARKERDEF _ NAME _ TYPE _`),
	DefMarker:      row("Marker", `MS{marker}T{time:64}P{owner}V{"text"}`, `MARKERSPOT _ TIME _ PROCESS _ VALUE _`),

	EvEnter:           row("Enter", `E{function}[X|S{scl}]`, `ENTER _ SCL _`),
	EvLeave:           row("Leave", `L[{function}][X|S{scl}]`, `LEAVE _ SCL _`),
	EvSend:            row("Send", `S{peer}L{bytes:size}T{tag}C{comm}[X|S{scl}]`, `SEND _ LEN _ TAG _ COMM _ SCL _`),
	EvReceive:         row("Receive", `R{peer}L{bytes:size}T{tag}C{comm}[X|S{scl}]`, `RECEIVE _ LEN _ TAG _ COMM _ SCL _`),
	EvCounter:         row("Counter", `CNT{counter}V{value:64}`, `COUNTER _ VALUE _`),
	EvCollective:      row("Collective", `COP{collective}C{comm}RT{root}S{sent:size}R{received:size}D{duration:64}[X|S{scl}]`, `COLLOP _ COMM _ ROOT _ SENT _ RECVD _ DUR _ SCL _`),
	EvBeginCollective: row("BeginCollective", `COPB{collective}H{match:64}C{comm}RT{root}S{sent:64}R{received:64}[X|S{scl}]`, `COLLOPBEGIN _ HANDLEID _ COMM _ ROOT _ SENT _ RECVD _ SCL _`),
	EvEndCollective:   row("EndCollective", `COPE{match:64}`, `COLLOPEND _`),
	EvComment:         row("Comment", `#{"text"}`, `#EVTCOMMENT _`),
	EvBeginProcess:    row("BeginProcess", `PB`, `PROCESSBEGIN `),
	EvEndProcess:      row("EndProcess", `PE`, `PROCESSEND `),
	EvNoOp:            row("NoOp", `N`, `NOOP `),
	EvFileOperation:   row("FileOperation", `F{file}H{handle:64}OP{operation}B{bytes:64}D{duration:64}[X{scl}]`, `FILEOP _ HANDLEID _ OPERATION _ BYTES _ DUR _ SCL _`),
	EvBeginFile:       row("BeginFileOperation", `FA{match:64}[X{scl}]`, `FILEOPBEGINNEW _ SCL _`),
	EvEndFile:         row("EndFileOperation", `FF{file}MI{match:64}H{handle:64}OP{operation}B{bytes:64}[X{scl}]`, `FILEOPENDNEW _ MATCHID _ HANDLEID _ OPERATION _ BYTES _ SCL _`),
	EvOldBeginFile:    row("BeginFileOperation", `FB{match:64}[X{scl}]`, `FILEOPBEGIN _ SCL _`),
	EvOldEndFile:      row("EndFileOperation", `FE{file}H{match:64}OP{operation}B{bytes:64}[X{scl}]`, `FILEOPEND _ HANDLEID _ OPERATION _ BYTES _ SCL _`),
	EvPut:             row("RMAPut", `T`+transfer, `TRMAPUT`+transferLong),
	EvPutRemoteEnd:    row("RMAPutRemoteEnd", `U`+transfer, `URMAPUTRE`+transferLong),
	EvGet:             row("RMAGet", `G`+transfer, `GRMAGET`+transferLong),
	EvRmaEnd:          row("RMAEnd", `M{remote}C{comm}T{tag}[X{scl}]`, `MRMAEND _ COMM _ TAG _ SCL _`),

	SnapComment:         row("SnapshotComment", `TC{"text"}`, `TCOMMENT _`),
	SnapEnter:           row("EnterSnapshot", `TE{function}O{original_time:64}[X|S{scl}]`, `TENTER _ OTIME _ SCL _`),
	SnapSend:            row("SendSnapshot", `TS{peer}O{original_time:64}G{comm}T{tag}[L{bytes:size}][X|S{scl}]`, `TSEND _ OTIME _ GROUP _ TAG _ LEN _ SCL _`),
	SnapOpenFile:        row("OpenFileSnapshot", `TOF{file}O{original_time:64}H{handle:64}[X|S{scl}]`, `TOPENFILE _ OTIME _ HANDLEID _ SCL _`),
	SnapBeginCollective: row("BeginCollopSnapshot", `TBC{original_time:64}CL{collective}H{match:64}G{comm}RT{root}S{sent:64}R{received:64}[X{scl}]`, `TBEGINCOLLOP _ COLL _ HANDLEID _ GROUP _ ROOT _ SENT _ RECVD _ SCL _`),
	SnapBeginFile:       row("BeginFileOpSnapshot", `TBF{original_time:64}MI{match:64}[X{scl}]`, `TBEGINFILEOP _ MATCHID _ SCL _`),
	SnapCollectiveCount: row("CollopCountSnapshot", `TCOC{comm}N{count:64}`, `TCOLLOPCOUNT _ COUNT _`),
	SnapCounter:         row("CounterSnapshot", `TCNT{original_time:64}CNT{counter}V{value:64}`, `TCOUNTER _ COUNTER _ VALUE _`),

	SumComment:       row("SummaryComment", `SC{"text"}`, `SUMCOMMENT _`),
	SumFunction:      row("FunctionSummary", `SF{function}N|C{calls:64}E{exclusive:64}I{inclusive:64}`, `SUMFUNCTION _ COUNT _ EXCL _ INCL _`),
	SumFunctionGroup: row("FunctionGroupSummary", `SG{function_group}N|C{calls:64}E{exclusive:64}I{inclusive:64}`, `SUMFUNCTIONGROUP _ COUNT _ EXCL _ INCL _`),
	SumMessage:       row("MessageSummary", `SM{peer}C{comm}T|A{tag}`+traffic, `SUMMESSAGE _ COMM _ TAG _`+trafficLong),
	SumCollective:    row("CollopSummary", `SCO{comm}CL{collective}`+traffic, `SUMCOLLMESSAGE _ COLL _`+trafficLong),
	SumFile:          row("FileOperationSummary", `SFL{file}`+fileCounts, `SUMFILEOPERATION _`+fileCountsLong),
	SumFileGroup:     row("FileGroupOperationSummary", `SFLG{file_group}`+fileCounts, `SUMFILEGROUPOPERATION _`+fileCountsLong),
}

// fieldSpaces names the fields that hold tokens.
var fieldSpaces = map[string]Space{
	"process": Processes, "parent": Processes, "peer": Processes, "root": Processes,
	"origin": Processes, "target": Processes, "remote": Processes,
	"group": Groups, "comm": Groups, "owner": Owners, "members": Owners,
	"function": Functions, "function_group": FunctionGroups, "collective": Collectives,
	"counter": Counters, "counter_group": CounterGroups, "regroup": CounterGroups,
	"scl": Scls, "scl_file": SclFiles, "file": Files, "file_group": FileGroups,
	"key": Keys, "list": AttributeLists, "marker": MarkerClasses,
}
