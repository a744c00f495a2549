package otf

// code identifies a kind of record. It is the Code of the model's native records.
type code uint8

const (
	recUnknown code = iota
	recPair

	defVersion
	defUniqueID
	defCreator
	defComment
	defResolution
	defTimeRange
	defProcess
	defProcessGroup
	defSubstitutes
	defAttributeList
	defAttributes
	defFunction
	defFunctionGroup
	defCollective
	defCounter
	defCounterGroup
	defCounterAssignments
	defScl
	defSclFile
	defFile
	defFileGroup
	defKey
	defSamplePoint

	defMarkerClass
	defMarker

	evEnter
	evLeave
	evSend
	evReceive
	evCounter
	evCollective
	evBeginCollective
	evEndCollective
	evComment
	evBeginProcess
	evEndProcess
	evNoOp
	evFileOperation
	evBeginFile
	evEndFile
	evOldBeginFile
	evOldEndFile
	evPut
	evPutRemoteEnd
	evGet
	evRmaEnd

	snapComment
	snapEnter
	snapSend
	snapOpenFile
	snapBeginCollective
	snapBeginFile
	snapCollectiveCount
	snapCounter

	sumComment
	sumFunction
	sumFunctionGroup
	sumMessage
	sumCollective
	sumFile
	sumFileGroup

	codeCount
)

// inlineFlag marks the native Code of a snapshot that stands in an events file.
const inlineFlag = 1 << 8

const (
	fileCounts     = `NO{opens:64}NC{closes:64}NRD{reads:64}NW{writes:64}NSK{seeks:64}BR{read:64}BW{written:64}`
	fileCountsLong = ` NUMOPEN _ NUMCLOSE _ NUMREAD _ NUMWRITTEN _ NUMSEEK _ BYTESREAD _ BYTESWRITE _`
	traffic        = `NS{sends:64}NR{receives:64}S{sent:64}R{received:64}`
	trafficLong    = ` NUMSENT _ NUMRECVD _ SENT _ RECVD _`
	transfer       = `{origin}P{target}C{comm}T{tag}L{bytes:64}[X{scl}]`
	transferLong   = ` _ PROCESS _ COMM _ TAG _ LEN _ SCL _`
)

// grammar spells each record in the short form and, with _ for each field, in the long form.
//
// A field is a number of 32 bits unless it is {x:64}, {x:size} (32 bits, but read in full),
// {x:digits} (left as text), {"x"} (a string) or {x,} (a list). Its name says whether it is a
// token; see fieldSpaces. What is in brackets may be missing, and A|B adds an older keyword.
var grammar = [codeCount]syntax{
	recUnknown: {name: "Unknown"},
	recPair:    row("KeyValue", `K{key}Y{type}V{value:digits}[L{left}]`, `KEY _ TYPE _ VALUE _LEN_`),

	defVersion:            row("DefVersion", `DV{major}.{minor}.{sub}[{"tag"}]`, `DEFVERSION _._.__`),
	defUniqueID:           row("DefUniqueId", `DUI{id:64}`, `DEFUNIQUEID _`),
	defCreator:            row("DefCreator", `DCR{"text"}`, `DEFCREATOR _`),
	defComment:            row("DefComment", `DCMT{"text"}`, `DEFCOMMENT _`),
	defResolution:         row("DefTimerResolution", `DTR{ticks:64}`, `DEFTIMERRESOLUTION _`),
	defTimeRange:          row("DefTimeRange", `DTRG{min:64}T{max:64}`, `DEFTIMERANGE _ TIME _`),
	defProcess:            row("DefProcess", `DP{process}[NM|N{"name"}][PT|P{parent}]`, `DEFPROCESS _ NAME _ PARENT _`),
	defProcessGroup:       row("DefProcessGroup", `DPG{group}M{members,}NM|N{"name"}`, `DEFPROCESSGROUP _ MEMBERS _ NAME _`),
	defSubstitutes:        row("DefProcessSubstitutes", `DPS{process}M{substituted,}`, `DEFPROCESSSUBSTITUTES _ MEMBERS _`),
	defAttributeList:      row("DefAttributeList", `DA{list}M{attributes,}`, `DEFATTRIBUTELIST _ MEMBERS _`),
	defAttributes:         row("DefProcessOrGroupAttributes", `DPGA{owner}V{list}`, `DEFPROCESSORGROUPATTR _ VALUE _`),
	defFunction:           row("DefFunction", `DF{function}G{function_group}NM|N{"name"}[X|S{scl}]`, `DEFFUNCTION _ GROUP _ NAME _ SCL _`),
	defFunctionGroup:      row("DefFunctionGroup", `DFG{function_group}NM|N{"name"}`, `DEFFUNCTIONGROUP _ NAME _`),
	defCollective:         row("DefCollectiveOperation", `DCO{collective}NM|N{"name"}Y|T{type}`, `DEFCOLLOP _ NAME _ TYPE _`),
	defCounter:            row("DefCounter", `DCNT{counter}G{counter_group}NM|N{"name"}P{properties}[G{regroup}]U{"unit"}`, `DEFCOUNTER _ GROUP _ NAME _ PROPERTIES _ GROUP _ UNIT _`),
	defCounterGroup:       row("DefCounterGroup", `DCG{counter_group}NM|N{"name"}`, `DEFCOUNTERGROUP _ NAME _`),
	defCounterAssignments: row("DefCounterAssignments", `DCA{counter}M{members,}`, `DEFCOUNTERASSIGNMENTS _ MEMBERS _`),
	defScl:                row("DefScl", `DS{scl}F{scl_file}LN|L{line}`, `DEFSCL _ FILE _ LINE _`),
	defSclFile:            row("DefSclFile", `DSF{scl_file}NM|N{"name"}`, `DEFSCLFILE _ NAME _`),
	defFile:               row("DefFile", `DFL{file}NM{"name"}G{file_group}`, `DEFFILE _ NAME _ GROUP _`),
	defFileGroup:          row("DefFileGroup", `DFLG{file_group}NM{"name"}`, `DEFFILEGROUP _ NAME _`),
	defKey:                row("DefKeyValue", `DK{key}Y{type}NM{"name"}T{"description"}`, `DEFKEYVALUE _ TYPE _ NAME _ TAG _`),
	defSamplePoint:        row("DefAuxSamplePoint", `DAUX{time:64}Y{type}`, `DEFAUXSAMPLEPOINT _ TYPE _`),

	defMarkerClass: row("DefMarker", `MD{marker}NM{"name"}Y{type}`, `MARKERDEF _ NAME _ TYPE _`),
	defMarker:      row("Marker", `MS{marker}T{time:64}P{owner}V{"text"}`, `MARKERSPOT _ TIME _ PROCESS _ VALUE _`),

	evEnter:           row("Enter", `E{function}[X|S{scl}]`, `ENTER _ SCL _`),
	evLeave:           row("Leave", `L[{function}][X|S{scl}]`, `LEAVE _ SCL _`),
	evSend:            row("Send", `S{peer}L{bytes:size}T{tag}C{comm}[X|S{scl}]`, `SEND _ LEN _ TAG _ COMM _ SCL _`),
	evReceive:         row("Receive", `R{peer}L{bytes:size}T{tag}C{comm}[X|S{scl}]`, `RECEIVE _ LEN _ TAG _ COMM _ SCL _`),
	evCounter:         row("Counter", `CNT{counter}V{value:64}`, `COUNTER _ VALUE _`),
	evCollective:      row("Collective", `COP{collective}C{comm}RT{root}S{sent:size}R{received:size}D{duration:64}[X|S{scl}]`, `COLLOP _ COMM _ ROOT _ SENT _ RECVD _ DUR _ SCL _`),
	evBeginCollective: row("BeginCollective", `COPB{collective}H{match:64}C{comm}RT{root}S{sent:64}R{received:64}[X|S{scl}]`, `COLLOPBEGIN _ HANDLEID _ COMM _ ROOT _ SENT _ RECVD _ SCL _`),
	evEndCollective:   row("EndCollective", `COPE{match:64}`, `COLLOPEND _`),
	evComment:         row("Comment", `#{"text"}`, `#EVTCOMMENT _`),
	evBeginProcess:    row("BeginProcess", `PB`, `PROCESSBEGIN `),
	evEndProcess:      row("EndProcess", `PE`, `PROCESSEND `),
	evNoOp:            row("NoOp", `N`, `NOOP `),
	evFileOperation:   row("FileOperation", `F{file}H{handle:64}OP{operation}B{bytes:64}D{duration:64}[X{scl}]`, `FILEOP _ HANDLEID _ OPERATION _ BYTES _ DUR _ SCL _`),
	evBeginFile:       row("BeginFileOperation", `FA{match:64}[X{scl}]`, `FILEOPBEGINNEW _ SCL _`),
	evEndFile:         row("EndFileOperation", `FF{file}MI{match:64}H{handle:64}OP{operation}B{bytes:64}[X{scl}]`, `FILEOPENDNEW _ MATCHID _ HANDLEID _ OPERATION _ BYTES _ SCL _`),
	evOldBeginFile:    row("BeginFileOperation", `FB{match:64}[X{scl}]`, `FILEOPBEGIN _ SCL _`),
	evOldEndFile:      row("EndFileOperation", `FE{file}H{match:64}OP{operation}B{bytes:64}[X{scl}]`, `FILEOPEND _ HANDLEID _ OPERATION _ BYTES _ SCL _`),
	evPut:             row("RMAPut", `T`+transfer, `TRMAPUT`+transferLong),
	evPutRemoteEnd:    row("RMAPutRemoteEnd", `U`+transfer, `URMAPUTRE`+transferLong),
	evGet:             row("RMAGet", `G`+transfer, `GRMAGET`+transferLong),
	evRmaEnd:          row("RMAEnd", `M{remote}C{comm}T{tag}[X{scl}]`, `MRMAEND _ COMM _ TAG _ SCL _`),

	snapComment:         row("SnapshotComment", `TC{"text"}`, `TCOMMENT _`),
	snapEnter:           row("EnterSnapshot", `TE{function}O{original_time:64}[X|S{scl}]`, `TENTER _ OTIME _ SCL _`),
	snapSend:            row("SendSnapshot", `TS{peer}O{original_time:64}G{comm}T{tag}[L{bytes:size}][X|S{scl}]`, `TSEND _ OTIME _ GROUP _ TAG _ LEN _ SCL _`),
	snapOpenFile:        row("OpenFileSnapshot", `TOF{file}O{original_time:64}H{handle:64}[X|S{scl}]`, `TOPENFILE _ OTIME _ HANDLEID _ SCL _`),
	snapBeginCollective: row("BeginCollopSnapshot", `TBC{original_time:64}CL{collective}H{match:64}G{comm}RT{root}S{sent:64}R{received:64}[X{scl}]`, `TBEGINCOLLOP _ COLL _ HANDLEID _ GROUP _ ROOT _ SENT _ RECVD _ SCL _`),
	snapBeginFile:       row("BeginFileOpSnapshot", `TBF{original_time:64}MI{match:64}[X{scl}]`, `TBEGINFILEOP _ MATCHID _ SCL _`),
	snapCollectiveCount: row("CollopCountSnapshot", `TCOC{comm}N{count:64}`, `TCOLLOPCOUNT _ COUNT _`),
	snapCounter:         row("CounterSnapshot", `TCNT{original_time:64}CNT{counter}V{value:64}`, `TCOUNTER _ COUNTER _ VALUE _`),

	sumComment:       row("SummaryComment", `SC{"text"}`, `SUMCOMMENT _`),
	sumFunction:      row("FunctionSummary", `SF{function}N|C{calls:64}E{exclusive:64}I{inclusive:64}`, `SUMFUNCTION _ COUNT _ EXCL _ INCL _`),
	sumFunctionGroup: row("FunctionGroupSummary", `SG{function_group}N|C{calls:64}E{exclusive:64}I{inclusive:64}`, `SUMFUNCTIONGROUP _ COUNT _ EXCL _ INCL _`),
	sumMessage:       row("MessageSummary", `SM{peer}C{comm}T|A{tag}`+traffic, `SUMMESSAGE _ COMM _ TAG _`+trafficLong),
	sumCollective:    row("CollopSummary", `SCO{comm}CL{collective}`+traffic, `SUMCOLLMESSAGE _ COLL _`+trafficLong),
	sumFile:          row("FileOperationSummary", `SFL{file}`+fileCounts, `SUMFILEOPERATION _`+fileCountsLong),
	sumFileGroup:     row("FileGroupOperationSummary", `SFLG{file_group}`+fileCounts, `SUMFILEGROUPOPERATION _`+fileCountsLong),
}

// fieldSpaces names the fields that hold tokens.
var fieldSpaces = map[string]space{
	"process": processes, "parent": processes, "peer": processes, "root": processes,
	"origin": processes, "target": processes, "remote": processes,
	"group": groups, "comm": groups, "owner": owners, "members": owners,
	"function": functions, "function_group": functionGroups, "collective": collectives,
	"counter": counters, "counter_group": counterGroups, "regroup": counterGroups,
	"scl": scls, "scl_file": sclFiles, "file": files, "file_group": fileGroups,
	"key": keys, "list": attributeLists, "marker": markerClasses,
}
