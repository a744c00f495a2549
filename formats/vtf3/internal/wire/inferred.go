package wire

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
	CodeNewActivity  Code = 12
	CodeNewState     Code = 22
	CodeThreadCounts Code = 41
	codeNewExchange  Code = 165
	codeDownTo       Code = 166
	codeUpTo         Code = 167
	codeUpFrom       Code = 168
	CodeCPUGroup     Code = 171
	CodeSample       Code = 174
)

// AnyActivity is the activity of a state that a newer event names by its number alone.
const AnyActivity = math.MinInt32

var inferredLayouts = []*layout{
	definition(CodeNewActivity, "DEFACT token name", "token name"),
	definition(CodeNewState, "DEFSTATE number ACT token name", "token number name sourceToken"),
	definition(CodeThreadCounts, "", "numbers"),
	definition(CodeCPUGroup, "DEFGROUP token name NMEMBS count numbers", ""),

	event(codeNewExchange, "", "time cpu count number job sourceToken"), // count holds the kind
	event(codeDownTo, "", "time number cpu sourceToken"),
	event(codeUpTo, "", "time number cpu sourceToken"),
	event(codeUpFrom, "", "time number cpu sourceToken"),
	event(CodeSample, "SAMP CPU cpu DEF token UINT zero value", ""),
}

// IsNewer reports whether c is one of the types that libvtf3 added and that are read.
func (c Code) IsNewer() bool {
	return c == CodeNewActivity || c == CodeNewState || c == CodeThreadCounts || c >= codeNewExchange && c <= CodeSample
}

// IsCall reports whether records of this type carry an exchange.
func (c Code) IsCall() bool { return c == CodeExchange || c >= codeNewExchange && c <= codeUpFrom }

// NumberedState returns the state that a newer event means by a number.
func NumberedState(number int32) State {
	if number == NoNumber {
		return NoState
	}
	return State{AnyActivity, number}
}

// completeNewCall gives a newer binary call the fields of an exchange.
func (r *Record) completeNewCall() error {
	const noExchange = 4
	kind := int32(r.Code - codeNewExchange) // the codes are in the order of the kinds
	if r.Code == codeNewExchange {
		kind = r.Count
	}
	if kind < 0 || kind > noExchange {
		return fmt.Errorf("%d is not a kind of exchange", kind)
	}
	r.Kind = ExchangeKind(kind)
	r.To = NumberedState(r.To.Number)
	r.IsUnread = kind == noExchange
	return nil
}

// looseCall reads any line whose keywords label a CPU and a DOWNTO, UPTO or UPFROM state. It
// reports whether the line is about a call, which is an error if it cannot be read.
func (p *lineParser) looseCall(line []byte, r *Record) (isCall bool, err error) {
	var hasCPU, hasKind, hasState bool
	r.Code, p.rest = codeNewExchange, line
	isCall = bytes.HasPrefix(line, []byte("EXCH"))
	for words := 0; !p.atEnd(); words++ {
		word := p.label()
		switch {
		case string(word) == "CPU" || string(word) == "CPUID":
			hasCPU = p.cpu(&r.CPU)
		case string(word) == "STATE":
			hasState = p.looseState(r)
		case slices.Index(exchangeWords, string(word)) > int(FlatTo):
			r.Kind = ExchangeKind(slices.Index(exchangeWords, string(word)))
			hasKind = true
			hasState = hasState || p.looseState(r)
		case words > 0 && string(word) != "ON":
			r.HasSurplus = true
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

func (p *lineParser) looseState(r *Record) bool {
	// A bare word could be the next label, so only a name in quotes counts as an activity.
	return !p.atEnd() && p.rest[0] < 'A' && p.state(&r.To)
}

// UntrustedError says why a file does not follow the inferred layouts.
type UntrustedError struct{ Path, Place, Why string }

func (e *UntrustedError) Error() string {
	return fmt.Sprintf("%s: %s: %s, so the file's libvtf3 records do not have the layout that tracecvt infers for them; "+
		"convert it with vtf2otf and read the OTF trace", e.Path, e.Place, e.Why)
}
