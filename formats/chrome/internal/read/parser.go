package read

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

type (
	location = model.Ref[model.Location]
	region   = model.Ref[model.Region]
)

// parser is one run over a file.
type parser struct {
	*outline
	f       *kit.File
	isFirst bool
	opening opening
	// seen is the producer as far as this run has come. Both runs go by it, so that they agree.
	seen   producer
	serial uint64 // of the current event, from 1
	latest *track
	attrs  []model.Attr

	properties int
	detached   detachedCalls
	tau        tauMessages
	hashes     map[hashKey]string
	own        ownState
}

func newParser(f *kit.File, s *outline) *parser {
	return &parser{outline: s, f: f, isFirst: f.IsFirstPass(), latest: &track{trackKey: trackKey{isMain: true}}}
}

func (p *parser) run() error {
	d := newDocument(p.f, p.f.Buffer(), p)
	err := d.walk()
	if p.isFirst { // also after damage, for what can be salvaged
		p.producer, p.isDamaged = p.seen, err != nil
		p.settle()
	}
	if damage, ok := err.(damageError); ok { //nolint:errorlint // one that is wrapped has its place already
		return p.f.Damage(d.where(), damage)
	}
	return err
}

func (p *parser) settle() {
	if p.producer == tracecvt {
		p.defineOwnTracks()
		p.defineOwnComms()
		return
	}
	p.settleCollectives()
	p.defineTracks()
}

func (p *parser) damaged(place string, cause error) error { return p.f.Skip(place, cause) }

func (p *parser) event(e *event) error {
	if e.isEmpty {
		return nil
	}
	p.serial++
	if p.seen == unknown {
		p.seen = p.recognise(e)
	}
	if len(p.tracks)+len(p.processes) > maxTracks {
		return fmt.Errorf("%s: the file has more than the limit of %d threads and processes", p.f.Part.Path, maxTracks)
	}
	if p.seen == tracecvt && e.phase == "M" && e.time != "" {
		e.phase = "i" // a record that is hidden from viewers, since a slice shows it
	}
	if e.phase == "M" {
		p.metadata(e)
		return nil
	}
	if len(e.phase) != 1 || handlers[e.phase[0]] == nil {
		p.f.Note(model.Dropped, model.Unrecognised, unknownPhase)
		return nil
	}
	ns, err := nanoseconds("ts", e.time)
	switch {
	case err != nil:
		return err
	case p.seen == tracecvt && ownHandlers[e.phase[0]] != nil:
		return ownHandlers[e.phase[0]](p, e, ns)
	default:
		return handlers[e.phase[0]](p, e, ns)
	}
}

// handler takes an event with its time. It returns an error before it adds anything.
type handler func(p *parser, e *event, ns int64) error

// handlers has the phases that are read. S, T, p and F are the older forms of b, n and e.
var handlers = [256]handler{
	'X': (*parser).slice, 'B': (*parser).begin, 'E': (*parser).end,
	'i': (*parser).instant, 'I': (*parser).instant, 'R': (*parser).instant,
	'b': (*parser).beginDetached, 'e': (*parser).endDetached, 'n': (*parser).instant,
	'S': (*parser).beginDetached, 'F': (*parser).endDetached, 'T': (*parser).instant, 'p': (*parser).instant,
	's': (*parser).flow, 't': (*parser).flow, 'f': (*parser).flow,
	'C': (*parser).counter,
}

// at converts the time of an event that is about to be added.
func (p *parser) at(ns int64) uint64 {
	if p.isFirst {
		p.earliest = min(p.earliest, ns)
	}
	return p.ticks(ns)
}

func (p *parser) region(name, category string) region {
	if ref := p.f.Regions.Known(kit.Region{Name: name, Group: category}); ref != 0 {
		return ref
	}
	return p.f.Regions.Named(kit.Region{Name: strings.Clone(name), Group: strings.Clone(category)})
}

func (p *parser) slice(e *event, ns int64) error {
	if e.duration == "" { // Chrome's form of a call that has not ended
		return p.begin(e, ns)
	}
	length, err := nanoseconds("dur", e.duration)
	if err != nil {
		return err
	}
	if p.seen == rocprof {
		ns, length = p.exactTimes(e, ns, length)
	}
	begin := p.at(ns)
	end := begin + min(uint64(length), math.MaxUint64-begin)
	if length < 0 {
		end = begin - min(begin, 1)
	}
	name := p.region(e.name, e.category)
	if p.isNoThread(e) {
		p.wholeDetached(e, begin, max(begin, end), name)
		return nil
	}
	t := p.track(e)
	at := p.location(t)
	p.attach(p.f.Call(at, begin, end, name), e.args)
	p.boundFlow(e, at, begin)
	if p.seen == pytorch {
		p.pytorchSlice(e, t, begin, max(begin, end))
	}
	return nil
}

func (p *parser) begin(e *event, ns int64) error {
	at, now := p.location(p.track(e)), p.at(ns)
	p.call(model.Enter, e, at, now)
	p.boundFlow(e, at, now)
	return nil
}

func (p *parser) call(kind model.Kind, e *event, at location, now uint64) region {
	name := p.region(e.name, e.category)
	added := p.f.Add(kind, at, now)
	added.Call().Region = name
	p.attach(added, e.args)
	return name
}

func (p *parser) end(e *event, ns int64) error {
	p.attach(p.f.End(p.location(p.track(e)), p.at(ns)), e.args)
	return nil
}

func (p *parser) instant(e *event, ns int64) error {
	t := p.track(e)
	if e.extent == "g" || e.extent == "p" {
		t = p.mainTrack(e.pid)
	}
	p.call(model.Point, e, p.location(t), p.at(ns))
	if p.seen == pytorch && e.name == "[memory]" {
		p.memory(e, ns)
	}
	return nil
}

// key makes one number of an id and the texts within which it holds. Ids that count up stay in
// order, which suits the sort.
func (p *parser) key(id string, scopes ...string) uint64 {
	const prime, separator = 1099511628211, 256 // of FNV-1a, and no byte
	hash := 14695981039346656037 ^ uint64(p.f.Index)<<16
	mix := func(text string) {
		for i := range len(text) {
			hash = (hash ^ uint64(text[i])) * prime
		}
		hash = (hash ^ separator) * prime
	}
	for _, scope := range scopes {
		mix(scope)
	}
	n, rest := digits(id)
	if rest != "" || len(id) > 19 {
		n = 0
		mix(id)
	}
	// The last round spreads scopes that differ little, so that their ranges of ids lie far apart.
	return (hash^hash>>32)*0x9e3779b97f4a7c15 + n
}

var steps = [256]kit.Step{'s': kit.FlowStarts, 't': kit.FlowPasses, 'f': kit.FlowEnds}

func (p *parser) flow(e *event, ns int64) error {
	if p.seen == tau && e.category == "Message" {
		p.tauMessage(e, ns)
		return nil
	}
	process := ""
	if e.isLocal {
		process = e.pid
	}
	key := p.key(e.id, e.category, e.scope, process)
	p.attach(p.f.Flow(steps[e.phase[0]], p.location(p.track(e)), p.at(ns), key, p.region(e.name, e.category)), e.args)
	return nil
}

// boundFlow takes the step of a flow that a slice may carry itself.
func (p *parser) boundFlow(e *event, at location, now uint64) {
	step := kit.FlowPasses
	switch {
	case e.bindID == "" || !e.flowsIn && !e.flowsOut:
		return
	case !e.flowsIn:
		step = kit.FlowStarts
	case !e.flowsOut:
		step = kit.FlowEnds
	}
	p.f.Flow(step, at, now, p.key(e.bindID), p.region("flow", ""))
}

// detachedCalls follows the calls of b and e, which are put on the main thread of their process.
type detachedCalls struct {
	names relate.Pending[uint64, region] // since an end need not have one
	// The latest begin, while no other event has followed it.
	begin  *model.Event
	serial uint64
}

func (p *parser) link(kind model.Kind, at location, now, link uint64, name region, args []arg) *model.Event {
	added := p.f.Add(kind, at, now)
	*added.Link() = model.LinkArgs{Link: link, Region: name}
	p.attach(added, args)
	return added
}

func (p *parser) detachedKey(e *event) uint64 { return p.key(e.id, e.category, e.scope, e.pid) }

func (p *parser) beginDetached(e *event, ns int64) error {
	d, key, name := &p.detached, p.detachedKey(e), p.region(e.name, e.category)
	if d.names.Len() < relate.MaxDepth {
		d.names.Begin(key, 0, name)
	}
	d.begin = p.link(model.DetachedEnter, p.location(p.mainTrack(e.pid)), p.at(ns), key, name, e.args)
	d.serial = p.serial
	return nil
}

func (p *parser) endDetached(e *event, ns int64) error {
	d, key, now := &p.detached, p.detachedKey(e), p.at(ns)
	name, found := d.names.End(key, 0)
	if !found || e.name != "" {
		name = p.region(e.name, e.category)
	}
	// clang gives all its calls one id, and writes the two ends of each together. A link of their
	// own keeps them together where calls begin at the same time.
	if d.begin != nil && d.serial == p.serial-1 && d.begin.Link().Link == key && d.begin.Time <= now {
		key = p.ownLink()
		d.begin.Link().Link = key
	}
	p.link(model.DetachedLeave, p.location(p.mainTrack(e.pid)), now, key, name, e.args)
	return nil
}

// ownLink returns a link that only the current event has.
func (p *parser) ownLink() uint64 { return uint64(p.f.Index)<<40 + p.serial }

func (p *parser) wholeDetached(e *event, begin, end uint64, name region) {
	at := p.location(p.mainTrack(e.pid))
	p.link(model.DetachedEnter, at, begin, p.ownLink(), name, e.args)
	p.link(model.DetachedLeave, at, end, p.ownLink(), name, nil)
}

func (p *parser) metadata(e *event) {
	if p.seen == dftracer {
		p.dftracerMetadata(e)
	}
	if !p.isFirst {
		return
	}
	order, hasOrder := shifted(e.arg("sort_index").text, 0)
	switch name := strings.Clone(strings.TrimSpace(e.arg("name").text)); {
	case p.seen == tracecvt:
		p.ownMetadata(e)
	case e.name == "process_name":
		process := p.process(e.pid)
		process.name = cmp.Or(name, process.name)
	case e.name == "thread_name" && name != e.tid:
		p.track(e).name = name
	case e.name == "thread_sort_index" && hasOrder:
		p.track(e).order = int(order)
	}
}
