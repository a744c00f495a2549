package kit

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Thread is the key of a location. A process's id holds in all files, so a format whose ids hold
// only in one puts the file's Index into it.
type Thread struct {
	Process, ID string
	// The key of a rank's main thread has these instead.
	rank   int
	isRank bool
}

func rankOf(rank int) Thread { return Thread{rank: rank, isRank: true} }

// Process describes a process. Every field may be left out.
type Process struct {
	Name, Host string
	Rank       int
	HasRank    bool
	// DeviceOf is the id of the process that uses this one, which makes it a device with streams.
	DeviceOf string
}

// ThreadInfo describes a thread. Every field may be left out.
type ThreadInfo struct {
	Name string
	// Order sorts the threads of a process, the main one first. Equal ones stay as they were first used.
	Order int
}

// DescribeProcess says more about a process, before or after its events. Of each field, the first
// value holds. A process exists only if one of its threads is asked for.
func (f *File) DescribeProcess(id string, p Process) {
	if f.facts != nil {
		f.facts.processes[id] = f.facts.processes[id].with(p)
	}
}

// DescribeThread is DescribeProcess for a thread.
func (f *File) DescribeThread(thread Thread, info ThreadInfo) {
	if f.facts != nil {
		f.facts.threads[thread] = f.facts.threads[thread].with(info)
	}
}

// Rank returns the main thread of an MPI rank. A rank without a file gets a placeholder.
func (f *File) Rank(rank int) model.Ref[model.Location] { return f.Threads.Named(rankOf(rank)) }

func (p Process) with(more Process) Process {
	if !p.HasRank {
		p.Rank, p.HasRank = more.Rank, more.HasRank
	}
	p.Name = cmp.Or(p.Name, more.Name)
	p.Host = cmp.Or(p.Host, more.Host)
	p.DeviceOf = cmp.Or(p.DeviceOf, more.DeviceOf)
	return p
}

func (t ThreadInfo) with(more ThreadInfo) ThreadInfo {
	return ThreadInfo{cmp.Or(t.Name, more.Name), cmp.Or(t.Order, more.Order)}
}

// Comm is the key of a communicator. One without members has all ranks.
type Comm struct {
	Name    string
	Members Members
}

// Members is a list of ranks in the world, in a form that can be compared.
type Members string

// MembersOf returns the list of these ranks.
func MembersOf(ranks []int) Members {
	var list []byte
	for _, rank := range ranks {
		list = binary.AppendVarint(list, int64(rank))
	}
	return Members(list)
}

func (m Members) ranks() (ranks []int) {
	for rest := []byte(m); len(rest) > 0; {
		rank, width := binary.Varint(rest)
		ranks = append(ranks, int(rank))
		rest = rest[width:]
	}
	return ranks
}

// A few bytes can name any rank, so the limit on ranks grows with the input.
const (
	baseRanks    = 1 << 17
	bytesPerRank = 16
)

// machine gathers the processes of all files, and defines them in the order of their ranks.
type machine struct {
	defs      *model.Definitions
	findings  *model.Ledger
	rankLimit int

	processes map[string]Process
	threads   map[Thread]ThreadInfo
	order     []string            // of the processes, as first used
	members   map[string][]Thread // by process
	locations map[Thread]location
	size      int // of the world

	hosts map[string]model.Ref[model.Node]
	ranks []location
	world model.Ref[model.Comm]
}

func newMachine(defs *model.Definitions, findings *model.Ledger, parts []model.Part) *machine {
	var size int64
	for _, part := range parts {
		size += part.Size
	}
	return &machine{
		defs: defs, findings: findings, rankLimit: int(min(baseRanks+size/bytesPerRank, 1<<30)),
		processes: map[string]Process{}, threads: map[Thread]ThreadInfo{}, members: map[string][]Thread{},
		locations: map[Thread]location{}, hosts: map[string]model.Ref[model.Node]{},
	}
}

func (m *machine) isRank(rank int) bool { return rank >= 0 && rank < m.rankLimit }

func (m *machine) gather(x *facts, threads []Thread) {
	for id, p := range x.processes {
		m.processes[id] = m.processes[id].with(p)
	}
	for thread, info := range x.threads {
		m.threads[thread] = m.threads[thread].with(info)
	}
	for _, thread := range threads {
		switch _, known := m.locations[thread]; {
		case known:
		case thread.isRank && m.isRank(thread.rank):
			m.size = max(m.size, thread.rank+1)
		case thread.isRank:
			fault.Warn(m.findings, fault.Undefined, 1, fmt.Sprint("rank ", thread.rank))
		default:
			if m.members[thread.Process] == nil {
				m.order = append(m.order, thread.Process)
			}
			m.members[thread.Process] = append(m.members[thread.Process], thread)
		}
		m.locations[thread] = 0
	}
}

func (m *machine) define() {
	byRank := m.assignRanks()
	refs := map[string]model.Ref[model.Process]{}
	for rank := range m.size {
		id, exists := byRank[rank]
		if exists {
			refs[id] = m.defineProcess(m.processes[id], fmt.Sprint("MPI Rank ", rank), m.members[id])
			m.ranks = append(m.ranks, m.locations[m.members[id][0]])
			continue
		}
		fault.Warn(m.findings, fault.Undefined, 1, fmt.Sprint("rank ", rank))
		m.defineProcess(Process{}, fmt.Sprint("MPI Rank ", rank), []Thread{rankOf(rank)})
		m.ranks = append(m.ranks, m.locations[rankOf(rank)])
	}
	// OTF2 wants a creator defined before its devices.
	for _, devices := range []bool{false, true} {
		for _, id := range m.order {
			if p := m.processes[id]; refs[id] == 0 && (p.DeviceOf != "") == devices {
				refs[id] = m.defineProcess(p, "Process "+id, m.members[id])
				if creator := refs[p.DeviceOf]; devices && creator != refs[id] {
					m.defs.Processes.At(refs[id]).Creator = creator
				}
			}
		}
	}
	if m.size > 0 {
		mpi := topology.MPI(m.defs)
		mpi.AddWorld(0, m.ranks)
		m.world = mpi.AddComm(topology.WorldName, slices.Clone(m.ranks))
	}
}

// assignRanks returns the process of each rank. The first that claims a rank has it.
func (m *machine) assignRanks() map[int]string {
	byRank := map[int]string{}
	for _, id := range m.order {
		p := m.processes[id]
		switch _, isTaken := byRank[p.Rank]; {
		case !p.HasRank || p.DeviceOf != "":
		case isTaken:
			fault.Warn(m.findings, fault.Duplicate, 1, fmt.Sprint("rank ", p.Rank))
		case !m.isRank(p.Rank):
			fault.Warn(m.findings, fault.Undefined, 1, fmt.Sprint("rank ", p.Rank))
		default:
			byRank[p.Rank] = id
			m.size = max(m.size, p.Rank+1)
		}
	}
	return byRank
}

// defineProcess defines a process with its threads, which it puts in order.
func (m *machine) defineProcess(p Process, defaultName string, threads []Thread) model.Ref[model.Process] {
	process := model.Process{Name: m.defs.Intern(cmp.Or(p.Name, defaultName)), Type: model.ProcessHost, Node: m.host(p.Host)}
	kind, noun := model.LocationThread, "Thread "
	if p.DeviceOf != "" {
		process.Type = model.ProcessAccelerator
		kind, noun = model.LocationAccelerator, "Stream "
	}
	ref := m.defs.Processes.Add(process)
	slices.SortStableFunc(threads, func(a, b Thread) int { return cmp.Compare(m.threads[a].Order, m.threads[b].Order) })
	for _, thread := range threads {
		name := cmp.Or(m.threads[thread].Name, noun+cmp.Or(thread.ID, "0"))
		m.locations[thread] = m.defs.Locations.Add(model.Location{Name: m.defs.Intern(name), Type: kind, Process: ref})
	}
	return ref
}

func (m *machine) host(name string) model.Ref[model.Node] {
	if name != "" && m.hosts[name] == 0 {
		m.hosts[name] = m.defs.Nodes.Add(model.Node{Name: m.defs.Intern(name), Class: m.defs.Intern("node")})
	}
	return m.hosts[name]
}

func (m *machine) location(thread Thread) location {
	if thread.isRank && thread.rank >= 0 && thread.rank < len(m.ranks) {
		return m.ranks[thread.rank]
	}
	return m.locations[thread]
}

// defineComm leaves out the members beyond the world, which a trace that was cut still lists.
func (m *machine) defineComm(comm Comm) model.Ref[model.Comm] {
	var members []location
	for _, rank := range comm.Members.ranks() {
		if loc := m.location(rankOf(rank)); loc != 0 {
			members = append(members, loc)
		} else {
			fault.Warn(m.findings, fault.Undefined, 1, "a member of "+comm.Name)
		}
	}
	if comm.Members == "" {
		members = slices.Clone(m.ranks)
	}
	if comm.Name == topology.WorldName && slices.Equal(members, m.ranks) {
		return m.world
	}
	return topology.MPI(m.defs).AddComm(comm.Name, members)
}
