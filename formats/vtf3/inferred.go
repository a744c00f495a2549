package vtf3

import "math"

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
