package read

import (
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// rule says what the events of one code and length mean. Each module's file has a table of them.
type rule struct {
	code uint32
	// layout has a pendingMessage for each field: i for 32 bits and p for 64. It is textLayout for a string.
	layout string
	call   *call
	step   step
	endsAs *call                    // the call whose exit an entry shares, if not its own
	emit   action                   // makes the records, which lie within the call
	scan   func(*firstPass, fields) // finds what must be defined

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

// scanned gives the first of the rules a step of the first pass.
func scanned(scan func(*firstPass, fields), rules []rule) []rule {
	rules[0].scan = scan
	return rules
}

var (
	rules     []rule                 // rules[0] is unused
	ruleIndex [wire.ModuleEnd]uint16 // by code; only the few pages in use take memory
)

func init() {
	rules = slices.Concat(make([]rule, 1), coreRules(), userRules(), mpiRules(), pthreadRules(), openMPRules(),
		stdioRules(), memoryRules(), papiRules(), starPURules(), extensionRules())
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

// Interprets reports whether an event has a meaning, and would not be read as Unrecognised.
func Interprets(e *litl.Event) bool { return ruleFor(e.Code, e) != nil }

// ruleFor returns the rule that fits the code, type and length of an event, or nil.
func ruleFor(code uint32, e *litl.Event) *rule {
	if code >= wire.ModuleEnd || ruleIndex[code] == 0 {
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

// fields is a payload whose length its rule has checked.
type fields = wire.Fields
