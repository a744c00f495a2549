package summary

import "github.com/tracecvt/tracecvt/model"

// A wording says the notes of some codes in one sentence. The first that fits a note is used.
//
// In text and advice, {call} and {call was|calls were} are the notes' count with these words, and
// {events} is that count by kinds. {reason} and {example} are the notes' own, {to} is the output's
// format, {keeper} a format that holds such events, and {tables} the tables that do.
type wording struct {
	codes  string
	effect model.Effect // if set, only for notes with this effect
	kinds  kinds        // if set, only for notes on these; without it, for definitions only if the note is a warning
	to     string       // if set, only for these outputs
	label  label        // if not that of the effect
	text   string
	// advice is the way out, and counterAdvice replaces it if counter samples are among the events.
	advice, counterAdvice string
}

type kinds []model.Kind

const (
	vtf3         = "vtf3 vtf3-binary"
	tables       = "csv parquet"
	traceFormats = "otf2 otf eztrace paraver " + vtf3
	tooLarge     = "too-large-for-viewers"
	ownWords     = "{reason}"
)

// foremost get a line first, in this order.
var foremost = []wording{
	{codes: "unreadable selects-nothing", text: ownWords},
	{codes: tooLarge, text: "viewers fail at about 1 GB, and this is larger; split makes pieces that they load:"},
	{
		codes: "no-such-record posting-left-out", to: "perfetto chrome paje",
		kinds: kinds{model.IsendComplete, model.IrecvRequest, model.RequestTest, model.RequestCancelled},
		text:  "{events}: the messages themselves are shown", advice: "OTF2 keeps all",
	},
	{codes: "no-such-record in-no-table", to: tables, text: "{events}: in no table", advice: "{keeper} keeps them"},
	{
		codes: "no-such-record", to: vtf3, text: "{events}: {to} has no such records",
		advice: "{keeper} does", counterAdvice: "--vtf3-extend keeps counters",
	},
	{codes: "no-such-record in-no-table posting-left-out", text: "{events}: {to} has no such records", advice: "{keeper} does"},
	{codes: "in-another-table", text: "{events}: not in this table", advice: "--table {tables}"},
	{codes: "crosses-edge", text: "{events} across the edge of a piece", advice: "fewer pieces lose fewer"},
	{
		codes: "thread-as-process", kinds: kinds{model.DefLocation}, advice: "--vtf3-extend keeps them",
		text: "{thread or GPU stream is now a CPU of its own|threads and GPU streams are now CPUs of their own}",
	},
	{codes: "ranks-renumbered", to: traceFormats, label: changed, text: "ranks are renumbered: {example}", advice: "see --keep-origin"},
	{codes: "ranks-not-kept", label: changed, text: "ranks are renumbered: {example}", advice: "only viewers and tables keep them"},
	{codes: "origin-moved", to: traceFormats, label: changed, text: "times count from the cut", advice: "see --keep-origin"},
	{codes: "ranks-renumbered", label: changed, text: "ranks are renumbered: {example}", advice: "--keep-origin avoids it"},
	{codes: "origin-moved", label: changed, text: "times count from the cut", advice: "--keep-origin avoids it"},
	{codes: "root-filtered", text: "{collective call lost its|collective calls lost their} root, which a replay needs", advice: "add the root to --ranks"},
	{codes: "merge-aligned-by-start", label: merged, text: "the traces are {reason}", advice: "see --align"},
	{codes: "merge-aligned-by-date", label: merged, text: "the traces are {reason}: {example}"},
	{codes: "merge-ranks", label: merged, text: "the ranks are renumbered ({example})"},
	{codes: "waits-clocks-disagree", text: "the clocks disagree, so the waits are not to be trusted", advice: "--align-clocks mends them"},
	{codes: "clock-not-linear", text: "some messages still arrive before they are sent, even with the shifts", advice: "--correct-clocks"},
	{codes: "clock-aligned clock-shifted resolution-set clocks-apart", text: ownWords},
	{codes: "replay-inter-communicator", text: "{events} on inter-communicators, which TraceR cannot replay"},
	{codes: "replay-not-a-rank", label: replay, text: "removed {event} of threads, GPUs or unrecorded ranks"},
	{
		codes: "replay-unmatched replay-no-message replay-no-start replay-no-root replay-incomplete-collective replay-not-mpi",
		label: replay, text: "removed {events} without an MPI partner",
	},
	{codes: "replay-moved-to-rank", label: replay, text: "moved {MPI event} from threads to their ranks"},
	{
		codes: "replay-send-rebuilt replay-send-alongside replay-send-unblocked replay-receive-rebuilt replay-posting-added replay-collective-rebuilt",
		label: replay, text: "made {events} non-blocking",
	},
	{codes: "replay-bytes", label: replay, text: "recounted the bytes of {collective call} as Score-P does"},
}

// others get the lines that are left, the gravest label first.
var others = []wording{
	{codes: "unmatched-message", effect: model.Dropped, text: "{events} without the other half, which {to} needs", advice: "{keeper} keeps them"},
	{codes: "call-not-entered stray-leave detached-stray-leave end-without-begin exit-without-entry", text: "{exit from a call that was|exits from calls that were} never entered"},
	{codes: "send-cancelled cancelled-send", text: "{cancelled send}, which delivered no message"},
	{codes: "other-io", text: "{events}: {to} has only reads and writes", advice: "OTF2 has more"},
	{codes: "io-operation-unknown", text: "{file operation} of a kind that {to} lacks, or that failed", advice: "OTF keeps them"},
	{codes: "io-begin-unused", text: "{start of a file operation|starts of file operations}: {to} times only finished reads, writes and syncs"},
	{codes: "rma-end-unused", text: "{end of a transfer|ends of transfers} recorded at the target: {to} ends a transfer where it began"},
	{codes: "process-begun process-goes-on ended-again", text: "{further start or end|further starts and ends}: a process has one of each in {to}", advice: "OTF2 keeps them"},
	{codes: "merge-native merge-derived", text: "{events} that mean nothing outside their own trace"},

	{codes: "location-as-thread", kinds: kinds{model.DefLocation}, text: "{GPU stream or sensor is now a thread|GPU streams and sensors are now threads}", advice: "OTF2 keeps them"},
	{codes: "moved-to-rank", text: "{events} moved from threads to their ranks", advice: "OTF2 keeps them there"},
	{codes: "peer-as-rank thread-as-rank", text: "{event names a rank as its|events name a rank as their} peer, and no longer a thread"},
	{codes: "ended-by-other-thread moved-to-begin", text: "{end of an operation|ends of operations} moved to the thread where the operation began"},
	{codes: "posting-order-lost", text: "{receive} may now match the wrong send: {to} has no postings", advice: "OTF2 does"},
	{codes: "sample-as-calls", text: "{sample} of the call stack became calls, whose times are estimates"},
	{codes: "time-backwards", text: "{event} stamped before the previous one, moved to its time"},
	{codes: "time-wild time-far", text: "{event} with a wild timestamp, moved to the time of a neighbour"},
	{codes: "time-clamped merge-time-clamped", text: "{event} with a time out of range, moved to the limit", advice: "--repair mends wild times"},
	{codes: "call-cut", label: changed, text: "{call that outlasted its caller now ends with it|calls that outlasted their callers now end with them}"},
	{codes: "size-clamped", text: "{size} too large for {to}, cut to the largest that fits", advice: "OTF2 keeps them"},
	{codes: "unknown-peer peer-unknown", text: "{event} lost a peer or root that the trace does not define"},
	{codes: "size-of-send", text: "{receive} got the size of the send: {to} has one size for a message"},
	{codes: "no-attributes", kinds: kinds{model.MetricSample}, text: "{events} lost attributes", advice: "OTF2 keeps them"},
	{codes: "no-attributes", to: tables, text: "{events} lost attributes", advice: "--columns attributes keeps them"},
	{codes: "no-attributes", text: "{events} lost attributes", advice: "OTF2 keeps them"},
	{codes: "attribute-type", text: "{event} lost attributes of a type that {to} lacks"},
	{codes: "integer-rounded", text: "{counter value} of more than 53 bits rounded", advice: "CSV keeps them"},
	{codes: "rma-atomic", text: "{atomic operation became a put|atomic operations became puts}", advice: "OTF2 keeps them"},

	{codes: "no-clock", label: guessed, text: "the clock's rate, which the trace lacks", advice: "--resolution sets it"},
	{codes: "sender-inferred", label: guessed, text: "the sender of {receive}, which the trace does not record"},
	{codes: "completion-inferred", label: guessed, text: "which call completed {request}, since the trace does not say"},
	{codes: "posting-added", label: guessed, text: "when the receives were posted on {channel} whose messages overtake each other"},
	{codes: "pairing-lost", text: "messages that overtake each other pair crosswise on {channel}: the clocks disagree"},
	{codes: "waits-requests-guessed", label: guessed, text: "which calls post and complete {non-blocking send or receive|non-blocking sends and receives}, from their order"},
	{codes: "intercomm-inferred", label: guessed, text: "{inter-communicator} from the messages, since EZTrace does not mark them"},
	{codes: "collective-group-assumed", label: guessed, text: "that all ranks take part in {collective call} without a recorded group"},
	{codes: "io-size-inferred", label: guessed, text: "that {read or write|reads and writes} moved all bytes asked for, since no result is recorded"},
	{codes: "inferred-layout inferred-meaning", label: guessed, text: "the meaning of {record} of a newer VTF3, which is not documented"},

	{codes: "wrong-count", text: "{count that the trace declares differs|counts that the trace declares differ} from what its files hold"},
	{codes: "undefined-definition", text: "{reference} to something that the trace never defines"},
	{codes: "duplicate-definition", text: "{id is|ids are} defined twice"},
	{codes: "unmatched-message", text: "{send or receive has|sends and receives have} no other half, and so no arrow"},
	{codes: "flow-end-alone unmatched-arrow", text: "{arrow has|arrows have} only one end, and cannot be drawn"},
	{codes: "stray-files unlisted-stream", text: "{event file that the trace does not list was|event files that the trace does not list were} not read"},
	{codes: "no-local-definitions", text: "{thread has|threads have} no local definitions, so ids and times are read as they stand"},
	{codes: "unknown-event", text: "{event has|events have} a code that is not known"},
	{codes: "clock-not-aligned", text: "some ranks never communicate with the others, so their clocks are not aligned"},
	{codes: "clock-one-way", text: "messages to some ranks go only one way, so their clocks may be off by a message's time"},
	{codes: "unended-thread", text: "{thread has|threads have} no end mark, so the last events may be missing"},
	{codes: "clipped-strings", text: "the names in {process|processes} lack their last two characters, a fault of LiTL 0.1.7"},
	{codes: "not-the-caller", text: "{return names|returns name} another function than the caller; each ends one call"},
	{codes: "waits-unmatched", text: "no wait is counted for {send or receive|sends and receives} whose other half is missing"},
	{codes: "waits-outside-calls", text: "no wait is counted for {receive that lies|receives that lie} in no MPI call"},
	{codes: "waits-not-recorded", text: "no wait is counted for {collective call} whose communicator is not recorded"},

	{codes: "call-not-closed detached-open-call", text: "{call} still open at the end of the trace, closed there"},
	{codes: "call-ended-with-caller", text: "{call} still open when the caller ended, closed there"},
	{codes: "call-renamed", text: "{call} left under another name than entered, ended all the same"},
	{codes: "call-resumed", text: "{call} split in two where a task was suspended"},
	{codes: "task-switch-missing", text: "{missing task switch|missing task switches} added where a task completes"},
	{codes: "region-defined", kinds: kinds{model.DefRegion}, text: "{function} called but never defined, now named by id"},
	{codes: "receive-moved arrow-head-moved", text: "{arrow} pointing back in time, drawn without a duration", advice: "try --align-clocks"},
	{codes: "receive-size-from-send", text: "{receive} got the size of the send, since TAU records that of the buffer"},
	{codes: "comm-given", text: "{events} without a communicator, put in one of all ranks"},
	{codes: "replay-init-added", label: replay, text: "added {call} of MPI_Init or MPI_Finalize, which Scalasca needs"},
	{codes: "replay-call-added", label: replay, text: "added an MPI call around {event}"},
	{codes: "replay-begin-added replay-root-added replay-completed-at-end replay-pause", label: replay, text: "added {missing begin, end, root or pause|missing begins, ends, roots and pauses}"},

	// The locations that go are mostly not read, so their events are not counted.
	{codes: "location-filtered", text: "other locations ({of the events read|of the events read})"},
	{codes: "outside-window region-filtered kind-filtered snapshot-filtered", text: "{event}, as asked"},
	{codes: "other-half-filtered", text: "{event} whose other half was cut"},
	{codes: "rest-not-read", text: "anything later, unread"},
	{codes: "anonymized", text: "{events} that may hold any text, for --anonymize"},

	// These are rare, and their reasons say it well.
	{text: ownWords, codes: `
		anchor-in-capitals argument-without-call attribute-repeated attribute-without-key attributes-cut begin-missing
		children-left-out clock-cycle collective-on-host collective-without-begin collective-without-end
		comm-changed counter-not-a-number direction-clamped element-type-unknown event-too-large excess-text excess-values
		extensions-unused file-operation-clamped flow-end-repeated further-reasons high-cpu innermost-left io-begin-added
		io-size-not-recorded io-without-begin last-line-open list-cut mapping-table-repeated master-line-ignored
		matching-stopped merge-rescaled negative-duration negative-time newer-fields no-cpu-count no-event-names
		no-global-definitions no-location no-number no-such-location no-values only-in-copy operation-replaced
		other-encoding peer-outside-comm rank-in-several-files ranks-left-out receive-without-send
		record-misshapen request-never-completed rma-initiator root-unknown sample-without-values section-not-read
		send-without-receive sum-clamped surplus-fields text-cut text-too-long-for-vite time-imprecise time-moved
		time-moved-forward time-shifted too-many-counters too-many-threads unknown-extension
		unknown-phase unknown-record unsorted value-changed value-not-finite values-without-counter waits-crowded
		waits-members-missing waits-out-of-step written-anew wrong-stream`},
}

// details get no line. Those that are losses are counted in the last one, as is every loss of a
// definition that has no wording of its own. The others say in which form something was written.
const details = `
	abstract-class as-marker attribute-as-name attributes-filtered boundary-added boundary-details call-left-late
	call-mended-for-converter calls-as-states characters-replaced clock-rate-rounded closed-at-window-end
	collective-joined comm-details comm-unused comment-without-location contexts-as-calls corrections-applied
	counter-description counter-mode counter-per-scope cycle-broken date-cut date-out-of-range definition-merged
	end-moved exact-times failed-io-size file-details formula-quoted further-tracks group-kind group-moved
	handle-details handle-pre-created io-access-mode io-bytes-requested io-duration io-flags io-old-handle
	io-paradigms-cut io-seek-offset line-break-replaced location-named-apart marker-class-in-text marker-details
	marker-duration marker-scope marker-severity members-unknown memory-counters metadata-as-property metric-scope
	mpi-file-given mpi-file-replaced name-changed-for-converter no-groups no-io-flags no-members no-properties
	no-source-line no-system-tree no-trace-description no-windows node-as-group node-empty not-extended not-utf8
	one-function-group one-group one-name only-in-extension operation-details operation-name other-scope outer-frame
	process-empty process-repeated program-region property-dropped property-owner property-renamed property-type
	quote-replaced receive-as-blocking region-details replay-call-named replay-outdated replay-program-unpaired replay-renumbered reserved-name
	restated-at-window-start rma-remote-end sample-before-enter samples-joined scope-kind size-clamped-for-converter
	source-line-left-out source-token spawn-handshake states-as-calls tag-cut-for-converter text-changed
	time-range-clamped time-ranges-joined time-rounded tracer-marks unknown-size user-event-zeros
	value-changed-for-converter written-as`
