package otf

import (
	"regexp"
	"slices"
	"strings"
)

// form is one of the two spellings of the format.
type form uint8

const (
	shortForm form = iota
	longForm
)

// syntax is a compiled row of the grammar.
type syntax struct {
	name    string
	keyword [2]string // by form, with the blank that follows it
	fields  []field
}

type fieldType uint8

const (
	number32 fieldType = iota
	number64
	size32
	digits
	quoted
	list
)

type field struct {
	name      string
	lead      [2]string // by form: what is written before the value
	spellings []string  // the keywords that are read; empty if the value stands alone
	typ       fieldType
	space     space
	optional  bool
	slot      int // the place of the value in record.numbers or record.texts
}

func (f *field) isNumber() bool { return f.typ <= size32 }

var (
	recordKeyword = regexp.MustCompile(`^[A-Z#]+`)
	fieldPattern  = regexp.MustCompile(`(\[?)([A-Z.|]*)\{"?(\w+)([^}]*)\}`)
	fieldTypes    = map[string]fieldType{"": number32, ":64": number64, ":size": size32, ":digits": digits, `"`: quoted, ",": list}
)

func row(name, short, long string) syntax {
	leads := strings.Split(long, "_")
	s := syntax{name: name, keyword: [2]string{recordKeyword.FindString(short), leads[0]}}
	leads[0] = ""
	numberCount, textCount := 0, 0
	for i, match := range fieldPattern.FindAllStringSubmatch(short[len(s.keyword[shortForm]):], -1) {
		spellings := strings.Split(match[2], "|")
		f := field{
			name: match[3], lead: [2]string{spellings[0], leads[i]},
			typ: fieldTypes[match[4]], space: fieldSpaces[match[3]], optional: match[1] != "",
		}
		if match[2] != "" {
			f.spellings = slices.Concat(spellings, []string{strings.TrimSpace(leads[i])})
		}
		if f.isNumber() {
			f.slot, numberCount = numberCount, numberCount+1
		} else if f.typ != list {
			f.slot, textCount = textCount, textCount+1
		}
		s.fields = append(s.fields, f)
	}
	return s
}

// field returns the field of that name, or nil.
func (s *syntax) field(name string) *field {
	if i := slices.IndexFunc(s.fields, func(f field) bool { return f.name == name }); i >= 0 {
		return &s.fields[i]
	}
	return nil
}

// sclField returns the place in the source code, which is the last field of a record that has one.
func (s *syntax) sclField() *field {
	if n := len(s.fields); n > 0 && s.fields[n-1].space == scls {
		return &s.fields[n-1]
	}
	return nil
}

// fileKind says what a file of a stream holds. A keyword's meaning depends on it.
type fileKind uint8

const (
	eventsFile fileKind = iota
	snapsFile
	statsFile
	defsFile
	markerFile
	fileKindCount
)

var fileKinds = [fileKindCount]struct {
	ending   string
	keywords map[string]code
}{
	eventsFile: {"events", keywordsOf(evEnter, snapCounter, "", "")},
	snapsFile:  {"snaps", keywordsOf(snapComment, snapCounter, "", "")},
	statsFile:  {"stats", keywordsOf(sumComment, sumFileGroup, "S", "SUM")},
	defsFile:   {"def", keywordsOf(defVersion, defSamplePoint, "D", "DEF")},
	markerFile: {"marker", keywordsOf(defMarkerClass, defMarker, "M", "MARKER")},
}

// keywordsOf indexes a range of the grammar. The prefix that its records share is a keyword by
// itself, so it may be in another form than the rest.
func keywordsOf(first, last code, shortPrefix, longPrefix string) map[string]code {
	keywords := map[string]code{"K": recPair, "KEY": recPair}
	for c := first; c <= last; c++ {
		short, long := grammar[c].keyword[shortForm], strings.TrimSpace(grammar[c].keyword[longForm])
		for _, rest := range []string{short[len(shortPrefix):], long[len(longPrefix):]} {
			keywords[shortPrefix+rest], keywords[longPrefix+rest] = c, c
		}
	}
	return keywords
}

// numbers are the numeric fields of a record.
type numbers [8]uint64

// record is the content of one line. Its numbers and its texts are each in the grammar's order.
type record struct {
	code      code
	numbers   numbers
	texts     [2][]byte // the first is the whole line if the record is unknown
	list      []uint32
	hasExcess bool // the line goes on after the last field
}

func (r *record) syntax() *syntax { return &grammar[r.code] }

// number returns the field of that name, or 0 if the record has none.
func (r *record) number(name string) uint64 {
	if f := r.syntax().field(name); f != nil {
		return r.numbers[f.slot]
	}
	return 0
}
