package check

import (
	"fmt"
	"unicode/utf8"

	"github.com/tracecvt/tracecvt/model"
)

// checkDefinitions finds the faults that show in the model. Those of ids are the decoders' to report.
func (c *checker) checkDefinitions() {
	c.nameless = make([]bool, c.defs.Regions.Len()+1)
	for ref, region := range c.defs.Regions.All() {
		c.nameless[ref] = region.State == model.Undefined && region.Name == 0
	}
	hasWorld := map[model.Paradigm]bool{}
	for _, group := range c.defs.Groups.All() {
		if group.Type != model.GroupWorld {
			continue
		}
		if hasWorld[group.Paradigm] {
			c.noteUntimed(secondWorld, 0, fmt.Sprintf("group %d of %v", group.ID, group.Paradigm))
		}
		hasWorld[group.Paradigm] = true
	}
	for _, name := range c.defs.Strings.All() {
		if !utf8.ValidString(name.Text) {
			c.noteUntimed(notUTF8, 0, fmt.Sprintf("%.60q", name.Text))
		}
	}
}
