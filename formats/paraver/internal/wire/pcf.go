package wire

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/model"
)

// PCF is the content of a .pcf file. What Paraver has no place for is in comments of our own.
type PCF struct {
	IsOurs bool
	States map[uint64]string
	Types  map[uint64]*EventType

	// These are for reading.
	section string
	block   []*EventType // the types that share the values
}

// EventType describes the events of one type.
type EventType struct {
	Label     string
	Values    map[uint64]string
	Precision uint64 // how many digits of a value follow the decimal point

	// In a file of ours, one of these says what the type is.
	Regions   map[uint64]kit.Region // by value
	Counter   *Counter
	Attribute *kit.Attribute
}

// Counter says how the values of a counter are written.
type Counter struct {
	kit.Counter
	Digits     uint64 // a fraction is written times 10 to this power
	IsIncrease bool   // each value is written as the increase since the thread's last one
}

// NewPCF returns a file without names.
func NewPCF() *PCF { return &PCF{States: map[uint64]string{}, Types: map[uint64]*EventType{}} }

// Type returns a type, and adds it if it is new.
func (p *PCF) Type(number uint64) *EventType {
	if p.Types[number] == nil {
		p.Types[number] = &EventType{}
	}
	return p.Types[number]
}

// Our comments, for printing and for scanning. Paraver skips them.
const (
	ownMark      = "#tracecvt"
	ownRegion    = ownMark + " region %d %d %q %q %q %d"
	ownCounter   = ownMark + " counter %d %q %q %q %d %d %d %d %d %t"
	ownAttribute = ownMark + " attribute %d %q %d"
)

var errPCFLine = errors.New("the line does not start with the numbers that its section takes")

// Take reads the next line, which is trimmed and not blank.
func (p *PCF) Take(line string) error {
	word, rest := cutWord(line)
	number, isNumber := Number(word)
	switch {
	case word == ownMark:
		return p.takeOwn(line)
	case line[0] == '#':
	case word == "PRECISION":
		precision, _ := Number(rest) // Paraver ignores a bad one too
		for _, t := range p.block {
			t.Precision = precision
		}
	case line == "VALUES":
		p.section = line
	case !isNumber && rest == "":
		p.section, p.block = line, nil
	case p.section != "STATES" && p.section != "EVENT_TYPE" && p.section != "VALUES":
	case !isNumber:
		return errPCFLine
	case p.section == "STATES":
		p.States[number] = rest
	case p.section == "EVENT_TYPE":
		return p.takeType(rest)
	case p.block != nil:
		p.block[0].Values[number] = rest
	}
	return nil
}

func cutWord(line string) (word, rest string) {
	if end := strings.IndexAny(line, " \t"); end >= 0 {
		return line[:end], strings.TrimLeft(line[end:], " \t")
	}
	return line, ""
}

// takeType reads a type's line after its colour.
func (p *PCF) takeType(line string) error {
	word, label := cutWord(line)
	number, isNumber := Number(word)
	if !isNumber {
		return errPCFLine
	}
	t := p.Type(number)
	t.Label = label
	switch {
	case p.block != nil:
		t.Values = p.block[0].Values
	case t.Values == nil: // otherwise the type is listed again, with further values
		t.Values = map[uint64]string{}
	}
	p.block = append(p.block, t)
	return nil
}

func (p *PCF) takeOwn(line string) (err error) {
	p.IsOurs = true
	var number, value uint64
	_, rest := cutWord(line)
	switch what, _ := cutWord(rest); what {
	case "region":
		var r kit.Region
		_, err = fmt.Sscanf(line, ownRegion, &number, &value, &r.Name, &r.Group, &r.File, &r.Line)
		if err == nil {
			p.Type(number).AddRegion(value, r)
		}
	case "counter":
		var c Counter
		_, err = fmt.Sscanf(line, ownCounter, &number, &c.Name, &c.Unit, &c.Description, &c.Mode, &c.Type, &c.Base, &c.Exponent, &c.Digits, &c.IsIncrease)
		if err == nil && (c.Type != model.TypeInt64 && c.Type != model.TypeUint64 && c.Type != model.TypeFloat64 || c.Base > model.BaseDecimal || c.Digits > MostDigits) {
			err = errors.New("a number is out of range")
		}
		if err == nil {
			p.Type(number).Counter = &c
		}
	case "attribute":
		var a kit.Attribute
		_, err = fmt.Sscanf(line, ownAttribute, &number, &a.Name, &a.Type)
		if err == nil && a.Type != model.TypeInt64 && a.Type != model.TypeUint64 && a.Type != model.TypeRef {
			err = errors.New("a number is out of range")
		}
		if err == nil {
			p.Type(number).Attribute = &a
		}
	}
	if err != nil {
		return fmt.Errorf("the comment of tracecvt cannot be read: %w", err)
	}
	return nil
}

// MostDigits is the highest power of ten that a float64 holds exactly.
const MostDigits = 22

// Fraction returns the number that a value with so many digits after the decimal point stands for.
func Fraction(value int64, digits uint64) float64 { return float64(value) / math.Pow10(int(digits)) }

// AddRegion says what a value of the type calls.
func (t *EventType) AddRegion(value uint64, region kit.Region) {
	if t.Regions == nil {
		t.Regions = map[uint64]kit.Region{}
	}
	t.Regions[value] = region
}

var lineBreaks = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ", "\x00", " ")

// Label returns a name as it can stand at the end of a line.
func Label(name string) string {
	label := strings.Trim(lineBreaks.Replace(name), " ")
	if label == "" {
		return "_"
	}
	return label
}

const pcfPreamble = `DEFAULT_OPTIONS

LEVEL               THREAD
UNITS               NANOSEC

DEFAULT_SEMANTIC

THREAD_FUNC          State As Is

STATES
`

// Write spells the file. Any error stays in w.
func (p *PCF) Write(w *bufio.Writer) {
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) }
	_, _ = w.WriteString(pcfPreamble)
	for state, name := range StateNames {
		line("%d    %s", state, name)
	}
	line("\n%s wrote this trace. Its comments hold what Paraver has no place for.", ownMark)
	for _, number := range slices.Sorted(maps.Keys(p.Types)) {
		t := p.Types[number]
		line("\nEVENT_TYPE\n0    %d    %s", number, Label(t.Label))
		if t.Precision > 0 {
			line("PRECISION %d", t.Precision)
		}
		if len(t.Values) > 0 {
			line("VALUES")
		}
		for _, value := range slices.Sorted(maps.Keys(t.Values)) {
			line("%d    %s", value, Label(t.Values[value]))
		}
		for _, value := range slices.Sorted(maps.Keys(t.Regions)) {
			r := t.Regions[value]
			line(ownRegion, number, value, r.Name, r.Group, r.File, r.Line)
		}
		if c := t.Counter; c != nil {
			line(ownCounter, number, c.Name, c.Unit, c.Description, c.Mode, c.Type, c.Base, c.Exponent, c.Digits, c.IsIncrease)
		}
		if a := t.Attribute; a != nil {
			line(ownAttribute, number, a.Name, a.Type)
		}
	}
}
