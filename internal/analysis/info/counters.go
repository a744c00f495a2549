package info

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// Counter names a counter. The unit is that of its scaled values.
func Counter(defs *model.Definitions, ref model.Ref[model.Counter]) result.Counter {
	c := defs.Counters.At(ref)
	name := cmp.Or(defs.Text(c.Name), fmt.Sprint("counter ", ref))
	return result.Counter{Name: text.UTF8(name), Unit: text.UTF8(relate.ScaledUnit(defs, c)), Mode: c.Mode.String()}
}

// CompareCounters orders counters by name.
func CompareCounters(a, b result.Counter) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Unit, b.Unit), strings.Compare(a.Mode, b.Mode))
}

// counters lists each once, although each process may define its own.
func counters(defs *model.Definitions) []result.Counter {
	all := []result.Counter{}
	for ref := range defs.Counters.All() {
		all = append(all, Counter(defs, ref))
	}
	slices.SortFunc(all, CompareCounters)
	return slices.Compact(all)
}
