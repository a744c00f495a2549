// Package text keeps names from a trace harmless where they are shown, and helps to word messages.
package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable returns s with control characters, direction marks and bytes that are not UTF-8
// spelled as Go escapes, so that a name cannot steer a terminal or break a line.
func Printable(s string) string {
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(s[:size])
		} else {
			quoted := strconv.Quote(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[size:]
	}
	return b.String()
}

// UTF8 returns s with each byte that is not UTF-8 spelled as \xNN, so that different names stay different.
func UTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			b.WriteString(Printable(s[:1]))
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// Cell returns s for a CSV file: with a leading apostrophe if a spreadsheet would run it as a formula.
// It looks past white space, which some spreadsheets trim.
func Cell(s string) string {
	if strings.IndexAny(s, "\t\r") == 0 || strings.IndexAny(strings.TrimLeftFunc(s, unicode.IsSpace), "=+-@") == 0 {
		return "'" + s
	}
	return s
}
