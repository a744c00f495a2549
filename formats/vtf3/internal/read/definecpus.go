package read

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

const (
	threadShift = convention.ThreadShift
	cpuMask     = convention.CPUMask
)

func (s *firstPass) declareCPUs(r *wire.Record) error {
	var total int64
	for _, count := range r.List {
		total += int64(count)
	}
	if err := convention.CheckCPUs(total, s.part.Size); err != nil {
		return fmt.Errorf("%s: %s: %w", s.part.Path, s.in.Place(), err)
	}
	switch r.Code {
	case wire.CodeCPUCounts:
		s.cpuCounts = append([]int32{}, r.List...)
		s.cpuCount = int32(total)
	case wire.CodeThreadCounts:
		s.threadCounts = slices.Clone(r.List)
	case wire.CodeGroupNames:
		for _, name := range r.Names {
			s.groupNames = append(s.groupNames, string(name))
		}
	default:
		s.cpuNames[r.CPU] = string(r.Text)
		if r.CPU >= s.cpuCount {
			s.usedCPUs.Add(r.CPU, s.in)
		}
	}
	return nil
}

func (s *firstPass) isDeclaredCPU(cpu int32) bool {
	owner := cpu & cpuMask
	return cpu < s.cpuCount || owner < s.cpuCount && int(owner) < len(s.threadCounts) && cpu>>threadShift < s.threadCounts[owner]
}

func (s *firstPass) defineLocations() {
	for group, count := range s.cpuCounts {
		var node model.Ref[model.Node]
		switch {
		case s.isExtended: // it has the nodes itself
		case group < len(s.groupNames):
			name := s.defs.Intern(s.groupNames[group])
			node = s.defs.Nodes.Add(model.Node{Def: declared(int32(group)), Name: name, Class: s.defs.Intern(convention.NodeClass)})
		case len(s.cpuCounts) > 1:
			node = s.defs.Nodes.Add(model.Node{Class: s.defs.Intern(convention.NodeClass)})
		}
		for range count {
			s.defineCPU(int32(s.defs.Locations.Len()), model.Declared, node)
		}
	}
	if len(s.groupNames) > len(s.cpuCounts) {
		fault.Warn(s.findings, fault.WrongCount, 1, "CPUNAMES has more names than NCPUS has groups")
	}
	others := slices.Sorted(slices.Values(s.usedCPUs.Keys))
	if s.cpuCounts == nil && len(others) > 0 {
		fault.Warn(s.findings, noCPUCount, 1, "")
		for _, cpu := range others {
			for ; s.cpuCount <= cpu && cpu <= cpuMask; s.cpuCount++ {
				s.defineCPU(s.cpuCount, model.Implied, 0)
			}
		}
	}
	for owner, count := range s.threadCounts[:min(len(s.threadCounts), int(s.cpuCount), cpuMask+1)] {
		for thread := int32(1); thread < min(count, 1<<(31-threadShift)); thread++ {
			s.defineOtherCPU(int32(owner)|thread<<threadShift, model.Declared)
		}
	}
	for _, cpu := range others {
		s.defineOtherCPU(cpu, model.Implied)
	}
}

func (s *firstPass) defineCPU(cpu int32, how model.State, node model.Ref[model.Node]) locationRef {
	name, isNamed := s.cpuNames[cpu]
	if !isNamed {
		name = convention.CPUName(cpu)
	}
	if s.isDescribed(cpu) {
		return s.defineLocation(cpu, how, name, 0)
	}
	process := s.defs.Processes.Add(model.Process{Name: s.defs.Intern(name), Type: model.ProcessHost, Node: node})
	return s.defineLocation(cpu, how, name, process)
}

func (s *firstPass) defineLocation(cpu int32, how model.State, name string, process model.Ref[model.Process]) locationRef {
	return s.defs.Locations.Add(model.Location{
		Def: model.Def{ID: uint64(cpu), State: how}, Name: s.defs.Intern(name), Type: model.LocationThread, Process: process,
	})
}

// defineOtherCPU defines a thread, or else a CPU beyond the declared ones.
func (s *firstPass) defineOtherCPU(cpu int32, how model.State) {
	switch owner := cpu & cpuMask; {
	case s.location(cpu) != 0:
	case owner < s.cpuCount && s.cpuCount <= cpuMask:
		name := cmp.Or(s.cpuNames[cpu], convention.ThreadName(cpu))
		s.otherCPUs.put(cpu, s.defineLocation(cpu, how, name, s.defs.Locations.At(s.location(owner)).Process))
		s.isThread[s.location(cpu)] = true
	default:
		s.otherCPUs.put(cpu, s.defineCPU(cpu, model.Implied, 0))
		s.warnUndefined("CPU", s.asWritten(cpu), s.usedCPUs.Places[cpu])
	}
}

// asWritten returns a CPU's number as the file has it.
func (c *decoder) asWritten(cpu int32) int32 {
	if c.isBinary {
		return cpu
	}
	return cpu + 1
}
