package check

import (
	"fmt"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func (c *checker) enter(l *location, e *model.Event) {
	region := e.Call().Region
	if e.Kind == model.ContextEnter {
		region = c.defs.Contexts.At(e.Context().Context).Region
	}
	describe := func() string { return fmt.Sprintf("%q is entered", naming.Region(c.defs, region)) }
	if c.nameless[region] {
		c.note(undefinedRegion, e.Location, e.Time, describe)
	}
	if l.ended {
		c.note(afterEnd, e.Location, e.Time, describe)
	}
	l.isIrregular = l.isIrregular || l.calls.Depth() == relate.MaxDepth
	if !l.isIrregular {
		l.calls.Enter(relate.Subject(e), struct{}{})
	}
}

func leave(_ *checker, l *location, e *model.Event) {
	l.isIrregular = l.isIrregular || !l.calls.IsInnermost(relate.Subject(e))
	if !l.isIrregular {
		l.calls.Pop()
	}
}

func followTask(_ *checker, l *location, e *model.Event) { l.calls.Follow(e) }

func markThread(_ *checker, l *location, e *model.Event) { l.ended = e.Kind == model.ThreadEnd }

// judgeCalls has the locations read again whose calls do not simply nest.
func (c *checker) judgeCalls(pass *relate.FirstPass) error {
	var irregular []topology.Loc
	for loc := range c.locations {
		if l := &c.locations[loc]; l.isIrregular || l.calls.Depth()+len(l.calls.Suspended) > 0 {
			irregular = append(irregular, topology.Loc(loc))
		}
	}
	if err := pass.Prepare(irregular); err != nil {
		return err
	}
	for _, loc := range irregular {
		verdicts, err := pass.Verdicts(loc)
		if err != nil {
			return err
		}
		for i := range verdicts {
			v := &verdicts[i]
			if broken, isFault := callRules[v.Fault]; isFault {
				c.note(broken, loc, v.Time, func() string { return c.describe(v) })
			}
		}
	}
	return nil
}

var callRules = map[relate.Fault]rule{
	relate.NeverLeft: neverLeft, relate.Outlasts: overlapping, relate.LeftLate: overlapping,
	relate.Renamed: renamed, relate.Stray: neverEntered, relate.Unseen: enteredUnseen,
}

func (c *checker) describe(v *relate.Verdict) string {
	name := naming.Region(c.defs, v.Region(c.defs))
	switch {
	case v.Fault == relate.NeverLeft:
		return fmt.Sprintf("%q is entered and never left", name)
	case callRules[v.Fault] == overlapping:
		return fmt.Sprintf("%q is entered here, and outlasts its caller", name)
	case v.Inside == 0:
		return fmt.Sprintf("%q is left while no call is open", name)
	default:
		return fmt.Sprintf("%q is left inside %q", name, naming.Region(c.defs, v.Inside))
	}
}
