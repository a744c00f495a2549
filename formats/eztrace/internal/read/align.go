package read

import (
	"fmt"
	"math"
	"time"

	"github.com/tracecvt/tracecvt/model"
)

// The option that says which clocks are aligned at MPI_Init, and its values.
const (
	AlignOption = "eztrace-align"
	AlignAuto   = "auto" // those of different hosts
	alignInit   = "init" // that of each process
	alignNone   = "none"
)

// sameClock is how far apart the ends of MPI_Init may be in an archive whose ranks are taken to
// share a clock. An archive does not tell the hosts.
const sameClock = uint64(time.Second)

// align sets the shift of each process. The first world moves forward to its latest clock, and
// children on a clock of their own start at their parent's spawn.
func (s *source) align(mode string) {
	if mode == alignNone || len(s.worlds) == 0 {
		return
	}
	clockOf := s.clocks(mode)
	earliest := map[any]uint64{} // the Init on each clock
	for _, p := range s.worlds[0].ranks {
		if init, known := earliest[clockOf(p)]; p.init.isKnown && (!known || p.init.time < init) {
			earliest[clockOf(p)] = p.init.time
		}
	}
	var latest uint64
	for _, init := range earliest {
		latest = max(latest, init)
	}
	shifts := map[any]int64{}
	for clock, init := range earliest {
		shifts[clock] = int64(latest - init)
	}
	for _, p := range s.processes {
		shift, known := shifts[clockOf(p)]
		if w := p.world; !known && p.init.isKnown && w != nil && w.parent != nil {
			shift = int64(w.parent.aligned(w.spawn.time) - p.init.time)
			shifts[clockOf(p)] = shift
		}
		if p.data != nil && shift != 0 {
			p.shift = shift
			s.findings.Note(clockAligned.Note(model.Repaired, 0, 1, fmt.Sprintf("%s by %v", p.title(), time.Duration(shift))))
		}
	}
}

// clocks returns a function that gives equal values for the processes that share a clock.
func (s *source) clocks(mode string) func(*process) any {
	first := s.worlds[0].first
	low, high, hostsAreHidden := first.init.time, first.init.time, true
	for _, p := range s.worlds[0].ranks {
		if p.init.isKnown {
			low, high = min(low, p.init.time), max(high, p.init.time)
			hostsAreHidden = hostsAreHidden && p.file == first.file && !p.extensions.hasSystem
		}
	}
	if mode == alignInit || hostsAreHidden && high-low > sameClock {
		return func(p *process) any { return p }
	}
	return func(p *process) any { return p.host() }
}

// aligned applies the shift, and stops at the ends of time.
func (p *process) aligned(time uint64) uint64 {
	switch shifted := time + uint64(p.shift); {
	case p.shift < 0 && shifted > time:
		return 0
	case p.shift > 0 && shifted < time:
		return math.MaxUint64 - 1
	default:
		return shifted
	}
}
