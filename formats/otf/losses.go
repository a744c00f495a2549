package otf

import (
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// reportLosses tells the ledger what OTF cannot say about the definitions that it takes.
func (c *catalog) reportLosses(ledger *model.Ledger) {
	for index, def := range c.defs.All() {
		if reason := c.whyDropped(index, def); reason != "" {
			ledger.DropDefinition(def, reason)
		} else if reason := c.whatIsLost(index, def); reason != "" && def.Identity().State != model.Undefined {
			ledger.Lose(def.Kind(), reason)
		}
	}
}

func (c *catalog) whyDropped(index uint32, def model.Definition) string {
	switch def := def.(type) {
	case *model.Node:
		if !c.isOwn && c.tokens[model.DefNode][index] == 0 {
			return "no process runs on it, and OTF has nodes only as groups of processes"
		}
	case *model.Process:
		if c.tokens[model.DefProcess][index] == 0 && def.Type != model.ProcessAccelerator && !c.isOwn {
			return "it has no location"
		}
	case *model.Group:
		if def.Type == 0 || def.Type > model.GroupSelf {
			return "its members are of a kind that OTF cannot group"
		}
	}
	return ""
}

func (c *catalog) whatIsLost(index uint32, def model.Definition) string {
	has := func(text model.Ref[model.String]) bool { return c.defs.Text(text) != "" }
	switch def := def.(type) {
	case *model.Node:
		return when(!c.isOwn && def.State == model.Declared, "written as a group of processes, without class and parent")
	case *model.Region:
		return when(!c.keepsRegion(regionRef(index), def), "OTF keeps only the name, group and first line of a function")
	case *model.Group:
		return when(def.Type == model.GroupRegions && !c.keepsMembers(groupRef(index), def), "a function is only in the first of its groups")
	case *model.Counter:
		return when(has(def.Description) || def.Mode&0xf > model.CounterAbsolute, "OTF counters have no description and no relative mode")
	case *model.Metric:
		return when(!c.isOwn && def.Scope.Bits != 0 && def.Scope != def.Recorder.Value(), "its values are given to the location that recorded them, not to its scope")
	case *model.Comm:
		return when(def.Remote != 0 || def.Parent != 0, "OTF communicators have no parent and no remote group")
	case *model.Window:
		return when(def.State == model.Declared, "OTF has no windows; its transfers name its communicator")
	case *model.File:
		return when(def.Directory || def.Scope != 0, "OTF keeps only the name of a file")
	case *model.Handle:
		return when(def.State == model.Declared, "OTF keeps only the file of a handle")
	case *model.Marker:
		return when(def.Duration != 0 || def.Scope.Bits != 0 && c.ownerToken(def.Scope) == 0, "OTF markers are moments of a process or a group")
	}
	return ""
}

func when(condition bool, reason string) string {
	if condition {
		return reason
	}
	return ""
}

// keepsRegion reports whether a reader can infer all else from the name and the group.
func (c *catalog) keepsRegion(ref regionRef, region *model.Region) bool {
	name, canonical := c.defs.Text(region.Name), c.defs.Text(region.CanonicalName)
	_, role := naming.Classify(name, c.defs.Text(c.defs.Groups.At(c.categoryOf[ref]).Name))
	return (canonical == "" || canonical == name) && c.defs.Text(region.Description) == "" &&
		region.EndLine == 0 && region.Flags == 0 && (region.Role <= model.RoleFunction || region.Role == role || c.isOwn)
}

func (c *catalog) keepsMembers(ref groupRef, group *model.Group) bool {
	for _, region := range group.Regions {
		if c.categoryOf[region] != ref {
			return false
		}
	}
	return true
}
