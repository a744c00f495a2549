package chrome

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/model"
)

// This file writes what the decoder needs beyond what a viewer shows. Viewers pass over all of it.

// listCommunicators gives the ranks of those that the events name.
func (p *painter) listCommunicators() {
	start, end := ",\n"+`"communicators":[`, ""
	for ref, comm := range p.Defs.Comms.All() {
		name := p.ShownComms.Get(ref)
		if name == nil {
			continue
		}
		ranks, seen := []int{}, map[int]bool{-1: true}
		for _, member := range slices.Concat(p.Defs.Groups.At(comm.Group).Locations, p.Defs.Groups.At(comm.Remote).Locations) {
			if rank := p.Topology.Rank(member); !seen[rank] {
				ranks, seen[rank] = append(ranks, rank), true
			}
		}
		list, _ := json.Marshal(ranks) // numbers cannot fail
		p.Out = fmt.Appendf(p.Out, "%s\n"+`{"name":%s,"ranks":%s}`, start, p.Quoted(*name), list)
		start, end = ",", "\n]"
		p.Spill()
	}
	p.Out = append(p.Out, end...)
}

// deviceOf returns the further argument of a track's name that says whose stream it is, if any.
func (p *painter) deviceOf(track timeline.Track) string {
	process := p.Defs.Locations.At(track.Of).Process
	if track.Of == 0 || p.Defs.Locations.At(track.Of).Type != model.LocationAccelerator {
		return ""
	}
	return `,"device":` + timeline.Quote(cmp.Or(p.Defs.Text(p.Defs.Processes.At(process).Name), "Device"))
}

func (p *painter) describeCounter(s *timeline.Series) string {
	c := p.Defs.Counters.At(s.Definition)
	name := ""
	if p.Defs.Text(c.Name) != "" {
		name = p.Text(p.Of(model.DefCounter, uint32(s.Definition)))
	}
	text := fmt.Sprintf(`,"counter":{"name":%s,"unit":%s,"mode":%d`, timeline.Quote(name), timeline.Quote(p.Defs.Text(c.Unit)), uint8(c.Mode))
	if s.Scope != 0 {
		text += `,"scope":` + p.Quoted(s.Scope)
	}
	if c.Exponent != 0 {
		text += fmt.Sprintf(`,"decimal":%t,"exponent":%d`, c.Base == model.BaseDecimal, c.Exponent)
	}
	if c.Type.IsFloat() {
		text += `,"float":true`
	}
	return text + "}"
}

// appendRecorded says how a sample differs from the point that is drawn for it.
func (p *painter) appendRecorded(out []byte, s *timeline.Series, now int64, drawn model.Value) []byte {
	if p.Recorded.Value.Type == model.TypeNone {
		return append(out, `,"repeat":true`...)
	}
	if p.Recorded.Time != now {
		out = decimal.AppendMicroseconds(append(out, `,"at":`...), p.Recorded.Time)
	}
	if p.Recorded.Value != drawn {
		out = timeline.AppendNumber(append(out, `,"raw":`...), p.Recorded.Value)
	}
	p.described.At(p.Slab, s.Index, func() bool {
		out = append(out, p.descriptions[s.Index]...)
		return true
	})
	return out
}

// couldBeMistaken reports whether instants of a category are also made of records other than calls.
func couldBeMistaken(category string) bool {
	category = strings.TrimPrefix(category, "unmatched ")
	return category == "marker" || category == "message" || category == "arrow"
}
