package read

import (
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/model"
)

// producer is the program that wrote a file.
type producer string

const (
	unknown   producer = ""
	pytorch   producer = "PyTorch"
	rocprof   producer = "rocprof"
	dftracer  producer = "DFTracer"
	tau       producer = "tau_trace2json"
	apex      producer = "APEX"
	horovod   producer = "Horovod"
	clang     producer = "clang"
	viztracer producer = "VizTracer"
	tracecvt  producer = "tracecvt"
)

const dftracerCategory = "dftracer"

func (p producer) hasRankAsPID() bool { return p == tau || p == apex }

// writesInnerFirst reports whether a call is written when it ends.
func (p producer) writesInnerFirst() bool {
	return p == clang || p == viztracer || p == dftracer || p == apex
}

// recognise returns the producer that an event gives away.
func (p *parser) recognise(e *event) producer {
	switch {
	case p.serial == 1 && p.opening.isOurs(e):
		return tracecvt
	case e.category == dftracerCategory:
		return dftracer
	case e.category == "TAU" || e.category == "AtomicEvent":
		return tau
	case e.category == "cpu_op" || isDeviceCategory(e.category) && e.arg("correlation").text != "":
		return pytorch
	case e.name == "APEX Trace Begin":
		return apex
	case e.tid == "" && strings.HasPrefix(e.name, "NEGOTIATE_"):
		return horovod
	case e.phase == "M" && (e.arg("name").text == "CPU HIP API" || e.arg("name").text == "CPU HSA API"):
		return rocprof
	case e.phase == "X" && e.arg("BeginNs").text != "" && e.arg("DurationNs").text != "":
		return rocprof
	default:
		return unknown
	}
}

// isNoThread reports whether a slice is on a track that is made up for it: the span of PyTorch's
// profiler, or one of clang's sums. The mark of clang comes after its events.
func (p *parser) isNoThread(e *event) bool {
	return p.seen == pytorch && e.pid == "Spans" || strings.HasPrefix(e.name, "Total ") && e.arg("avg ms").text != ""
}

// interpret undoes a producer's way of writing an argument.
func (p *parser) interpret(a *arg) {
	switch p.seen {
	case rocprof: // quotes all numbers
		if _, rest := digits(a.text); rest == "" {
			a.number = number(a.text)
		}
	case dftracer:
		if meaning, isHash := hashArgs[a.key]; isHash {
			if text, known := p.hashes[hashKey{meaning.table, a.text}]; known {
				*a = arg{key: meaning.name, text: text}
			}
		}
	case tracecvt:
		a.text = ownText(a.text)
	}
}

func isRocprofDevice(process string) bool {
	return process == "COPY" || strings.HasPrefix(process, "GPU")
}

// exactTimes returns the start and the length of a slice of rocprof.
func (p *parser) exactTimes(e *event, ns, length int64) (int64, int64) {
	begin, hasBegin := shifted(e.arg("BeginNs").text, 0)
	end, hasEnd := shifted(e.arg("EndNs").text, 0)
	// With --trace-start and the like, ts may count from elsewhere.
	if !hasBegin || !hasEnd || begin < 0 || end < begin || begin/1000 != ns/1000 {
		return ns, length
	}
	p.f.Note(model.Repaired, model.Enter, exactTimes)
	return begin, end - begin
}

// hashKey is DFTracer's number for a file, a host or another string.
type hashKey struct{ table, hash string }

var hashArgs = map[string]struct{ table, name string }{
	"fhash": {"FH", "file"}, "hhash": {"HH", "host"}, "cmd_hash": {"SH", "cmd"}, "exec_hash": {"SH", "exec"},
}

func (p *parser) dftracerMetadata(e *event) {
	name, value := e.arg("name"), e.arg("value")
	switch e.name {
	case "FH", "HH", "SH":
		if p.hashes == nil {
			p.hashes = map[hashKey]string{}
		}
		p.hashes[hashKey{strings.Clone(e.name), strings.Clone(value.text)}] = strings.Clone(name.text)
		if e.name == "HH" && p.isFirst {
			p.process(e.pid).host = strings.Clone(name.text)
		}
	case "PR":
		if rank, ok := value.count(); ok && name.text == "rank" && p.isFirst {
			process := p.process(e.pid)
			process.rank, process.hasRank = int(rank), true
		}
	}
}

// tauMessages finds the sender of each receive, which only the flow's id tells.
type tauMessages struct {
	senders map[uint64]location     // of the open flows
	waiting map[tauChannel][]uint64 // their keys, and some of closed ones
}

type tauChannel struct{ rank, tag uint64 }

func (p *parser) tauMessage(e *event, ns int64) {
	if p.tau.senders == nil {
		p.tau = tauMessages{map[uint64]location{}, map[tauChannel][]uint64{}}
	}
	at, key := p.location(p.track(e)), p.key(e.id)
	channel := tauChannel{e.arg("destNode").countOr0(), e.arg("message-tag").countOr0()}
	kind, message := model.Recv, model.MessageArgs{Tag: uint32(channel.tag), Bytes: e.arg("message-size").countOr0()}
	if e.phase == "s" {
		kind, message.Peer = model.Send, p.f.Rank(int(channel.rank))
		p.tau.senders[key] = p.location(p.mainTrack(e.pid))
		p.tau.waiting[channel] = append(p.tau.waiting[channel], key)
	} else {
		waiting := p.tau.waiting[channel]
		if e.id == "" && len(waiting) > 0 {
			key = waiting[0]
			p.f.Note(model.Repaired, model.Recv, guessedSender)
		}
		message.Peer = p.tau.senders[key]
		delete(p.tau.senders, key)
		for len(waiting) > 0 && p.tau.senders[waiting[0]] == 0 {
			waiting = waiting[1:]
		}
		p.tau.waiting[channel] = waiting
	}
	*p.f.Add(kind, at, p.at(ns)).Message() = message
}

func isDeviceCategory(category string) bool {
	switch category {
	case "kernel", "gpu_memcpy", "gpu_memset", "gpu_user_annotation", "cuda_sync", "Kernel", "Memcpy", "Memset":
		return true
	default:
		return false
	}
}

func (p *parser) pytorchSlice(e *event, t *track, begin, end uint64) {
	if !p.isFirst {
		p.addOperation(e, t, begin, end)
		return
	}
	switch e.category {
	case "cpu_op", "user_annotation", "cuda_runtime", "cuda_driver", "Operator", "Runtime":
		if !t.hasOperators {
			t.hasOperators, p.process(t.pid).hasOperators = true, true
		}
	default:
		t.isStream = t.isStream || isDeviceCategory(e.category)
	}
	p.outlineOperation(e, begin)
}

// memory makes counters of the totals that come with each allocation.
func (p *parser) memory(e *event, ns int64) {
	device := e.arg("Device Id").text
	if e.arg("Device Type").text == "0" {
		device = ""
	}
	for _, total := range []string{"Total Allocated", "Total Reserved"} {
		value := e.arg(total).number
		if value.Type == model.TypeNone {
			continue
		}
		c := p.series(counterKey{e.name, device, total}, func() kit.Counter {
			if device == "" {
				return kit.Counter{Name: total + " (CPU)", Unit: "bytes", Mode: level}
			}
			return kit.Counter{Name: total + " (GPU " + device + ")", Unit: "bytes", Mode: level}
		})
		p.sample(c, p.mainTrack(e.pid), ns, value)
		p.f.Note(model.Rewritten, model.MetricSample, memoryCounters)
	}
}
