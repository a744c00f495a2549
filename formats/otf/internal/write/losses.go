package write

import (
	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// reportLosses tells the ledger what OTF cannot say about the definitions that it takes.
func (c *outputDefs) reportLosses(ledger *model.Ledger) {
	for index, def := range c.defs.All() {
		if cause := c.whyDropped(index, def); cause != nil {
			ledger.RefuseDefinition(def, *cause)
		} else if def.Identity().State != model.Undefined {
			c.reportChanges(ledger, index, def)
		}
	}
}

// whyDropped returns nil for a definition that is written.
func (c *outputDefs) whyDropped(index uint32, def model.Definition) *model.Cause {
	switch def := def.(type) {
	case *model.Node:
		if !c.isOwn && c.tokens[model.DefNode][index] == 0 {
			return &emptyNode
		}
	case *model.Process:
		if c.tokens[model.DefProcess][index] == 0 && def.Type != model.ProcessAccelerator && !c.isOwn {
			return &emptyProcess
		}
	case *model.Group:
		if def.Type == 0 || def.Type > model.GroupSelf {
			return &otherGroup
		}
	}
	return nil
}

func (c *outputDefs) reportChanges(ledger *model.Ledger, index uint32, def model.Definition) {
	lose := func(cause model.Cause, applies bool) {
		if applies {
			ledger.Add(model.FieldLost, def.Kind(), cause)
		}
	}
	switch def := def.(type) {
	case *model.Node:
		lose(nodeAsGroup, !c.isOwn && def.State == model.Declared)
	case *model.Region:
		lose(regionDetails, !c.keepsRegion(regionRef(index), def))
	case *model.Group:
		lose(oneGroup, def.Type == model.GroupRegions && !c.keepsMembers(groupRef(index), def))
	case *model.Counter:
		lose(counterDescription, c.defs.Text(def.Description) != "")
		lose(counterMode, schema.PropertiesOf(def).Mode() != def.Mode)
	case *model.Metric:
		lose(metricScope, !c.isOwn && def.Scope.Bits != 0 && def.Scope != def.Recorder.Value())
	case *model.Comm:
		lose(commDetails, def.Remote != 0 || def.Parent != 0)
	case *model.Window:
		lose(noWindows, def.State == model.Declared)
	case *model.File:
		lose(fileDetails, def.Directory || def.Scope != 0)
	case *model.Handle:
		lose(handleDetails, def.State == model.Declared)
	case *model.MarkerClass:
		lose(otherSeverity, def.Severity > model.SeverityHigh)
	case *model.Marker:
		lose(markerDetails, def.Duration != 0 || def.Scope.Bits != 0 && c.ownerToken(def.Scope) == 0)
	}
}

// keepsRegion reports whether a reader can infer all else from the name and the group.
func (c *outputDefs) keepsRegion(ref regionRef, region *model.Region) bool {
	name, canonical := c.defs.Text(region.Name), c.defs.Text(region.CanonicalName)
	_, role := naming.Classify(name, c.defs.Text(c.defs.Groups.At(c.categoryOf[ref]).Name))
	return (canonical == "" || canonical == name) && c.defs.Text(region.Description) == "" &&
		region.EndLine == 0 && region.Flags == 0 && (region.Role <= model.RoleFunction || region.Role == role || c.isOwn)
}

func (c *outputDefs) keepsMembers(ref groupRef, group *model.Group) bool {
	for _, region := range group.Regions {
		if c.categoryOf[region] != ref {
			return false
		}
	}
	return true
}
