package cut

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tracecvt/tracecvt/convert/internal/cut/halves"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// KeepLocations is convert.KeepLocations.
func KeepLocations(ctx context.Context, source model.Source, options flow.Options, keep func(model.Ref[model.Location]) bool) (*flow.Table, error) {
	defs := source.Definitions()
	c := &locationCut{gone: make([]bool, defs.Locations.Len()+1), layout: topology.New(defs)}
	kept := 0
	for loc := range defs.Locations.All() {
		c.gone[loc] = !keep(loc)
		if !c.gone[loc] {
			kept++
		}
	}
	if kept == 0 {
		return nil, errors.New("the selection leaves no location")
	}
	if !slices.Contains(c.gone, true) {
		return &flow.Table{Start: declareCut}, nil
	}
	c.findHeirs(defs)
	if err := c.read(ctx, source, options); err != nil {
		return nil, err
	}
	return c.table(), nil
}

// locationCut is a choice of locations, and what a first pass has found out about it.
type locationCut struct {
	layout   *topology.Topology
	gone     []bool     // by location
	heirs    []location // by location that is gone: the first thread of its process that stays, or 0
	unread   []bool     // by location: nothing of its process stays
	verdicts *halves.Verdicts

	// Of the run at hand:
	cursors flow.PerLocation[halves.Cursor]
	ranks   func() *topology.Ranks
}

// The locations that earlier tables have added all stay.
func (c *locationCut) isGone(loc location) bool   { return int(loc) < len(c.gone) && c.gone[loc] }
func (c *locationCut) isUnread(loc location) bool { return c.isGone(loc) && c.unread[loc] }

func (c *locationCut) findHeirs(defs *model.Definitions) {
	c.heirs, c.unread = make([]location, len(c.gone)), make([]bool, len(c.gone))
	for _, p := range c.layout.Processes {
		kept := slices.DeleteFunc(slices.Clone(p.Locations), c.isGone)
		heir := slices.IndexFunc(kept, func(loc location) bool { return defs.Locations.At(loc).Type <= model.LocationThread })
		for _, loc := range p.Locations {
			c.unread[loc] = len(kept) == 0
			if heir >= 0 {
				c.heirs[loc] = kept[heir]
			}
		}
	}
}

// remove marks the locations as removed, and what they leave hollow. The pipeline prunes the rest.
func (c *locationCut) remove(defs *model.Definitions) {
	inhabited := map[model.Ref[model.Process]]bool{}
	for ref, loc := range defs.Locations.All() {
		inhabited[loc.Process] = inhabited[loc.Process] || !c.isGone(ref)
		if c.isGone(ref) {
			loc.State = model.Removed
		}
	}
	for ref, process := range defs.Processes.All() {
		if stays, hadLocations := inhabited[ref]; hadLocations && !stays {
			process.State = model.Removed
		}
	}
	for _, group := range defs.Groups.All() {
		if !slices.ContainsFunc(group.Locations, c.isGone) {
			continue
		}
		if group.Paradigm == model.ParadigmMPI {
			c.inherit(group)
		}
		if !slices.ContainsFunc(group.Locations, func(loc location) bool { return loc != 0 && !c.isGone(loc) }) {
			group.State = model.Removed
		}
	}
}

// inherit gives the place of each main thread that is gone to its heir.
func (c *locationCut) inherit(group *model.Group) {
	listed := map[location]bool{}
	for _, loc := range group.Locations {
		listed[loc] = true
	}
	for i, loc := range group.Locations {
		if c.isGone(loc) && c.layout.Thread(loc) == 0 && c.heirs[loc] != 0 && !listed[c.heirs[loc]] {
			group.Locations[i] = c.heirs[loc]
		}
	}
}

// address is where a kind of event names another location by its rank.
type address struct{ peer, rank, comm, window *model.Field }

var addresses = func() (all [256]address) {
	for _, k := range kinds.Events {
		if rank := relate.FieldFor(k, model.UseRank); rank != nil {
			all[k] = address{relate.FieldFor(k, model.UsePeer), rank, relate.Field(k, "comm"), relate.Field(k, "window")}
		}
	}
	return all
}()

func (a *address) commOf(defs *model.Definitions, e *model.Event) model.Ref[model.Comm] {
	if a.window != nil {
		return defs.Windows.At(model.Ref[model.Window](a.window.Get(e).Bits)).Comm
	}
	return model.Ref[model.Comm](a.comm.Get(e).Bits)
}

// readdress makes an event that means a process name a thread of it that stays.
func (c *locationCut) readdress(defs *model.Definitions, e *model.Event) {
	a := &addresses[e.Kind]
	if a.peer == nil {
		return
	}
	peer := location(a.peer.Get(e).Bits)
	if !c.isGone(peer) || c.heirs[peer] == 0 {
		return
	}
	if e.Kind.Class() == model.Send.Class() || defs.Groups.At(defs.Comms.At(a.commOf(defs, e)).Group).Paradigm == model.ParadigmMPI {
		a.peer.Set(e, uint64(c.heirs[peer]))
	}
}

// read makes the first pass.
func (c *locationCut) read(ctx context.Context, source model.Source, options flow.Options) error {
	var operations *halves.Operations
	var places halves.Places
	var after *model.Definitions
	var gone flow.Removals
	pass := firstPass{start: func(defs *model.Definitions) error {
		c.verdicts, places = new(halves.Verdicts), halves.NewPlaces(defs)
		operations = halves.AtLocations(topology.New(defs), c.isUnread, c.verdicts)
		after, gone = defs.Clone(), flow.Removals{}
		c.remove(after)
		gone.Prune(after)
		return nil
	}}
	pass.sift = func(b *model.Batch) error {
		kept := b.Events[:0]
		for i := range b.Events {
			if e := &b.Events[i]; halves.IsOperation(e.Kind) && !c.isUnread(e.Location) {
				kept = append(kept, *e)
			}
		}
		b.Events = kept
		return nil
	}
	pass.visit = func(e *model.Event) error {
		changed, phase := *e, halves.Inside
		c.readdress(after, &changed)
		if c.isGone(e.Location) || !gone.Spares(&changed) {
			phase = halves.After
		}
		operations.Take(e, places.Next(e.Location), phase)
		return nil
	}
	// Damage in a thread that goes must not stop the cut. In one that stays, the run proper meets it.
	options.Salvage = true
	if err := pass.run(ctx, StreamsWith(source, func(loc location) bool { return !c.isUnread(loc) }), options); err != nil {
		return err
	}
	operations.Finish(c.reach)
	return nil
}

func (c *locationCut) reach(loc location) (location, halves.Phase) {
	if c.isGone(loc) {
		return loc, halves.After
	}
	return loc, halves.Inside
}

func (c *locationCut) table() *flow.Table {
	t := &flow.Table{Cause: locationFiltered, Concurrent: true}
	t.Start = func(defs *model.Definitions) error {
		c.remove(defs)
		c.cursors = flow.NewPerLocation[halves.Cursor](defs)
		// The groups lose their members only after Start.
		c.ranks = sync.OnceValue(func() *topology.Ranks { return topology.NewRanks(topology.New(defs)) })
		return declareCut(defs)
	}
	for k := range model.Kinds() {
		if halves.IsOperation(k) || addresses[k].peer != nil {
			t.On[k] = c.apply
		}
	}
	dropDerived(t)
	return t
}

// apply leaves the events that name a removed location to the pipeline's pruning.
func (c *locationCut) apply(r *flow.Record) error {
	e := r.Event
	verdict := halves.NoVerdict
	if halves.IsOperation(e.Kind) {
		verdict = c.cursors.At(e.Location).Next(c.verdicts, e)
	}
	if verdict == halves.Orphan {
		r.Remove(model.Filtered, halfFiltered)
		return nil
	}
	a := &addresses[e.Kind]
	if a.peer == nil {
		return nil
	}
	c.readdress(r.Defs, e)
	peer := location(a.peer.Get(e).Bits)
	if c.isGone(peer) && !c.isGone(e.Location) && (a.peer.Name == "root" || e.Kind == model.RmaCollectiveEnd) {
		r.Note(model.Warning, e.ReadAs(), rootFiltered)
	}
	rank := c.ranks().Rank(a.commOf(r.Defs, e), e.Location, peer)
	if rank != model.NoRank && uint32(a.rank.Get(e).Bits) < model.RootThisGroup {
		a.rank.Set(e, uint64(rank))
	}
	return nil
}
