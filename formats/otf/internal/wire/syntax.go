package wire

import (
	"regexp"
	"slices"
	"strings"
)

// form is one of the two spellings of the format.
type form uint8

// The forms.
const (
	ShortForm form = iota
	LongForm
)

// Syntax is a compiled row of the grammar.
type Syntax struct {
	Name    string
	Keyword [2]string // by form, with the blank that follows it
	Fields  []Field
}

type fieldType uint8

// The types of fields.
const (
	AsNumber32 fieldType = iota
	AsNumber64
	AsSize32
	AsDigits
	AsQuoted
	AsList
)

// Field is one field of a record.
type Field struct {
	Name      string
	lead      [2]string // by form: what is written before the value
	spellings []string  // the keywords that are read; empty if the value stands alone
	Typ       fieldType
	Space     Space
	optional  bool
	Slot      int // the place of the value in record.numbers or record.texts
}

// IsNumber reports whether the value is among the record's numbers.
func (f *Field) IsNumber() bool { return f.Typ <= AsSize32 }

var (
	recordKeyword = regexp.MustCompile(`^[A-Z#]+`)
	fieldPattern  = regexp.MustCompile(`(\[?)([A-Z.|]*)\{"?(\w+)([^}]*)\}`)
	fieldTypes    = map[string]fieldType{"": AsNumber32, ":64": AsNumber64, ":size": AsSize32, ":digits": AsDigits, `"`: AsQuoted, ",": AsList}
)

func row(name, short, long string) Syntax {
	leads := strings.Split(long, "_")
	s := Syntax{Name: name, Keyword: [2]string{recordKeyword.FindString(short), leads[0]}}
	leads[0] = ""
	numberCount, textCount := 0, 0
	for i, match := range fieldPattern.FindAllStringSubmatch(short[len(s.Keyword[ShortForm]):], -1) {
		spellings := strings.Split(match[2], "|")
		f := Field{
			Name: match[3], lead: [2]string{spellings[0], leads[i]},
			Typ: fieldTypes[match[4]], Space: fieldSpaces[match[3]], optional: match[1] != "",
		}
		if match[2] != "" {
			f.spellings = slices.Concat(spellings, []string{strings.TrimSpace(leads[i])})
		}
		if f.IsNumber() {
			f.Slot, numberCount = numberCount, numberCount+1
		} else if f.Typ != AsList {
			f.Slot, textCount = textCount, textCount+1
		}
		s.Fields = append(s.Fields, f)
	}
	return s
}

// Field returns the field of that name, or nil.
func (s *Syntax) Field(name string) *Field {
	if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return &s.Fields[i]
	}
	return nil
}

// SclField returns the place in the source code, which is the last field of a record that has one.
func (s *Syntax) SclField() *Field {
	if n := len(s.Fields); n > 0 && s.Fields[n-1].Space == Scls {
		return &s.Fields[n-1]
	}
	return nil
}

// FileKind says what a file of a stream holds. A keyword's meaning depends on it.
type FileKind uint8

// The kinds of files.
const (
	EventsFile FileKind = iota
	SnapsFile
	StatsFile
	DefsFile
	MarkerFile
	FileKindCount
)

var fileKinds = [FileKindCount]struct {
	ending   string
	keywords map[string]Code
}{
	EventsFile: {"events", keywordsOf(EvEnter, SnapCounter, "", "")},
	SnapsFile:  {"snaps", keywordsOf(SnapComment, SnapCounter, "", "")},
	StatsFile:  {"stats", keywordsOf(SumComment, SumFileGroup, "S", "SUM")},
	DefsFile:   {"def", keywordsOf(DefVersion, DefSamplePoint, "D", "DEF")},
	MarkerFile: {"marker", keywordsOf(DefMarkerClass, DefMarker, "M", "MARKER")},
}

// keywordsOf indexes a range of the grammar. The prefix that its records share is a keyword by
// itself, so it may be in another form than the rest.
func keywordsOf(first, last Code, shortPrefix, longPrefix string) map[string]Code {
	keywords := map[string]Code{"K": RecPair, "KEY": RecPair}
	for c := first; c <= last; c++ {
		short, long := Grammar[c].Keyword[ShortForm], strings.TrimSpace(Grammar[c].Keyword[LongForm])
		for _, rest := range []string{short[len(shortPrefix):], long[len(longPrefix):]} {
			keywords[shortPrefix+rest], keywords[longPrefix+rest] = c, c
		}
	}
	return keywords
}

// Numbers are the numeric fields of a record.
type Numbers [8]uint64

// Record is the content of one line. Its numbers and its texts are each in the grammar's order.
type Record struct {
	Code      Code
	Numbers   Numbers
	Texts     [2][]byte // the first is the whole line if the record is unknown
	List      []uint32
	hasExcess bool // the line goes on after the last field
}

// Syntax returns the record's row of the grammar.
func (r *Record) Syntax() *Syntax { return &Grammar[r.Code] }

// Number returns the field of that name, or 0 if the record has none.
func (r *Record) Number(name string) uint64 {
	if f := r.Syntax().Field(name); f != nil {
		return r.Numbers[f.Slot]
	}
	return 0
}
