package flow

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/shard"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// copyShare copies the locations of one task. The sink begins before anything is connected, since
// its streams decide which locations those are.
func (r *run) copyShare(task *shard.Sink, tables []*Table, out *outlet) error {
	streams, err := task.Begin(r.defs, r.ledger)
	if err != nil {
		return err
	}
	if task.Index == task.Count {
		return task.Finish(r.ctx, nil)
	}
	*r.ledger = model.Ledger{}
	clear(r.read[:])

	together := r.source.Streams()
	if !task.IsDivisible {
		together = slices.Concat(together, streams)
	}
	isByProcess := out.Table.ByProcess || slices.ContainsFunc(tables, func(t *Table) bool { return t.ByProcess })
	if isByProcess && r.mayHandOver() || task.IsDivisible {
		together = slices.Clip(together)
		for _, process := range topology.New(r.defs).Processes {
			together = append(together, model.Stream{Locations: process.Locations})
		}
	}
	owners := divide(together, r.defs.Locations.Len(), task.Count)
	r.isElsewhere = func(locations ...Location) bool { return owners[firstOf(locations)] != task.Index }
	out.Added.Events = slices.DeleteFunc(out.Added.Events, func(e model.Event) bool { return r.isElsewhere(e.Location) })
	events, err := r.connect(tables, out)
	if err != nil {
		return err
	}

	var own []model.Stream
	var numbers []int
	for i, stream := range streams {
		if task.IsDivisible || !r.isElsewhere(stream.Locations...) {
			own = append(own, stream)
			numbers = append(numbers, i)
		}
	}
	p := newPlan(events, own, r.defs)
	for _, part := range p.parts {
		for i, output := range part.outputs {
			part.outputs[i] = numbers[output]
		}
	}
	if err := r.runAll(p, out); err != nil {
		return err
	}
	return task.Finish(r.ctx, numbers)
}

// firstOf puts a stream without locations with the records about the whole trace.
func firstOf(locations []Location) int {
	if len(locations) == 0 {
		return 0
	}
	return int(locations[0])
}

// fileCost is what it costs to open a file, in bytes of events.
const fileCost = 4 << 10

// divide returns the task of each location. Those of one stream stay together, and the largest
// such set goes first to the task that has the least.
func divide(streams []model.Stream, locations, tasks int) []int {
	sets := topology.NewSets(locations + 1)
	for _, stream := range streams {
		for _, loc := range stream.Locations {
			sets.Join(int(stream.Locations[0]), int(loc))
		}
	}
	sizes := make([]int64, len(sets))
	for _, stream := range streams {
		sizes[sets.Find(firstOf(stream.Locations))] += stream.Size + fileCost
	}
	order := make([]int, len(sets))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	owners, loads := make([]int, len(sets)), make([]int64, min(tasks, len(sets)))
	for _, set := range order {
		owners[set] = slices.Index(loads, slices.Min(loads))
		loads[owners[set]] += sizes[set]
	}
	for loc := range owners {
		owners[loc] = owners[sets.Find(loc)]
	}
	return owners
}
