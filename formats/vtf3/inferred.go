package vtf3

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
)

// The record types that libvtf3 added and that are read, but never written. No file of that
// library was available: the lines follow published samples, and the binary layouts are the
// order of the library's arguments.
const (
	codeNewActivity  code = 12
	codeNewState     code = 22
	codeThreadCounts code = 41
	codeNewExchange  code = 165
	codeDownTo       code = 166
	codeUpTo         code = 167
	codeUpFrom       code = 168
	codeCPUGroup     code = 171
	codeSample       code = 174
)

// anyActivity is the activity of a state that a newer event names by its number alone.
const anyActivity = math.MinInt32

var inferredLayouts = []*layout{
	definition(codeNewActivity, "DEFACT token name", "token name"),
	definition(codeNewState, "DEFSTATE number ACT token name", "token number name sourceToken"),
	definition(codeThreadCounts, "", "numbers"),
	definition(codeCPUGroup, "DEFGROUP token name NMEMBS count numbers", ""),

	event(codeNewExchange, "", "time cpu count number job sourceToken"), // count holds the kind
	event(codeDownTo, "", "time number cpu sourceToken"),
	event(codeUpTo, "", "time number cpu sourceToken"),
	event(codeUpFrom, "", "time number cpu sourceToken"),
	event(codeSample, "SAMP CPU cpu DEF token UINT zero value", ""),
}

// isNewer reports whether c is one of the types above.
func (c code) isNewer() bool {
	return c == codeNewActivity || c == codeNewState || c == codeThreadCounts || c >= codeNewExchange && c <= codeSample
}

// isCall reports whether records of this type carry an exchange.
func (c code) isCall() bool { return c == codeExchange || c >= codeNewExchange && c <= codeUpFrom }

// numberedState returns the state that a newer event means by a number.
func numberedState(number int32) state {
	if number == noNumber {
		return noState
	}
	return state{anyActivity, number}
}

// completeNewCall gives a newer binary call the fields of an exchange.
func (r *record) completeNewCall() error {
	const noExchange = 4
	kind := int32(r.code - codeNewExchange) // the codes are in the order of the kinds
	if r.code == codeNewExchange {
		kind = r.count
	}
	if kind < 0 || kind > noExchange {
		return fmt.Errorf("%d is not a kind of exchange", kind)
	}
	r.kind, r.to, r.isUnread = exchangeKind(kind), numberedState(r.to.number), kind == noExchange
	return nil
}

// looseCall reads any line whose keywords label a CPU and a DOWNTO, UPTO or UPFROM state. It
// reports whether the line is about a call, which is an error if it cannot be read.
func (p *lineParser) looseCall(line []byte, r *record) (isCall bool, err error) {
	var hasCPU, hasKind, hasState bool
	r.code, p.rest = codeNewExchange, line
	isCall = bytes.HasPrefix(line, []byte("EXCH"))
	for words := 0; !p.atEnd(); words++ {
		switch word := p.label(); {
		case string(word) == "CPU" || string(word) == "CPUID":
			hasCPU = p.cpu(&r.cpu)
		case string(word) == "STATE":
			hasState = p.looseState(r)
		case slices.Index(exchangeWords, string(word)) > int(flatTo):
			r.kind, hasKind = exchangeKind(slices.Index(exchangeWords, string(word))), true
			hasState = hasState || p.looseState(r)
		case words > 0 && string(word) != "ON":
			r.hasSurplus = true
		}
	}
	if hasCPU && hasKind && hasState {
		return true, nil
	}
	if isCall || hasKind {
		return true, errors.New("the line is a call in a spelling that is not known: it needs a CPU and a DOWNTO, UPTO or UPFROM state")
	}
	return false, nil
}

func (p *lineParser) looseState(r *record) bool {
	// A bare word could be the next label, so only a name in quotes counts as an activity.
	return !p.atEnd() && p.rest[0] < 'A' && p.state(&r.to)
}

// layoutTest gathers the evidence for and against the inferred binary layouts in one file.
type layoutTest struct {
	records int64
	calls   map[int32]*callStack[state]
	// firstUse says where each state and each CPU first occurs, since their definitions may follow.
	states firstUses[state]
	cpus   firstUses[int32]
}

// untrustedError says why a file does not follow the inferred layouts.
type untrustedError struct{ path, place, why string }

func (e *untrustedError) Error() string {
	return fmt.Sprintf("%s: %s: %s, so the file's libvtf3 records do not have the layout that tracecvt infers for them; "+
		"convert it with vtf2otf and read the OTF trace", e.path, e.place, e.why)
}

// observe returns what is wrong with a newer record, if anything is yet.
func (t *layoutTest) observe(r *record, in scanner) (why string) {
	if t.records++; !r.code.isCall() {
		return ""
	}
	if t.cpus.add(r.cpu, in) {
		t.calls[r.cpu] = new(callStack[state])
	}
	target, calls := r.to, t.calls[r.cpu]
	if target == noState {
		target = state{}
	} else {
		t.states.add(target, in)
	}
	switch r.kind {
	case downTo:
		*calls = append(*calls, target)
	case flatTo:
		if left := calls.leftBy(target); left < 0 {
			*calls = append(*calls, target)
		} else {
			*calls = (*calls)[:len(*calls)-left]
		}
	default:
		if r.kind == upFrom && (len(*calls) == 0 || calls.at(0) != target) {
			return fmt.Sprintf("UPFROM names state %d, which is not the open one on CPU %d", r.to.number, r.cpu)
		}
		calls.pop()
	}
	if len(*calls) > maxDepth {
		return errTooDeep.Error()
	}
	return ""
}

// conclude returns what is wrong, and where, now that all definitions are known.
func (t *layoutTest) conclude(s *survey) (place, why string) {
	for _, st := range t.states.keys {
		if s.regions[st] == 0 {
			return t.states.places[st], fmt.Sprintf("state %d is not defined", st.number)
		}
	}
	for _, cpu := range t.cpus.keys {
		if !s.isDeclaredCPU(cpu) {
			return t.cpus.places[cpu], fmt.Sprintf("CPU %d does not exist", cpu)
		}
	}
	return "", ""
}
