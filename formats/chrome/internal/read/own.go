package read

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// This file and ownevents.go undo what our encoder does for a viewer's sake.

const ownFirstKey = "displayTimeUnit"

// opening is the members before the first event, by which every release's files are known.
type opening struct {
	firstKey string
	keys     int
	isInNs   bool
}

func (o *opening) field(key, value string) {
	if o.keys == 0 {
		o.firstKey, o.isInNs = key, value == "ns"
	}
	o.keys++
}

func (o *opening) isOurs(first *event) bool {
	isFirstRank := first.pid == "1" && first.tid == "1" || first.arg("first_rank").text != ""
	return o.firstKey == ownFirstKey && o.isInNs && o.keys == 2 &&
		first.phase == "M" && first.name == "process_name" && isFirstRank && first.time == ""
}

// ownText restores an empty text, which viewers take for a fault.
func ownText(text string) string {
	if text == "(empty)" {
		return ""
	}
	return text
}

type ownOutline struct {
	mains  []*track       // by rank
	ranks  map[uint64]int // by the number that the file shows, which a cut may have kept from its source
	hasMPI bool
	comms  []struct {
		Name  string
		Ranks []int
	}
}

type ownTrack struct {
	// of is set for a further track, to the thread whose calls it shows.
	of           *track
	isDetached   bool
	isWholeTrace bool
	device       string
}

const wholeTraceName = "Whole trace"

var furtherSuffix = regexp.MustCompile(` \((track|detached) \d+\)$`)

// ownMetadata relies on the order in which the encoder describes a track.
func (p *parser) ownMetadata(e *event) {
	process, t := p.process(e.pid), p.track(e)
	switch e.name {
	case "process_name":
		process.name = strings.Clone(cmp.Or(e.arg("recorded").text, e.arg("name").text))
	case "process_labels":
		process.host = strings.Clone(e.arg("labels").text)
	case "thread_name":
		t.name, t.device = strings.Clone(e.arg("name").text), strings.Clone(e.arg("device").text)
	case "thread_sort_index":
		t.order = int(e.arg("sort_index").countOr0())
		p.placeOwnTrack(process, t)
	}
}

func (p *parser) placeOwnTrack(owner *process, t *track) {
	thread, suffix := owner.threads[t.order], furtherSuffix.FindStringSubmatch(t.name)
	switch {
	case t.isUsed: // its events so far have gone elsewhere
	case thread != nil && thread != t && suffix != nil:
		t.of, t.isDetached = thread, suffix[1] == "detached"
	case owner.threads != nil:
		owner.threads[t.order] = t
		p.location(t)
	case t.name == wholeTraceName && owner.name == wholeTraceName:
		owner.threads, t.isWholeTrace = map[int]*track{t.order: t}, true
	default:
		owner.threads = map[int]*track{t.order: t}
		owner.rank, owner.hasRank, t.device = len(p.ours.mains), true, ""
		if p.ours.ranks == nil {
			p.ours.ranks = map[uint64]int{}
		}
		p.ours.ranks[number(t.pid).Bits-1] = owner.rank
		p.ours.mains = append(p.ours.mains, t)
		p.location(t)
	}
}

// ownLocation returns the location whose events a track shows.
func (p *parser) ownLocation(t *track) location { return p.location(cmp.Or(t.of, t)) }

// ownPeer returns the main thread of the rank in an argument, or 0.
func (p *parser) ownPeer(a arg) (at location, rank int) {
	n, ok := a.count()
	rank, isKnown := p.ours.ranks[n]
	if !ok || !isKnown {
		return 0, -1
	}
	return p.location(p.ours.mains[rank]), rank
}

func (p *parser) defineOwnTracks() {
	for _, t := range p.order {
		if !t.isUsed {
			continue
		}
		owner := p.process(t.pid)
		thread := kit.Thread{Process: t.pid, ID: t.tid}
		if t.isMain { // no release writes an event that asks for it
			thread.ID = t.pid
		}
		p.f.DescribeProcess(t.pid, kit.Process{Name: owner.name, Host: owner.host, Rank: owner.rank, HasRank: owner.hasRank && p.ours.hasMPI})
		if t.device != "" {
			thread.Process += " uses " + t.device
			p.f.DescribeProcess(thread.Process, kit.Process{Name: t.device, Host: owner.host, DeviceOf: t.pid})
		}
		p.f.DescribeThread(thread, kit.ThreadInfo{Name: t.name, Order: t.order})
		p.f.Threads.Define(t.id, thread)
	}
}

// ownComm returns the communicator of an event, and notes who has used it.
func (p *parser) ownComm(e *event, peer int) model.Ref[model.Comm] {
	key := commKey{name: e.arg("communicator").text}
	if strings.HasPrefix(key.name, topology.SelfName) {
		key.ranks = e.pid // each rank has its own
	}
	if p.isFirst {
		p.ours.hasMPI = true
	}
	if key.name == "" {
		return 0
	}
	c := p.comm(key)
	if c == nil {
		return 0
	}
	if p.isFirst {
		if c.members == nil {
			c.members = map[int]bool{}
		}
		c.members[p.process(e.pid).rank], c.members[peer] = true, true
	}
	return p.f.Comms.ByID(c.id)
}

// defineOwnComms takes those who have used a communicator for its members, where the file does not
// list them, as the first release's do not.
func (p *parser) defineOwnComms() {
	listed := map[string][]int{}
	for _, c := range p.ours.comms {
		listed[c.Name] = c.Ranks
	}
	for key, c := range p.comms {
		ranks := listed[key.name]
		if len(ranks) == 0 && key.name != topology.WorldName || key.ranks != "" {
			delete(c.members, -1)
			ranks = slices.Sorted(maps.Keys(c.members))
		}
		c.members = nil
		p.f.Comms.Define(c.id, kit.Comm{Name: key.name, Members: kit.MembersOf(ranks)})
	}
}
