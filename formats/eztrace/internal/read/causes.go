package read

import "github.com/tracecvt/tracecvt/model"

// What the decoder finds in the files.
var (
	unendedThread = model.Cause{Code: "unended-thread",
		Reason: "threads whose events stop without an end marker: the trace was closed during a pause, or is cut short"}
	clippedStrings = model.Cause{Code: "clipped-strings", Fields: "name",
		Reason: "processes recorded by LiTL 0.1.7, which overwrites the last two characters of every string"}
	ranksLeftOut     = model.Cause{Code: "ranks-left-out", Reason: "ranks whose files were not asked for"}
	childrenLeftOut  = model.Cause{Code: "children-left-out", Reason: "calls of MPI_Comm_spawn whose children's files are not part of the input"}
	extensionsUnused = model.Cause{Code: "extensions-unused",
		Reason: "extension records of tracecvt are not used, because rank 0 is missing or other files were added"}
	unknownEvent       = model.Cause{Code: "unknown-event", Reason: "events of further codes or lengths that are not known"}
	exitWithoutEntry   = model.Cause{Code: "exit-without-entry", Reason: "exits of calls whose entry is not recorded"}
	handshakeHidden    = model.Cause{Code: "spawn-handshake", Reason: "sends with which EZTrace itself greets a spawned process are not shown"}
	sendWithoutReceive = model.Cause{Code: "send-without-receive", Reason: "sends whose receive is not in the trace"}
	lostRequest        = model.Cause{Code: "request-never-completed", Reason: "requests that are never seen to complete, as when a program copies or frees them"}
)

// What the decoder infers or changes.
var (
	receiveWithoutSend = model.Cause{Code: "receive-without-send", Fields: "peer rank tag bytes",
		Reason: "receives whose send is not in the trace keep the source, tag and buffer size that they asked for"}
	senderInferred = model.Cause{Code: "sender-inferred", Fields: "peer rank",
		Reason: "receives from any source are given the earliest send that fits, since the true one is not recorded"}
	completionInferred = model.Cause{Code: "completion-inferred", Fields: "request",
		Reason: "completions inferred, because EZTrace names the wrong slot for MPI_Testsome"}
	intercommInferred = model.Cause{Code: "intercomm-inferred", Fields: "remote",
		Reason: "inter-communicators inferred from their messages, since EZTrace does not mark them"}
	sizeInferred = model.Cause{Code: "io-size-inferred", Fields: "bytes",
		Reason: "reads and writes are taken to move the bytes that they ask for, since the result is not recorded"}
	sizeUnknown  = model.Cause{Code: "io-size-not-recorded", Fields: "bytes", Reason: "calls of readv and writev count as 0 bytes, since no size is recorded"}
	clockAligned = model.Cause{Code: "clock-aligned", Fields: "time", Reason: "processes whose clock was aligned with the others at MPI_Init"}
	timeClamped  = model.Cause{Code: "time-clamped", Fields: "time", Reason: "time is beyond the clock's range once aligned, and was moved to its edge"}
)
