package read

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/model"
)

// digits reads the digits at the start of text. Its number holds if there are at most 19.
func digits(text string) (n uint64, rest string) {
	i := 0
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		n = n*10 + uint64(text[i]-'0')
	}
	return n, text[i:]
}

// number returns the value of a number, or the zero value for any other text. It takes the
// spellings of infinity and NaN too, which Python and PyTorch write.
func number(text string) model.Value {
	if text == "" {
		return model.Value{}
	}
	n, rest := digits(text)
	if rest == "" && len(text) < 19 {
		return model.Value{Type: model.TypeInt64, Bits: n}
	}
	if rest == "" || text[0] == '-' && !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return model.Value{Type: model.TypeInt64, Bits: uint64(n)}
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return model.Value{Type: model.TypeUint64, Bits: n}
		}
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		return float(f)
	}
	return model.Value{}
}

func float(f float64) model.Value {
	return model.Value{Type: model.TypeFloat64, Bits: math.Float64bits(f)}
}

// quotedNumber is number for a string. It takes only those that have to be quoted for a viewer.
func quotedNumber(text string) model.Value {
	if text == "NaN" || text == "+Inf" || text == "-Inf" {
		return number(text)
	}
	if _, rest := digits(text); rest == "" && len(text) >= 19 && text[0] != '0' {
		if v := number(text); v.Type == model.TypeUint64 {
			return v
		}
	}
	return model.Value{}
}

// nanoseconds converts the decimal text of microseconds. It rounds what is finer than a nanosecond.
func nanoseconds(key, text string) (int64, error) {
	// Nearly every time has no sign, no exponent and at most three decimals.
	whole, rest := digits(text)
	if width := len(text) - len(rest); width > 0 && width <= 16 && whole < math.MaxInt64/1000 {
		if rest == "" {
			return int64(whole) * 1000, nil
		}
		if fraction, after := digits(rest[1:]); rest[0] == '.' && after == "" && len(rest) <= 4 {
			return int64(whole*1000 + fraction*[]uint64{0, 0, 100, 10, 1}[len(rest)]), nil
		}
	}
	if text == "" {
		return 0, damageError(fmt.Sprintf("the event has no %q", key))
	}
	ns, ok := shifted(text, 3)
	if !ok {
		return 0, damageError(fmt.Sprintf("%q is %.40q, which is no time within 292 years", key, text))
	}
	return ns, nil
}

// shifted returns a decimal number times 10^places, rounded.
func shifted(text string, places int) (int64, bool) {
	text, isNegative := strings.CutPrefix(text, "-")
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exponent, err := strconv.ParseInt(text[i+1:], 10, 10)
		if err != nil {
			return 0, false
		}
		text, places = text[:i], places+int(exponent)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	_, afterWhole := digits(whole)
	_, afterFraction := digits(fraction)
	if whole == "" || afterWhole != "" || afterFraction != "" {
		return 0, false
	}
	digit := func(i int) uint64 {
		switch {
		case i < 0 || i >= len(whole)+len(fraction):
			return 0
		case i < len(whole):
			return uint64(whole[i] - '0')
		default:
			return uint64(fraction[i-len(whole)] - '0')
		}
	}
	var n uint64
	for i := range len(whole) + places {
		if n > math.MaxInt64/10 {
			return 0, false
		}
		n = n*10 + digit(i)
	}
	n += digit(len(whole)+places) / 5
	if isNegative {
		return -int64(n), n <= math.MaxInt64
	}
	return int64(n), n <= math.MaxInt64
}

// column is an attribute or a counter. JSON gives a type to each value, and a trace to all of a name.
type column struct {
	id   uint64
	name string
	kind model.Type // the widest of its values
}

var width = [256]uint8{model.TypeInt64: 1, model.TypeUint64: 2, model.TypeFloat64: 3}

func wider(a, b model.Type) model.Type {
	if width[b] > width[a] {
		return b
	}
	return a
}

// fit gives a number the column's type, where that does not change it.
func (c *column) fit(v model.Value) model.Value {
	const exact = 1 << 53
	switch n := int64(v.Bits); {
	case v.Type != model.TypeInt64:
	case c.kind == model.TypeFloat64 && n >= -exact && n <= exact:
		return float(float64(n))
	case c.kind == model.TypeUint64 && n >= 0:
		v.Type = model.TypeUint64
	}
	return v
}
