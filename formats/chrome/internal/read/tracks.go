package read

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
)

// maxTracks bounds the tracks and processes of one file.
const maxTracks = 1 << 20

type trackKey struct {
	pid, tid string
	isMain   bool // it stands for the main thread of the process, whichever that turns out to be
}

// track is a pid and a tid. Which location it is, is settled at the end of the first run.
type track struct {
	trackKey
	id           uint64
	name         string
	order        int
	isUsed       bool
	isStream     bool
	hasOperators bool
	ownTrack
}

type process struct {
	name, host   string
	hasOperators bool // of PyTorch, which also has pids that are no processes
	rank         int
	hasRank      bool
	threads      map[int]*track // of our own files, by sort index
}

func (p *parser) track(e *event) *track {
	if t := p.latest; t.tid != e.tid || t.pid != e.pid || t.isMain {
		p.latest = p.find(trackKey{pid: e.pid, tid: e.tid})
	}
	return p.latest
}

func (p *parser) mainTrack(pid string) *track { return p.find(trackKey{pid: pid, isMain: true}) }

func (p *parser) find(key trackKey) *track {
	t := p.tracks[key]
	if t != nil {
		return t
	}
	t = &track{trackKey: trackKey{strings.Clone(key.pid), strings.Clone(key.tid), key.isMain}, id: uint64(len(p.order))}
	if p.isFirst {
		p.tracks[t.trackKey] = t
		p.order = append(p.order, t)
	}
	return t
}

// process is for the first run only.
func (p *parser) process(pid string) *process {
	if p.processes[pid] == nil {
		p.processes[strings.Clone(pid)] = new(process)
	}
	return p.processes[pid]
}

// location returns the location for an event that is about to be added.
func (p *parser) location(t *track) location {
	if t.isWholeTrace {
		return 0
	}
	if p.isFirst {
		t.isUsed = true
	}
	return p.f.Threads.ByID(t.id)
}

// layout puts the tracks of a file into processes.
type layout struct {
	*parser
	mainPID string // of the process that has the file's rank and devices
	mains   map[string]kit.Thread
}

func (p *parser) defineTracks() {
	used := slices.DeleteFunc(slices.Clone(p.order), func(t *track) bool { return !t.isUsed })
	if p.producer == rocprof {
		for _, t := range used {
			t.isStream = !t.isMain && isRocprofDevice(p.process(t.pid).name)
		}
	}
	l := layout{parser: p, mainPID: p.mainPID(used), mains: map[string]kit.Thread{}}
	if !p.hasRank && len(used) > 0 && !p.producer.hasRankAsPID() {
		p.rank, p.hasRank = rankOfName(p.f.Part.Path)
	}
	if !p.hasRank && p.hasOperations { // they need ranks
		p.rank, p.hasRank = p.f.Index, true
	}
	// The first thread of a process is its main one.
	slices.SortStableFunc(used, func(a, b *track) int { return cmp.Compare(l.precedence(a), l.precedence(b)) })
	for _, t := range used {
		p.f.Threads.Define(t.id, l.thread(t))
	}
}

func (p *parser) mainPID(used []*track) string {
	first := slices.IndexFunc(used, func(t *track) bool { return p.process(t.pid).hasOperators })
	if first < 0 {
		first = slices.IndexFunc(used, func(t *track) bool { return t.pid != "" && !t.isStream && !t.isMain })
	}
	if first < 0 {
		return ""
	}
	return used[first].pid
}

func (l *layout) precedence(t *track) int {
	switch {
	case t.isStream || t.isMain:
		return math.MaxInt
	case l.owner(t) != t.pid && l.producer == pytorch:
		return math.MaxInt - 1
	case t.tid == t.pid || t.tid == "0" && l.producer.hasRankAsPID():
		return math.MinInt + 1
	default:
		return t.order
	}
}

// owner returns the pid of the process that a track is part of.
func (l *layout) owner(t *track) string {
	isOneProcess := l.producer == rocprof || l.producer == horovod
	if isOneProcess || t.pid == "" || t.isStream || l.producer == pytorch && !l.process(t.pid).hasOperators {
		return l.mainPID
	}
	return t.pid
}

func (l *layout) thread(t *track) kit.Thread {
	pid := l.owner(t)
	thread := kit.Thread{Process: l.describeProcess(pid), ID: t.tid}
	info := kit.ThreadInfo{Name: t.name, Order: t.order}
	switch {
	case t.isMain:
		return l.main(thread.Process)
	case t.isStream:
		l.main(thread.Process)
		thread.Process = l.describeDevice(t.pid, thread.Process)
		info.Order, _ = strconv.Atoi(t.tid)
	case l.producer == horovod: // its pids are tensors
		l.main(thread.Process)
		thread.ID, info.Name = t.pid+"/"+t.tid, l.process(t.pid).name
	default:
		if pid != t.pid && l.producer != rocprof { // rocprof lists a thread under each library that it calls
			thread.ID = t.pid + "/" + t.tid
		}
		if _, known := l.mains[thread.Process]; !known {
			l.mains[thread.Process], info.Order = thread, math.MinInt
		}
	}
	l.f.DescribeThread(thread, info)
	return thread
}

// main returns the main thread of a process, and makes one up if it has no thread.
func (l *layout) main(process string) kit.Thread {
	thread, known := l.mains[process]
	if !known {
		thread = kit.Thread{Process: process, ID: "main"}
		l.mains[process] = thread
		l.f.Threads.Named(thread)
		l.f.DescribeThread(thread, kit.ThreadInfo{Name: "Main thread", Order: math.MinInt})
	}
	return thread
}

// describeProcess returns its id. Files of one rank have the same, and all others differ.
func (l *layout) describeProcess(pid string) string {
	own := l.process(pid)
	process := kit.Process{Name: own.name, Host: cmp.Or(own.host, l.host), Rank: own.rank, HasRank: own.hasRank}
	if l.producer == rocprof || l.producer == horovod {
		process.Name = string(l.producer)
	}
	if rank, err := strconv.Atoi(pid); err == nil && l.producer.hasRankAsPID() {
		process.Rank, process.HasRank = rank, true
	} else if pid == l.mainPID && !own.hasRank {
		process.Rank, process.HasRank = l.rank, l.hasRank
	}
	id := fmt.Sprint(l.f.Index, "/", pid)
	if process.HasRank {
		id = fmt.Sprint("Rank ", process.Rank)
		process.Name = id
	}
	process.Name = cmp.Or(process.Name, strings.TrimSpace("Process "+pid))
	l.f.DescribeProcess(id, process)
	return id
}

func (l *layout) describeDevice(pid, owner string) string {
	name := "GPU " + pid
	if l.producer == rocprof {
		name = l.process(pid).name
	}
	id := owner + " uses " + pid
	l.f.DescribeProcess(id, kit.Process{Name: name, Host: l.host, DeviceOf: owner})
	return id
}
