package tau

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// noNode is the -1 of a process that ended before it learnt its rank.
const noNode = math.MaxUint16

// mostBuffer keeps what has been read in the processor's cache.
const mostBuffer = 96 << 10

// parser is one run over a .trc file.
type parser struct {
	*kit.File
	totals
	facts  *fileFacts
	offset int64 // of the record

	threads []*thread
	byPlace ids.Map[uint32] // 1 + an index into threads
	current *thread
	peers   ids.Map[topology.Loc] // by rank

	// Only the first pass has these.
	edf        string
	events     map[uint32]event
	isGuessing bool // a gap in the .edf has been reported
	isSet      map[[2]uint32]bool
}

// thread is a location, with the user event that it is in the middle of.
type thread struct {
	at           topology.Loc
	node, number uint16
	// seen counts the records of the user event so far, and opening is the first of them.
	seen    int
	opening record
}

func (d *decoder) parse(f *kit.File) error {
	p := &parser{File: f, facts: &d.files[f.Index]}
	p.earliest = math.MaxUint64
	if f.IsFirstPass() {
		defer func() { p.facts.totals = p.totals }()
		if err := p.prepare(d); err != nil {
			return err
		}
	}
	return p.readRecords()
}

// prepare finds the layout and reads the .edf.
func (p *parser) prepare(d *decoder) error {
	l, _, found := layoutOf(p.Part)
	if !found {
		return p.Damage("offset 0", errors.New("the file does not start with TAU's record EV_INIT"))
	}
	p.facts.layout = l
	p.isSet = map[[2]uint32]bool{}
	file, err := findEDF(p.Part)
	gaps := kit.Gaps{Path: file.Path, Salvage: d.salvage, Findings: &d.gaps}
	if err != nil {
		err = gaps.Skip(err)
	} else {
		p.edf = filepath.Base(file.Path)
		p.events, err = readEDF(file, gaps.Skip)
	}
	gaps.Finish()
	p.isGuessing = gaps.Count > 0
	return err
}

func (p *parser) readRecords() error {
	l := p.facts.layout
	buffer := make([]byte, (min(p.Buffer(), mostBuffer)/l.size+1)*l.size)
	isUsual := l == layout{size: narrow}
	for {
		n, err := io.ReadFull(p, buffer)
		var r record
		for rest := buffer[:n]; len(rest) >= l.size; rest = rest[l.size:] {
			if isUsual {
				r.decodeUsual(rest)
			} else {
				l.decode(rest, &r)
			}
			if err := p.take(&r); err != nil {
				return err
			}
			p.offset += int64(l.size)
		}
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return p.Damage(p.place(), fileio.Cause(err))
		case n%l.size != 0:
			return p.Damage(p.place(), fmt.Errorf("a record needs %d bytes, %d left: %w", l.size, n%l.size, io.ErrUnexpectedEOF))
		default:
			for _, t := range p.threads {
				p.endUserEvent(t)
			}
			return nil
		}
	}
}

func (p *parser) place() string { return fmt.Sprint("offset ", p.offset) }

func (p *parser) take(r *record) (err error) {
	m := p.facts.meanings.Find(slot(r.id))
	if m == 0 {
		m, err = p.define(r)
		if err != nil {
			return err
		}
	}
	p.earliest, p.latest = min(p.earliest, r.time), max(p.latest, r.time)
	t := p.current
	if t == nil || t.node != r.node || t.number != r.thread {
		t = p.switchTo(r)
	}
	// A full buffer is flushed even in the middle of a user event.
	if t.seen > 0 && r.id != t.opening.id && m != flush && m != bookkeeping {
		p.endUserEvent(t)
	}
	switch {
	case m == call && p.IsFirstPass() && (r.parameter == 1 || r.parameter == -1):
		p.Regions.ByID(uint64(r.id))
		p.Skim(t.at, r.time)
	case m == call && r.parameter == 1:
		p.Add(model.Enter, t.at, r.time).Call().Region = p.Regions.ByID(uint64(r.id))
	case m == call && r.parameter == -1:
		p.Add(model.Leave, t.at, r.time).Call().Region = p.Regions.ByID(uint64(r.id))
	case m == send:
		p.sent += p.addMessage(model.Send, t, r)
	case m == receive:
		p.received += p.addMessage(model.Recv, t, r)
	case m == userEvent:
		p.addUserEvent(t, r)
	case m == singleValue:
		p.addValue(t, r)
	case m == metadata:
		p.addMetadata(r)
	case m == flush && r.parameter == 1:
		p.BeginFlush(t.at, r.time)
	case m == flush:
		p.EndFlush(t.at, r.time)
		p.marks++
	case m == bookkeeping:
		p.marks++
	default:
		p.unknown++
	}
	return nil
}

// slot brings TAU's fixed ids next to the others, into the fast part of a map.
func slot(id uint32) uint64 {
	const fixedIDs = 16
	if id-initID < fixedIDs {
		return uint64(id - initID)
	}
	return uint64(id) + fixedIDs
}

// define takes the first record of an event.
func (p *parser) define(r *record) (meaning, error) {
	id := uint64(r.id)
	e, isDefined := p.events[r.id]
	if !isDefined && !p.isGuessing {
		if err := p.Skip(p.place(), fmt.Errorf("event %d is not defined in its .edf file %s", int32(r.id), p.edf)); err != nil {
			return 0, err
		}
		p.isGuessing = true
	}
	switch {
	case !p.IsFirstPass(): // which has stopped before this record
		return unknown, nil
	case !isDefined:
		e.meaning = guessMeaning(r)
	case e.meaning == call:
		p.Regions.Define(id, e.region())
	case e.meaning == userEvent || e.meaning == singleValue:
		p.Counters.Define(id, e.counter())
	}
	p.facts.meanings.Put(slot(r.id), e.meaning)
	return e.meaning, nil
}

func (p *parser) switchTo(r *record) *thread {
	place := uint64(r.thread)<<16 | uint64(r.node)
	if p.byPlace.Find(place) == 0 {
		key := kit.Thread{Process: strconv.Itoa(int(r.node)), ID: strconv.Itoa(int(r.thread))}
		p.DescribeProcess(key.Process, kit.Process{Rank: int(r.node), HasRank: r.node != noNode})
		p.DescribeThread(key, kit.ThreadInfo{Order: int(r.thread)})
		p.threads = append(p.threads, &thread{at: p.Threads.Named(key), node: r.node, number: r.thread})
		p.byPlace.Put(place, uint32(len(p.threads)))
	}
	p.current = p.threads[p.byPlace.Find(place)-1]
	return p.current
}

// addMessage returns the size of the message.
func (p *parser) addMessage(kind model.Kind, t *thread, r *record) uint64 {
	rank, tag, size := r.message()
	peer := p.peers.Find(uint64(rank))
	// The -1 and -2 of MPI_ANY_SOURCE and MPI_PROC_NULL are no ranks.
	if peer == 0 && rank < noNode-1 {
		peer = p.Rank(rank)
		p.peers.Put(uint64(rank), peer)
	}
	m := p.Add(kind, t.at, r.time).Message()
	m.Peer, m.Tag, m.Bytes = peer, tag, size
	return size
}

// addUserEvent keeps the middle one of three records. It counts them, since a value can be 0 too.
func (p *parser) addUserEvent(t *thread, r *record) {
	switch {
	case t.seen == 0 && r.parameter == 0:
		t.seen, t.opening = 1, *r
	case t.seen == 1:
		p.addValue(t, r)
		t.seen = 2
		p.frames++
	case t.seen == 2 && r.parameter == 0:
		t.seen = 0
		p.frames++
	default: // a value without zeros around it
		p.addValue(t, r)
		t.seen = 0
	}
}

// endUserEvent takes a 0 that nothing has followed for a value of its own.
func (p *parser) endUserEvent(t *thread) {
	if t.seen == 1 {
		p.addValue(t, &t.opening)
	}
	t.seen = 0
}

func (p *parser) addValue(t *thread, r *record) {
	counter := p.Counters.ByID(uint64(r.id))
	if p.IsFirstPass() {
		p.Skim(t.at, r.time)
		return
	}
	p.Sample(t.at, r.time, counter, model.Value{Type: model.TypeInt64, Bits: uint64(r.parameter)})
}

func (p *parser) addMetadata(r *record) {
	p.metadata++
	key := [2]uint32{uint32(r.node), r.id}
	if !p.IsFirstPass() || p.isSet[key] {
		return
	}
	p.isSet[key] = true
	name, value, _ := strings.Cut(p.events[r.id].name, metadataMark)
	value = strings.TrimSpace(value)
	if value == "" { // a setting that was not made
		return
	}
	p.Property(name, value)
	p.facts.settings = append(p.facts.settings, setting{r.node, model.Setting{Name: name, Value: value}})
	if name == "Hostname" {
		p.DescribeProcess(strconv.Itoa(int(r.node)), kit.Process{Host: value})
	}
}
