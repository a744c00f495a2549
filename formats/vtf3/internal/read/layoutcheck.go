package read

import (
	"fmt"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
)

// layoutCheck gathers the evidence for and against the inferred binary layouts in one file.
type layoutCheck struct {
	records int64
	calls   map[int32]*relate.Regions
	// These say where each state and each CPU first occurs, since their definitions may follow.
	states kit.Uses[wire.State]
	cpus   kit.Uses[int32]
}

// observe returns what is wrong with a newer record, if anything is yet.
func (t *layoutCheck) observe(r *wire.Record, in wire.Scanner) (why string) {
	t.records++
	if !r.Code.IsCall() {
		return ""
	}
	isNew := t.cpus.Add(r.CPU, in)
	if isNew {
		t.calls[r.CPU] = new(relate.Regions)
	}
	if r.To != wire.NoState {
		t.states.Add(r.To, in)
	}
	// No region is defined yet. The number stands in for one, moved so that no state is 0.
	target := regionRef(r.To.Number - wire.NoNumber)
	calls := t.calls[r.CPU]
	left := 1
	switch r.Kind {
	case wire.DownTo:
		left = -1
	case wire.FlatTo:
		left = convention.LeftByFlat(calls, target)
	case wire.UpFrom:
		if !calls.IsInnermost(target) {
			return fmt.Sprintf("UPFROM names state %d, which is not the open one on CPU %d", r.To.Number, r.CPU)
		}
	}
	if left < 0 {
		calls.Enter(target, struct{}{})
	}
	for range left {
		calls.Leave(0)
	}
	if calls.Depth() > relate.MaxDepth {
		return relate.ErrTooDeep.Error()
	}
	return ""
}

// conclude returns what is wrong, and where, now that all definitions are known.
func (t *layoutCheck) conclude(s *firstPass) (place, why string) {
	for _, st := range t.states.Keys {
		if s.regions[st] == 0 {
			return t.states.Places[st], fmt.Sprintf("state %d is not defined", st.Number)
		}
	}
	for _, cpu := range t.cpus.Keys {
		if !s.isDeclaredCPU(cpu) {
			return t.cpus.Places[cpu], fmt.Sprintf("CPU %d does not exist", cpu)
		}
	}
	return "", ""
}
