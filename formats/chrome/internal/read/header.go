package read

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/model"
)

// These bound the properties that are taken from the members beside the events.
const maxProperties, maxPropertySize = 256, 4096

// maxOtherData keeps out the hundreds of lines in which rocprof describes the machine.
const maxOtherData = 32

// distributedInfo is what PyTorch says of a run with ranks.
type distributedInfo struct {
	Rank   *int `json:"rank"`
	Size   int  `json:"world_size"`
	Groups []struct {
		Name  string `json:"pg_name"`
		Ranks []int  `json:"ranks"`
	} `json:"pg_config"`
}

// producerOfKey has the members that only one producer writes.
var producerOfKey = map[string]producer{
	"deviceProperties": pytorch, "distributedInfo": pytorch, "beginningOfTime": clang, "viztracer_metadata": viztracer,
}

// basePlaces has the members that give the base of all times, and the decimal places from their unit to nanoseconds.
var basePlaces = map[string]int{"baseTimeNanoseconds": 0, "beginningOfTime": 3}

// field takes a member beside the events. In a section, what does not fit stays unknown.
func (p *parser) field(key, value string) error {
	p.opening.field(key, value)
	if p.seen == unknown {
		p.seen = producerOfKey[key]
	}
	if !p.isFirst {
		return nil
	}
	if places, isBase := basePlaces[key]; isBase {
		base, ok := shifted(value, places)
		if !ok || base < 0 {
			return unexpected(value, "the time of "+key)
		}
		p.base = base
		return nil
	}
	switch key {
	case "distributedInfo":
		_ = json.Unmarshal([]byte(value), &p.world)
		if p.world.Rank != nil && *p.world.Rank >= 0 {
			p.rank, p.hasRank = *p.world.Rank, true
		}
	case "communicators":
		_ = json.Unmarshal([]byte(value), &p.ours.comms)
	case "otherData":
		var texts map[string]string
		_ = json.Unmarshal([]byte(value), &texts)
		if len(texts) > maxOtherData {
			break
		}
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			p.property(name, texts[name])
		}
	case "host_name":
		p.host = strings.Clone(value)
	case "samples", "systemTraceEvents":
		p.f.Note(model.Dropped, model.Unrecognised, unreadSection)
	case "displayTimeUnit":
	default:
		p.property(key, value)
	}
	return nil
}

var notInPropertyName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// property names it in the form that OTF2 asks for.
func (p *parser) property(key, value string) {
	if key != "" && value != "" && len(key)+len(value) <= maxPropertySize && p.properties < maxProperties {
		p.properties++
		p.f.Property("CHROME::"+strings.ToUpper(notInPropertyName.ReplaceAllString(key, "_")), strings.Clone(value))
	}
}
