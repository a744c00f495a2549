package write

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// completer adds to definitions what OTF2's tools expect and other formats do not have. In a
// copy it leaves alone what the source declared.
type completer struct {
	defs   *model.Definitions
	ledger *model.Ledger
	origin

	topology *topology.Topology
	everyone []topology.Loc // the main threads in rank order, then the other locations
	worlds   *[256]model.Ref[model.Group]
	// The communicators of all MPI ranks and of all locations, where they exist.
	worldComm, everyoneComm model.Ref[model.Comm]
}

func newCompleter(defs *model.Definitions, ledger *model.Ledger, from origin) *completer {
	c := &completer{defs: defs, ledger: ledger, origin: from, topology: topology.New(defs), worlds: topology.Worlds(defs)}
	c.everyone = slices.DeleteFunc(c.topology.MainsFirst(), func(location topology.Loc) bool {
		return c.isCopy && defs.Locations.At(location).State == model.Undefined
	})
	return c
}

// mends reports whether a definition is the completer's to change.
func (c *completer) mends(def model.Definition) bool {
	return !c.isCopy || def.Identity().State == model.Implied
}

func (c *completer) complete() {
	if !c.isCopy {
		schema.BreakCycles(c.defs, c.ledger)
		c.separateLocations()
		c.separateProcesses()
	}
	c.completeLocations()
	c.completeSystemTree()
	c.completeGroups()
	c.completeComms()
	c.completeMetrics()
	c.completeMarkers()
	c.completeHandles()
	c.completeNames()
}

// leading returns the definitions that take the first ids of their kinds.
func (c *completer) leading() []model.Value {
	if c.isOTF2 {
		return nil
	}
	var refs []model.Value
	for _, location := range c.everyone {
		refs = append(refs, location.Value())
	}
	return append(append(refs, c.worldComm.Value()), c.countersAndClasses()...)
}

// separateLocations leaves an id that is defined twice to the later location, which has the events.
func (c *completer) separateLocations() {
	byID := map[uint64]*model.Location{}
	for _, location := range c.defs.Locations.All() {
		if c.isOTF2 && location.State == model.Declared {
			if earlier := byID[location.ID]; earlier != nil {
				earlier.State = model.Implied
			}
			byID[location.ID] = location
		}
	}
}

// separateProcesses gives a process of its own to each location of one that was never defined. They
// have counted as ranks, and defining it would make them its threads.
func (c *completer) separateProcesses() {
	for _, process := range c.topology.Processes {
		owner := c.defs.Processes.At(process.Ref)
		if process.Ref == 0 || owner.State != model.Undefined {
			continue
		}
		name := c.defs.Intern(process.Name)
		if owner.Name == 0 {
			owner.Name = name
		} else {
			c.defs.Locations.At(process.Locations[0]).Process = c.defs.Processes.Add(model.Process{Name: name})
		}
	}
}

func (c *completer) completeLocations() {
	for _, process := range c.topology.Processes {
		owner := process.Ref
		for _, ref := range process.Locations {
			location := c.defs.Locations.At(ref)
			if !c.mends(location) {
				continue
			}
			if owner == 0 {
				owner = c.defs.Processes.Add(model.Process{Name: c.defs.Intern(process.Name)})
			}
			if location.Name == 0 && location.State != model.Undefined {
				location.Name = c.defs.Intern(c.topology.ThreadName(ref))
			}
			location.Process, location.Type = cmp.Or(location.Process, owner), cmp.Or(location.Type, model.LocationThread)
		}
	}
}

// completeSystemTree puts every process and node under one root.
func (c *completer) completeSystemTree() {
	var roots []model.Ref[model.Node]
	for ref, node := range c.defs.Nodes.All() {
		if node.Parent == 0 && (node.State != model.Undefined || !c.isCopy) {
			roots = append(roots, ref)
		}
	}
	root := func() model.Ref[model.Node] {
		if len(roots) == 1 || c.isCopy && len(roots) > 1 {
			return roots[0]
		}
		const class = "machine"
		added := c.defs.Nodes.Add(model.Node{Name: c.defs.Intern(cmp.Or(c.defs.Header.Machine, class)), Class: c.defs.Intern(class)})
		for _, ref := range roots {
			c.defs.Nodes.At(ref).Parent = added
		}
		roots = []model.Ref[model.Node]{added}
		return added
	}
	for _, process := range c.defs.Processes.All() {
		if c.mends(process) {
			process.Node, process.Type = cmp.Or(process.Node, root()), cmp.Or(process.Type, model.ProcessHost)
		}
	}
}

// completeMetrics gives counters a type that samples can have, and a metric with a scope the
// class that it has to be an instance of.
func (c *completer) completeMetrics() {
	for _, counter := range c.defs.Counters.All() {
		if c.mends(counter) {
			counter.Type = schema.SampleType(counter.Type)
		}
	}
	for _, metric := range c.defs.Metrics.All() {
		if !c.mends(metric) {
			continue
		}
		hasScope := metric.Scope.Type == model.TypeRef && metric.Scope.Bits != 0
		if hasScope && !slices.Contains(schema.MetricScopes, metric.Scope.Target) {
			c.ledger.Add(model.FieldLost, model.DefMetric, otherScope)
			hasScope = false
		}
		switch {
		case hasScope && metric.Class == 0:
			metric.Class = c.addAbstractClass(metric.Counters)
		case !hasScope && metric.Class != 0:
			metric.Scope = metric.Recorder.Value()
		case !hasScope:
			metric.Scope = model.Value{}
		}
	}
}

func (c *completer) completeMarkers() {
	var unnamed model.Ref[model.MarkerClass]
	for _, marker := range c.defs.Markers.All() {
		if marker.Scope.Type == model.TypeRef && !slices.Contains(schema.MarkerScopes, marker.Scope.Target) {
			c.ledger.Add(model.FieldLost, model.DefMarker, otherScope)
			marker.Scope = model.Value{}
		}
		if !c.mends(marker) {
			continue
		}
		if marker.Scope.Bits == 0 {
			marker.Scope = model.Value{}
		}
		if marker.Class == 0 && unnamed == 0 {
			unnamed = c.defs.MarkerClasses.Add(model.MarkerClass{Group: markerGroup, Category: "Marker"})
		}
		marker.Class = cmp.Or(marker.Class, unnamed)
	}
}

// completeHandles gives every handle an I/O paradigm, which OTF2 does not let it lack.
func (c *completer) completeHandles() {
	var unknown model.Ref[model.IoParadigm]
	for _, handle := range c.defs.Handles.All() {
		if !c.mends(handle) || handle.Paradigm != 0 {
			continue
		}
		if unknown == 0 {
			unknown = c.defs.IoParadigms.Add(model.IoParadigm{Identification: c.defs.Intern("UNKNOWN"), Name: c.defs.Intern("I/O")})
		}
		handle.Paradigm = unknown
	}
}

// completeNames fills every reference to a string, since tools look them up unchecked.
func (c *completer) completeNames() {
	files := naming.Files(c.defs)
	for index, def := range c.defs.All() {
		if !c.mends(def) {
			continue
		}
		switch def := def.(type) {
		case *model.String:
			if def.State == model.Undefined {
				def.Text = madeUpName(def)
			}
		case *model.File:
			if def.Name == 0 && files[index] != "" {
				def.Name = c.defs.Intern(files[index])
			}
		case *model.Region:
			if def.Name == 0 {
				def.Name = c.defs.Intern(naming.Region(c.defs, model.Ref[model.Region](index)))
			}
			def.CanonicalName = cmp.Or(def.CanonicalName, def.Name)
		}
		for _, f := range def.Kind().Fields() {
			if f.Target != model.DefString || f.Values(def)[0].Bits != 0 {
				continue
			}
			text := ""
			if f.Name == "name" && def.Identity().State == model.Undefined {
				text = madeUpName(def)
			}
			f.SetValues(def, []model.Value{c.defs.Intern(text).Value()})
		}
	}
}

func madeUpName(def model.Definition) string {
	return fmt.Sprint(strings.ToLower(schema.SpaceName(def.Kind())), " ", def.Identity().ID)
}

// operationKey adds the attribute that names a collective operation, if any may need it.
func (c *completer) operationKey() model.Ref[model.Attribute] {
	for _, operation := range c.defs.Operations.All() {
		if naming.CollectiveOp(c.defs.Text(operation.Name)) == model.OpOther {
			return c.defs.Attributes.Add(model.Attribute{
				Name: c.defs.Intern("operation"), Description: c.defs.Intern("the name of a collective operation"),
				Type: model.TypeRef, Target: model.DefString,
			})
		}
	}
	return 0
}
