package flow

import (
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// mendings returns the tables that interpret calls, if anything asks for that. What the source
// means is settled first, where a stream can be opened again to look ahead. If handlers or
// calling contexts can change the calls after that, the sink's form is made last.
func (r *run) mendings(tables []*Table, needs model.Needs, cutNeedsCalls bool) (first, last []*Table) {
	sinkNeedsCalls := needs.Nested || needs.Calls != model.CallsAsRecorded
	if !sinkNeedsCalls && !cutNeedsCalls && !r.Salvage {
		return nil, nil
	}
	marks := needs.Calls == model.CallsMarked
	callsChange := slices.ContainsFunc(tables, (*Table).handlesEvents) || r.defs.Contexts.Len() > 0
	if !callsChange {
		return mendingTable(relate.NewMending(r.defs, r.firstPass(), needs.Calls, needs.Nested, marks)), nil
	}
	first = mendingTable(relate.NewMending(r.defs, r.firstPass(), model.CallsPaired, false, marks))
	if sinkNeedsCalls {
		last = mendingTable(relate.NewMending(r.defs, nil, needs.Calls, needs.Nested, false))
	}
	return first, last
}

func mendingTable(mending *relate.Mending) []*Table {
	type stream struct{ *relate.Mender }
	t := &Table{Concurrent: true}
	t.Open = func(r *Record) (err error) {
		State[stream](r).Mender, err = mending.Stream(r.Locations())
		return err
	}
	t.Skim = func(r *Record, events []model.Event) int { return State[stream](r).Skim(events) }
	t.OnEvents(func(r *Record) error { return State[stream](r).Take(r.Event, r) })
	t.Finish = func(r *Record) error { return State[stream](r).Finish(r.Event.Time, r) }
	return []*Table{t}
}

// OneStack returns a table after which calls are [model.CallsOneStack], and nested if that is asked for.
func OneStack(isNested bool) *Table {
	mending := new(relate.Mending)
	t := mendingTable(mending)[0]
	t.Start = func(defs *model.Definitions) error {
		*mending = *relate.NewMending(defs, nil, model.CallsOneStack, isNested, false)
		return nil
	}
	return t
}

func locationsOf(flows []flow) []Location {
	var all []Location
	for _, f := range flows {
		all = append(all, f.owned...)
	}
	return all
}

// mayHandOver reports whether the trace has operations that one thread can end for another.
func (r *run) mayHandOver() bool {
	return r.defs.Handles.Len() > 0 || topology.World(r.defs, model.ParadigmMPI) != 0
}

// byProcess joins the flows of each process whose threads end each other's operations. That is
// rare, and a join costs parallel work, so it takes a first pass over the processes with threads.
func (r *run) byProcess(flows []flow) ([]flow, error) {
	if len(flows) < 2 || !r.mayHandOver() {
		return flows, nil
	}
	pass := r.firstPass()
	divided := slices.DeleteFunc(locationsOf(flows), func(loc Location) bool { return !pass.IsDivided(loc) })
	if err := pass.Prepare(divided); err != nil {
		return nil, err
	}
	shared := map[Location]int{} // by main thread: 1 + the first flow of the process
	for _, loc := range divided {
		if ends, err := pass.EndsForOthers(loc); err != nil {
			return nil, err
		} else if ends {
			shared[pass.Topology.Main(loc)] = 0
		}
	}
	sets := topology.NewSets(len(flows))
	for i, f := range flows {
		for _, loc := range f.owned {
			switch first, isShared := shared[pass.Topology.Main(loc)]; {
			case !isShared:
			case first == 0:
				shared[pass.Topology.Main(loc)] = 1 + i
			default:
				sets.Join(first-1, i)
			}
		}
	}
	groups := make([][]flow, len(flows))
	for i, f := range flows {
		groups[sets.Find(i)] = append(groups[sets.Find(i)], f)
	}
	var joined []flow
	for _, group := range groups {
		if len(group) > 0 {
			joined = append(joined, r.merged(group))
		}
	}
	return joined, nil
}
