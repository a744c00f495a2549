package eztrace

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/litl"
	"github.com/tracecvt/tracecvt/model"
)

// The first code of each module.
const (
	moduleCore    = 0 << 16
	moduleOpenMP  = 1 << 16
	modulePthread = 2 << 16
	moduleStdio   = 3 << 16
	moduleMPIAlt  = 4 << 16 // MPI in builds that follow the manual
	moduleMemory  = 5 << 16
	modulePAPI    = 6 << 16
	moduleUser    = 8 << 16
	moduleMPI     = 10 << 16
	moduleStarPU  = 16 << 16
	moduleEnd     = 17 << 16

	moduleMask = 0xffff << 16
)

// rule says what the events of one code and length mean. Each module's file has a table of them.
type rule struct {
	code uint32
	// layout has a letter for each field: i for 32 bits and p for 64. It is textLayout for a string.
	layout string
	call   *call
	step   step
	emit   action                // makes the records, which lie within the call
	survey func(*survey, fields) // notes in the first pass what must be defined

	size    int   // of the layout
	variant *rule // the same code with another length
}

const textLayout = "text"

type action func(*thread, fields)

// step is what an event does to the thread's stack of calls.
type step uint8

const (
	stays   step = iota // nothing, or what the rule's action does
	opens               // the call begins
	closes              // the call ends
	instant             // the call is recorded as a single event
)

// call is a function or construct that a module records.
type call struct {
	index    int
	name     string
	paradigm model.Paradigm
	role     model.Role
}

var calls []*call

func newCall(name string, paradigm model.Paradigm, role model.Role) *call {
	c := &call{len(calls), name, paradigm, role}
	calls = append(calls, c)
	return c
}

// half is the entry or the exit of a call, for the tables.
type half struct {
	code   uint32
	layout string
	emit   action
}

func (c *call) between(entry, exit half) []rule {
	return []rule{
		{code: entry.code, layout: entry.layout, emit: entry.emit, call: c, step: opens},
		{code: exit.code, layout: exit.layout, emit: exit.emit, call: c, step: closes},
	}
}

// from is between for a call without records, whose exit has the next code and the same layout.
func (c *call) from(code uint32, layout string) []rule {
	return c.between(half{code, layout, nil}, half{code + 1, layout, nil})
}

func (c *call) at(code uint32, layout string, emit action) []rule {
	return []rule{{code: code, layout: layout, emit: emit, call: c, step: instant}}
}

// surveyed gives the first of the rules a step of the first pass.
func surveyed(note func(*survey, fields), rules []rule) []rule {
	rules[0].survey = note
	return rules
}

var (
	rules     []rule            // rules[0] is unused
	ruleIndex [moduleEnd]uint16 // by code; only the few pages in use take memory
)

func init() {
	rules = slices.Concat(make([]rule, 1), coreRules(), userRules(), mpiRules(), pthreadRules(), openMPRules(),
		stdioRules(), memoryRules(), papiRules(), starPURules(), noteRules())
	for i := 1; i < len(rules); i++ {
		r := &rules[i]
		r.size = layoutSize(r.layout)
		if other := ruleIndex[r.code]; other != 0 {
			r.variant = &rules[other]
		}
		ruleIndex[r.code] = uint16(i)
	}
}

func layoutSize(layout string) int {
	if layout == textLayout {
		return -1
	}
	return 4*strings.Count(layout, "i") + 8*strings.Count(layout, "p")
}

// ruleFor returns the rule that fits the code, type and length of an event, or nil.
func ruleFor(code uint32, e *litl.Event) *rule {
	if code >= moduleEnd || ruleIndex[code] == 0 {
		return nil
	}
	size := len(e.Data)
	switch {
	case e.Type == litl.Raw:
		size = -1
	case e.Type != litl.Packed && (e.Type != litl.Regular || size > 0):
		return nil
	}
	r := &rules[ruleIndex[code]]
	for r != nil && r.size != size {
		r = r.variant
	}
	return r
}

// fields is the part of a payload that has not been read. Its rule has checked its length.
type fields []byte

var little = binary.LittleEndian

func (f *fields) int() int32 {
	v := little.Uint32(*f)
	*f = (*f)[4:]
	return int32(v)
}

// length reads a size in bytes, which EZTrace cuts to 32 bits.
func (f *fields) length() uint64 { return uint64(uint32(f.int())) }

func (f *fields) word() uint64 {
	v := little.Uint64(*f)
	*f = (*f)[8:]
	return v
}

func (f fields) text() []byte {
	if end := bytes.IndexByte(f, 0); end >= 0 {
		return f[:end]
	}
	return f
}

func (f fields) putInt(v int32) fields { return little.AppendUint32(f, uint32(v)) }

func (f fields) putWord(v uint64) fields { return little.AppendUint64(f, v) }
