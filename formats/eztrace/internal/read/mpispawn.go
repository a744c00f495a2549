package read

import (
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// spawnRecord is one call of MPI_Comm_spawn.
type spawnRecord struct {
	pid  int32 // of the caller
	time uint64
	port *port // to the children; nil if their files are not part of the trace
}

func (s *firstPass) spawn(f fields) {
	s.spawns = append(s.spawns, &spawnRecord{pid: f.Int(), time: s.time})
}

func (s *firstPass) spawned(f fields) { s.isSpawned, s.parentPID = true, f.Int() }

// defineSpawn joins a spawned world to its parent's. Which ranks took part in the call is not
// recorded, so all are assumed.
func (s *source) defineSpawn(w *world) {
	if w.parent == nil {
		return
	}
	parents := w.parent.world
	comm := s.defs.Comms.Add(model.Comm{
		Name:  s.defs.Intern("MPI_Comm_spawn" + w.origin()),
		Group: s.defs.Comms.At(parents.comm).Group, Remote: s.defs.Comms.At(w.comm).Group,
	})
	w.spawn.port = &port{comm, w.ranks, w.parent.init.rank}
	for _, p := range w.ranks {
		p.parentPort = &port{comm, parents.ranks, p.init.rank}
	}
}

// handshakeEvents counts the entries and exits of the three sends with which EZTrace greets a child.
const handshakeEvents = 6

func (t *thread) spawn(f fields) {
	f.Int()
	t.handshake, t.childPort = handshakeEvents*int64(f.Int()), nil
	if t.spawned < len(t.spawns) {
		t.childPort = t.spawns[t.spawned].port
		t.spawned++
	}
}

// hideHandshake uses up EZTrace's own sends, which no child records a receive for. They show the
// handle that leads to the children.
func (t *thread) hideHandshake(r *rule, f fields) bool {
	if r.code != wire.CodeSend && r.code != wire.CodeSend+1 {
		return false
	}
	handle := f.LastWord()
	if p := t.ports[handle]; p != nil && p != t.childPort {
		t.handshake = 0
		return false
	}
	t.handshake--
	if t.childPort != nil {
		t.bind(handle, t.childPort)
	}
	if r.code == wire.CodeSend {
		t.warn(handshakeHidden)
	}
	return true
}
