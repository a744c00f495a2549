package wire

import (
	"bytes"
	"math"
	"strconv"
)

// lineParser reads the fields of a line. A method that fails leaves the field unread.
type lineParser struct {
	rest []byte
	// Lines name activities, while records number them: -2 for the first name, -3 for the next.
	activities    map[string]int32
	activityNames []string
}

// FirstNamedActivity is the token of the first activity that a line names. Further ones count down.
const FirstNamedActivity = -2

func (p *lineParser) skipBlanks() {
	for len(p.rest) > 0 && isBlank(p.rest[0]) {
		p.rest = p.rest[1:]
	}
}

func (p *lineParser) atEnd() bool {
	p.skipBlanks()
	return len(p.rest) == 0
}

func (p *lineParser) word() []byte {
	p.skipBlanks()
	end := 0
	for end < len(p.rest) && !isBlank(p.rest[end]) {
		end++
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	return word
}

// label returns the next word, or steps over a name in quotes.
func (p *lineParser) label() []byte {
	_, ok := p.quoted(closingQuote)
	if ok {
		return nil
	}
	return p.word()
}

// takeWord takes n bytes if a blank or the end of the line follows.
func (p *lineParser) takeWord(n int) bool {
	if n < len(p.rest) && !isBlank(p.rest[n]) {
		return false
	}
	p.rest = p.rest[n:]
	return true
}

func (p *lineParser) keyword(word string) bool {
	p.skipBlanks()
	return len(p.rest) >= len(word) && string(p.rest[:len(word)]) == word && p.takeWord(len(word))
}

// oneOf returns the index of the keyword that comes next, or -1.
func (p *lineParser) oneOf(words []string) int {
	for i, word := range words {
		isNext := word != "" && p.keyword(word)
		if isNext {
			return i
		}
	}
	return -1
}

// safeDigits is how many digits cannot overflow 64 bits.
const safeDigits = 19

func leadingDigits(text []byte) (value uint64, length int) {
	for _, c := range text[:min(len(text), safeDigits)] {
		if c-'0' > 9 {
			break
		}
		value = value*10 + uint64(c-'0')
		length++
	}
	return value, length
}

// leadingInteger returns a length of 0 if text does not start with an integer.
func leadingInteger(text []byte) (value int64, length int) {
	sign := 0
	if len(text) > 0 && text[0] == '-' {
		sign = 1
	}
	digits, length := leadingDigits(text[sign:])
	if length == 0 || digits > math.MaxInt64 {
		return 0, 0
	}
	return int64(digits) * int64(1-2*sign), sign + length
}

// fits32 allows for writers that print 32 bits without a sign.
func fits32(n int64) bool { return n >= math.MinInt32 && n <= math.MaxUint32 }

func (p *lineParser) size(to *int64) bool {
	p.skipBlanks()
	n, length := leadingInteger(p.rest)
	*to = n
	return length > 0 && n >= math.MinInt32 && p.takeWord(length)
}

func (p *lineParser) number(to *int32) bool {
	p.skipBlanks()
	n, length := leadingInteger(p.rest)
	ok := length > 0 && fits32(n) && p.takeWord(length)
	if ok {
		*to = int32(n)
	}
	return ok
}

func (p *lineParser) cpu(to *int32) bool {
	ok := p.number(to)
	*to--
	return ok
}

// joined reads numbers with colons between them.
func (p *lineParser) joined(numbers []int32) bool {
	p.skipBlanks()
	at := 0
	for i := range numbers {
		if i > 0 {
			if at == len(p.rest) || p.rest[at] != ':' {
				return false
			}
			at++
		}
		n, length := leadingInteger(p.rest[at:])
		if length == 0 || !fits32(n) {
			return false
		}
		numbers[i] = int32(n)
		at += length
	}
	return p.takeWord(at)
}

func (p *lineParser) ticks(to *Ticks) bool {
	p.skipBlanks()
	if len(p.rest) == 0 || p.rest[0] > '9' {
		return false
	}
	digits, length := leadingDigits(p.rest)
	isShort := length > 0 && p.takeWord(length)
	if isShort {
		to.Whole = digits
		return true
	}
	before := p.rest
	word := string(p.word())
	ok := true
	if whole, err := strconv.ParseUint(word, 10, 64); err == nil {
		to.Whole = whole
	} else if f, err := strconv.ParseFloat(word, 64); err != nil {
		ok = false
	} else {
		*to, ok = ticksOf(f)
	}
	if !ok {
		p.rest = before
	}
	return ok
}

// quoted reads a name in quotes. No writer escapes a quote inside it, so findEnd has to tell
// which one closes it.
func (p *lineParser) quoted(findEnd func([]byte) int) ([]byte, bool) {
	p.skipBlanks()
	if len(p.rest) == 0 || p.rest[0] != '"' {
		return nil, false
	}
	inside := p.rest[1:]
	end := findEnd(inside)
	if end < 0 {
		return nil, false
	}
	p.rest = inside[end+1:]
	return inside[:end], true
}

func lastQuote(text []byte) int { return bytes.LastIndexByte(text, '"') }

func (p *lineParser) activity(to *int32) bool {
	name, ok := p.quoted(closingQuote)
	if !ok {
		name = p.word()
		if len(name) == 0 || name[0] == '"' {
			return false
		}
	}
	token, known := p.activities[string(name)]
	if !known && string(name) != noActivity {
		token = FirstNamedActivity - int32(len(p.activityNames))
		p.activities[string(name)] = token
		p.activityNames = append(p.activityNames, string(name))
	}
	*to = token
	return true
}

func (p *lineParser) state(to *State) bool {
	isNumber := p.number(&to.Number)
	if isNumber {
		*to = NumberedState(to.Number)
		return true
	}
	hasActivity := p.activity(&to.Activity)
	if !hasActivity {
		return false
	}
	hasNumber := p.number(&to.Number)
	if !hasNumber || to.Activity == NoState.Activity {
		to.Number = NoNumber
	}
	return true
}

// match reads the rest of a line as the given fields.
func (p *lineParser) match(fields []field, r *Record) bool {
	for i := range fields {
		f := &fields[i]
		before := p.rest
		fits := p.field(f, r)
		if f.optional == 0 {
			if !fits {
				return false
			}
			continue
		}
		// Only the number of fields that follow shows whether a communicator is there.
		fits = fits && p.match(fields[i+1:], r)
		if fits {
			return true
		}
		p.rest = before
		if f.form == formNumber {
			*f.number(r) = f.none
		}
		return p.match(fields[i+f.optional:], r)
	}
	return p.atEnd() || p.surplus(r)
}

// surplus steps over the keyword and value that Intel's tools append to messages.
func (p *lineParser) surplus(r *Record) bool {
	label := p.word()
	r.HasSurplus = (r.Code == CodeSend || r.Code == CodeRecv) && isKeyword(label) && string(label) != "SRC" &&
		len(p.word()) > 0 && p.atEnd()
	return r.HasSurplus
}

func (p *lineParser) field(f *field, r *Record) bool {
	switch f.form {
	case formKeyword:
		return p.keyword(f.word)
	case formNumber:
		return p.number(f.number(r))
	case formCPU:
		return p.cpu(f.number(r))
	case formSize:
		return p.size(f.size(r))
	case formZero:
		return p.number(new(int32))
	case formDuration:
		return p.ticks(&r.Duration)
	case formActivity:
		return p.activity(&r.To.Activity)
	case formState:
		return p.state(f.state(r))
	case formKind:
		kind := p.oneOf(exchangeWords)
		r.Kind = ExchangeKind(kind)
		return kind >= 0
	case formDirection:
		r.Direction = int32(p.oneOf(directionWords))
		return r.Direction >= 0
	case formSource:
		var numbers [2]int32
		ok := p.joined(numbers[:])
		r.Source = Place{numbers[0], numbers[1], ok}
		return ok
	default:
		return p.rareField(f, r)
	}
}

func (p *lineParser) rareField(f *field, r *Record) (ok bool) {
	var err error
	switch f.form {
	case formName:
		r.Text, ok = p.quoted(lastQuote)
		return ok
	case formComment:
		r.Text = p.rest[min(len(p.rest), 1):]
		p.rest = nil
	case formPeriod:
		r.Period, err = strconv.ParseFloat(string(p.word()), 64)
	case formValue:
		r.Value, err = strconv.ParseUint(string(p.word()), 10, 64)
	case formNumbers:
		for n := int32(0); p.number(&n); {
			r.List = append(r.List, n)
		}
		return len(r.List) > 0 || r.Code != CodeCPUCounts
	case formTriplets:
		for triplet := make([]int32, 3); p.joined(triplet); {
			r.List = append(r.List, triplet...)
		}
	case formNames:
		for name, ok := p.quoted(closingQuote); ok; name, ok = p.quoted(closingQuote) {
			r.Names = append(r.Names, name)
		}
	}
	return err == nil
}
