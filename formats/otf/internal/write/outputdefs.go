package write

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// outputDefs is the encoder's view of the definitions: what OTF will define, under which tokens.
type outputDefs struct {
	defs     *model.Definitions
	isOwn    bool // the trace was read from OTF
	details  details
	topology *topology.Topology

	tokens         [256][]uint32 // by kind and reference
	processGroups  []*processGroup
	categoryOf     []groupRef // by region
	sclOf          []lineRef  // by region
	sclFiles       []model.Ref[model.String]
	scopedCounters []*scopedCounter
	countersOf     [][]uint32 // the tokens of the values, by metric
	isScoped       []bool     // by metric: a value of it goes to one of the scopedCounters
	isSelfComm     []bool
	leavesAreBare  bool

	// These are defined only if an event needs them.
	noFunction onDemand
	operations [256]onDemand // by model.CollectiveOp
	selfGroups []onDemand    // by rank
}

type onDemand struct {
	token uint32
	used  atomic.Bool
}

func (d *onDemand) use() uint32 {
	if !d.used.Load() {
		d.used.Store(true)
	}
	return d.token
}

// processGroup is what OTF has for a group of locations, a communicator or a node.
type processGroup struct {
	about   model.Value
	name    string
	members []loc
	isComm  bool
}

func newOutputDefs(defs *model.Definitions, ledger *model.Ledger) *outputDefs {
	c := &outputDefs{defs: defs, isOwn: defs.Header.Format == schema.FormatName}
	if c.isOwn {
		c.details, c.leavesAreBare = collectDetails(defs), slices.Contains(defs.Header.Storage, schema.BareLeaves)
	}
	c.topology = topology.New(defs)
	if len(c.topology.Processes) == 0 {
		defs.Locations.Add(model.Location{Type: model.LocationThread})
		c.topology = topology.New(defs)
	}
	c.categorise()
	c.placeRegions()
	for k := range model.Kinds() {
		if k.IsDefinition() {
			c.tokens[k] = make([]uint32, defs.Len(k)+1)
		}
	}
	n := newNumbering(c.isOwn)
	c.claimTokens(n)
	sharers := c.groupProcesses(n)
	separate := c.separateScopes(n)
	n.settle()
	c.listCounters(separate)
	for sharer, owner := range sharers {
		*c.slot(sharer) = c.token(owner)
	}
	for _, process := range slices.Backward(c.topology.Processes) {
		if process.Ref != 0 {
			*c.slot(process.Ref.Value()) = c.token(process.Locations[0].Value())
		}
	}
	c.reportLosses(ledger)
	return c
}

func (c *outputDefs) slot(ref model.Value) *uint32 { return &c.tokens[ref.Target][ref.Bits] }

// token returns 0 for no definition, and for one that is removed.
func (c *outputDefs) token(ref model.Value) uint32 { return *c.slot(ref) }

// categorise finds each region its function group, and adds those that stand for paradigms.
func (c *outputDefs) categorise() {
	c.categoryOf = make([]groupRef, c.defs.Regions.Len()+1)
	byName := map[string]groupRef{}
	for ref, group := range c.defs.Groups.All() {
		if name := c.defs.Text(group.Name); group.Type == model.GroupRegions && (name != "" || c.isOwn) {
			byName[name] = cmp.Or(byName[name], ref)
			for _, region := range group.Regions {
				c.categoryOf[region] = cmp.Or(c.categoryOf[region], ref)
			}
		}
	}
	names := naming.Categories(c.defs)
	for ref, region := range c.defs.Regions.All() {
		if c.categoryOf[ref] != 0 || c.isOwn && region.State != model.Implied {
			continue
		}
		if byName[names[ref]] == 0 {
			byName[names[ref]] = c.defs.Groups.Add(model.Group{Name: c.defs.Intern(names[ref]), Type: model.GroupRegions})
		}
		c.categoryOf[ref] = byName[names[ref]]
	}
}

// placeRegions finds or adds the source location at which each region begins.
func (c *outputDefs) placeRegions() {
	c.sclOf = make([]lineRef, c.defs.Regions.Len()+1)
	lines := schema.IndexLines(c.defs)
	for ref, region := range c.defs.Regions.All() {
		kept, _ := c.details.find(schema.DetailScl, ref.Value())
		switch line, begin := c.defs.SourceLines.At(lineRef(kept.Bits)), schema.BeginningOf(region); {
		case kept.Bits != 0 && line.File == begin.File && line.Line == begin.Line:
			c.sclOf[ref] = lineRef(kept.Bits)
		case begin.Line != 0 || c.defs.Text(begin.File) != "" || c.isOwn && begin.File != 0:
			if lines[begin] == 0 {
				lines[begin] = c.defs.SourceLines.Add(begin)
			}
			c.sclOf[ref] = lines[begin]
		}
	}
}

// wholeKindSpaces are those with a token for every definition of their kind.
var wholeKindSpaces = map[model.Kind]wire.Space{
	model.DefRegion: wire.Functions, model.DefOperation: wire.Collectives, model.DefCounter: wire.Counters, model.DefSourceLine: wire.Scls,
	model.DefFile: wire.Files, model.DefAttribute: wire.Keys, model.DefMarkerClass: wire.MarkerClasses,
}

var categorySpaces = map[model.GroupType]wire.Space{model.GroupRegions: wire.FunctionGroups, model.GroupCounters: wire.CounterGroups}

func (c *outputDefs) claimTokens(n *numbering) {
	for _, ref := range c.topology.MainsFirst() {
		if _, isGroup := c.details.find(schema.DetailGroup, ref.Value()); !isGroup {
			n.claim(wire.Processes, c.defs.Locations.At(ref), c.slot(ref.Value()))
		}
	}
	isSclFile := make([]bool, c.defs.Strings.Len()+1)
	for _, line := range c.defs.SourceLines.All() {
		isSclFile[line.File] = true
	}
	for index, def := range c.defs.All() {
		sp := wholeKindSpaces[def.Kind()]
		switch def := def.(type) {
		case *model.String:
			if isSclFile[index] || c.isOwn && def.State == model.Declared && !provenance.Of(c.defs).IsEdited {
				sp = wire.SclFiles
				c.sclFiles = append(c.sclFiles, model.Ref[model.String](index))
			}
		case *model.Group:
			sp = categorySpaces[def.Type]
		case *model.Native:
			if c.isOwn && def.Code < uint32(wire.CodeCount) && def.Code != uint32(wire.RecPair) {
				sp = schema.DefinedSpace(wire.Code(def.Code))
			}
		}
		if sp != wire.NoSpace {
			n.claim(sp, def, c.slot(schema.Reference(def.Kind(), index)))
		}
	}
	n.claim(wire.Functions, nil, &c.noFunction.token)
	for i := range c.operations {
		n.claim(wire.Collectives, nil, &c.operations[i].token)
	}
}

// groupProcesses lists the process groups. It returns the definitions that have the token of another.
func (c *outputDefs) groupProcesses(n *numbering) map[model.Value]model.Value {
	add := func(def model.Definition, group processGroup) *processGroup {
		n.claim(wire.Groups, def, c.slot(group.about))
		c.processGroups = append(c.processGroups, &group)
		return &group
	}
	free := map[groupRef]*processGroup{} // not yet taken by a communicator
	for ref, group := range c.defs.Groups.All() {
		if c.isProcessGroup(group) {
			free[ref] = add(group, processGroup{about: ref.Value(), name: c.defs.Text(group.Name), members: group.Locations})
		}
	}
	sharers := map[model.Value]model.Value{}
	c.isSelfComm = make([]bool, c.defs.Comms.Len()+1)
	for ref, comm := range c.defs.Comms.All() {
		group, name := c.defs.Groups.At(comm.Group), c.defs.Text(comm.Name)
		switch own := free[comm.Group]; {
		case c.isMadeUpWorld(group):
		case group.Type == model.GroupSelf:
			c.isSelfComm[ref] = true
		case own != nil && comm.Remote == 0:
			own.name = cmp.Or(name, own.name)
			own.isComm = true
			sharers[ref.Value()] = own.about
			delete(free, comm.Group)
		default:
			members := schema.Flatten(c.defs, []model.Value{comm.Group.Value(), comm.Remote.Value()})
			add(nil, processGroup{about: ref.Value(), name: name, members: members, isComm: true})
		}
	}
	if slices.Contains(c.isSelfComm, true) {
		c.selfGroups = make([]onDemand, len(c.topology.Processes))
		for i := range c.selfGroups {
			n.claim(wire.Groups, nil, &c.selfGroups[i].token)
		}
	}
	for ref, members := range c.nodeMembers() {
		if node := model.Ref[model.Node](ref); len(members) > 0 && !c.isOwn {
			add(nil, processGroup{about: node.Value(), name: c.defs.Text(c.defs.Nodes.At(node).Name), members: members})
		}
	}
	for ref := range c.defs.Locations.All() {
		if group, ok := c.details.find(schema.DetailGroup, ref.Value()); ok {
			sharers[ref.Value()] = group
		}
	}
	return sharers
}

func (c *outputDefs) isProcessGroup(group *model.Group) bool {
	return group.Type == model.GroupLocations || group.Type == model.GroupRanks && !c.isMadeUpWorld(group)
}

// isMadeUpWorld recognises the world that the decoder gives to a trace that has none.
func (c *outputDefs) isMadeUpWorld(group *model.Group) bool {
	return c.isOwn && group.State == model.Implied && c.defs.Text(group.Name) == topology.WorldName
}

// nodeMembers returns the locations on or below each node, by reference.
func (c *outputDefs) nodeMembers() [][]loc {
	members := make([][]loc, c.defs.Nodes.Len()+1)
	for _, location := range c.topology.Locations() {
		node := c.defs.Processes.At(c.defs.Locations.At(location).Process).Node
		for ; node != 0; node = c.defs.Nodes.At(node).Parent {
			below := members[node]
			if len(below) > 0 && below[len(below)-1] == location {
				break // the system tree has a cycle
			}
			members[node] = append(below, location)
		}
	}
	return members
}

// commToken returns the group of a communicator as the given location uses it.
func (c *outputDefs) commToken(comm commRef, at loc) uint32 {
	if c.isSelfComm[comm] {
		return c.selfGroups[c.topology.Rank(at)].use()
	}
	return c.tokens[model.DefComm][comm]
}

func (g *processGroup) title(token uint32) string {
	if g.name == "" && g.isComm {
		return fmt.Sprint("Communicator ", token%firstGroup)
	}
	return g.name
}

// ownerToken returns the process or group that stands for the scope of a marker, or 0.
func (c *outputDefs) ownerToken(scope model.Value) uint32 {
	switch scope.Target {
	case model.DefGroup:
		if c.isProcessGroup(c.defs.Groups.At(groupRef(scope.Bits))) {
			return c.token(scope)
		}
	case model.DefLocation, model.DefProcess, model.DefComm, model.DefNode:
		return c.token(scope)
	}
	return 0
}

type (
	loc       = model.Ref[model.Location]
	groupRef  = model.Ref[model.Group]
	commRef   = model.Ref[model.Comm]
	regionRef = model.Ref[model.Region]
	lineRef   = model.Ref[model.SourceLine]
)
