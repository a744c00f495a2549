package read

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// port is what a handle means in one process: a communicator, and that process's place in it.
type port struct {
	comm  model.Ref[model.Comm]
	peers []*process // what the ranks in its calls count in
	rank  int32
}

// noPort stands for a handle that nothing defines.
var noPort = new(port)

func (p *port) peer(rank int32) *process {
	if uint(rank) < uint(len(p.peers)) {
		return p.peers[rank]
	}
	return nil
}

// commRecord is the definition of a communicator by one of its members.
type commRecord struct {
	time    uint64
	size    int32
	members string // world ranks, 4 bytes each; empty if the list is not whole
	exchange
	comm *communicator // nil if the members make no sense
	rank int32
}

func (s *firstPass) newComm(f fields) {
	handle, record := f.Word(), &commRecord{time: s.time, size: f.Int()}
	s.thread.members = s.thread.members[:0]
	s.thread.comms = append(s.thread.comms, record)
	put(&s.handles, handle, record)
}

func (s *firstPass) commMember(f fields) {
	t := s.thread
	if len(t.comms) == 0 || t.comms[len(t.comms)-1].members != "" {
		return
	}
	record := t.comms[len(t.comms)-1]
	t.members = append(t.members, f...)
	if len(t.members)/4 == int(record.size) {
		record.members, t.members = s.memberLists.share(t.members), nil
	}
}

func mainLocations(processes []*process) []location {
	locations := make([]location, len(processes))
	for i, p := range processes {
		locations[i] = p.mainLocation()
	}
	return locations
}

func (s *source) defineWorlds(withWindows bool) {
	if len(s.worlds) == 0 {
		return
	}
	var all []location
	for _, w := range s.worlds {
		all = append(all, mainLocations(w.ranks)...)
	}
	mpi := topology.MPI(s.defs)
	mpi.AddWorld(0, all)
	for _, w := range s.worlds {
		w.comm = mpi.AddComm(topology.WorldName+w.origin(), mainLocations(w.ranks))
		if withWindows {
			w.window = s.defs.Windows.Add(model.Window{Name: s.defs.Intern("MPI window"), Comm: w.comm})
		}
	}
	s.self = mpi.AddSelf()
	for _, w := range s.worlds {
		s.defineComms(w)
		s.defineSpawn(w)
	}
}

// family is the communicators that have the same members.
type family struct {
	peers []*process
	group model.Ref[model.Group]
	comms []*communicator
}

type communicator struct {
	family *family
	exchange
	remote *communicator // the other side of an inter-communicator
	ref    model.Ref[model.Comm]
}

// identifyComms finds the communicators behind the records: the k-th definition with a given
// list of members is the same one in each of them.
func (w *world) identifyComms() (comms []*communicator) {
	families := map[string]*family{}
	for _, p := range w.ranks {
		seen := map[*family]int{}
		for _, record := range p.commRecords() {
			f := families[record.members]
			if f == nil {
				f = &family{peers: w.resolve(fields(record.members))}
				families[record.members] = f
			}
			rank := slices.Index(f.peers, p)
			if rank < 0 {
				continue
			}
			if seen[f] == len(f.comms) {
				f.comms = append(f.comms, &communicator{family: f})
				comms = append(comms, f.comms[seen[f]])
			}
			record.comm, record.rank = f.comms[seen[f]], int32(rank)
			record.comm.add(record.exchange, int64(rank))
			seen[f]++
		}
	}
	return comms
}

func (s *source) defineComms(w *world) {
	const hasCreateEvents = 1
	comms := w.identifyComms()
	s.pairSides(comms)
	for _, c := range comms {
		if c.ref != 0 {
			continue
		}
		name := fmt.Sprint("Communicator ", s.defs.Comms.Len()-int(s.self)+1)
		groupOf := func(f *family) model.Ref[model.Group] {
			if f.group == 0 {
				f.group = topology.MPI(s.defs).AddRanks(s.defs.Intern(name), mainLocations(f.peers))
			}
			return f.group
		}
		c.ref = s.defs.Comms.Add(model.Comm{Name: s.defs.Intern(name), Group: groupOf(c.family), Flags: hasCreateEvents})
		if c.remote != nil {
			c.remote.ref = c.ref
			s.defs.Comms.At(c.ref).Remote = groupOf(c.remote.family)
		}
	}
}

func (r *commRecord) port() *port {
	if r.comm == nil {
		return noPort
	}
	return &port{r.comm.ref, cmp.Or(r.comm.remote, r.comm).family.peers, r.rank}
}

// commRecords returns the definitions of all threads in time order.
func (p *process) commRecords() (records []*commRecord) {
	for i := range p.threads {
		records = append(records, p.threads[i].comms...)
	}
	slices.SortStableFunc(records, func(a, b *commRecord) int { return cmp.Compare(a.time, b.time) })
	return records
}

// resolve returns the processes of a list of ranks, or nil unless they are all different and exist.
func (w *world) resolve(ranks fields) (members []*process) {
	listed := map[int32]bool{}
	for len(ranks) > 0 {
		rank := ranks.Int()
		if uint(rank) >= uint(len(w.ranks)) || listed[rank] {
			return nil
		}
		members = append(members, w.ranks[rank])
		listed[rank] = true
	}
	return members
}

func (p *process) worldPort() *port { return &port{p.world.comm, p.world.ranks, p.init.rank} }

func (t *thread) initComms(f fields) {
	if t.world != nil {
		t.bind(f.Word(), t.worldPort())
		t.bind(f.Word(), &port{comm: t.reader.self, peers: []*process{t.process}})
	}
}

func (t *thread) bind(handle uint64, p *port) {
	put(&t.ports, handle, p)
	t.lastPort = nil
}

func (t *thread) newComm(f fields) {
	p := noPort
	if len(t.comms) > 0 {
		p, t.comms = t.comms[0].port(), t.comms[1:]
	}
	t.bind(f.Word(), p)
	if p != noPort {
		t.add(model.CommCreate).Control().Comm = p.comm
	}
}

func (t *thread) freeComm(f fields) {
	handle := f.Word()
	if p := t.ports[handle]; p != nil && t.reader.defs.Comms.At(p.comm).Flags != 0 {
		t.add(model.CommDestroy).Control().Comm = p.comm
	}
	delete(t.ports, handle)
	t.lastPort = nil
}

func (t *thread) port(handle uint64) *port {
	if t.lastPort == nil || t.lastHandle != handle {
		// A spawned process gets its parent's communicator without an event.
		t.lastHandle, t.lastPort = handle, cmp.Or(t.ports[handle], t.parentPort, noPort)
	}
	if t.lastPort == noPort {
		t.warn(fault.Undefined)
	}
	return t.lastPort
}
