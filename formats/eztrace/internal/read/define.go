package read

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// define makes the definitions that the first pass has shown a need for. The format has none of
// its own, so all are implied.
func (s *source) define(n *needs) {
	s.defs = new(model.Definitions)
	s.defs.Header.Creator = "LiTL"
	if slices.ContainsFunc(s.processes, func(p *process) bool { return !p.isBare }) {
		s.defs.Header.Creator = "EZTrace 1.x"
	}
	s.defineLocations()
	s.defineRegions(n)
	s.defineBare(n.bareCodes)
	s.defineWorlds(n.window)
	if n.threads {
		var all []location
		for ref := range s.defs.Locations.All() {
			all = append(all, ref)
		}
		threads := topology.Builder{Defs: s.defs, Paradigm: model.ParadigmPthread}
		threads.AddWorld(0, all)
		s.allThreads = threads.AddComm("Threads", slices.Clone(all))
	}
	s.defineTeams()
	s.defineFiles()
	s.defineCounters()
	if n.memory {
		s.defineMemory()
	}
}

func (s *source) defineLocations() {
	defs := s.defs
	machine := defs.Nodes.Add(model.Node{Name: defs.Intern("machine"), Class: defs.Intern("machine")})
	hosts := map[string]model.Ref[model.Node]{}
	for _, p := range s.processes {
		host := p.host()
		if hosts[host] == 0 {
			hosts[host] = defs.Nodes.Add(model.Node{Name: defs.Intern(host), Class: defs.Intern("node"), Parent: machine})
		}
		def := model.Process{Name: defs.Intern(p.title()), Type: model.ProcessHost, Node: hosts[host]}
		p.ref = defs.Processes.Add(def)
		s.defineThread(p, p.main, "Master thread")
	}
	// The main threads come first, so that a location's number is its rank.
	for _, p := range s.processes {
		for i := range p.threads {
			if i != p.main {
				s.defineThread(p, i, fmt.Sprint("Thread ", i))
			}
		}
	}
}

func (s *source) defineThread(p *process, thread int, name string) {
	def := model.Location{Name: s.defs.Intern(name), Type: model.LocationThread, Process: p.ref}
	p.threads[thread].location = s.defs.Locations.Add(def)
}

func (s *source) addRegion(name string, paradigm model.Paradigm, role model.Role) model.Ref[model.Region] {
	text := s.defs.Intern(name)
	return s.defs.Regions.Add(model.Region{Name: text, CanonicalName: text, Paradigm: paradigm, Role: role})
}

func (s *source) defineRegions(n *needs) {
	s.regions = make([]model.Ref[model.Region], len(calls))
	for i, c := range calls {
		if n.calls[i] {
			s.regions[i] = s.addRegion(c.name, c.paradigm, c.role)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.userRegions)) {
		put(&s.userRegions, name, s.addRegion(name, userCall.paradigm, userCall.role))
	}
}
