package schema

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/model"
)

// OTF has no field for the scale of a counter's values, so it stands before the unit: "10^-3 W".
var scaledUnit = regexp.MustCompile(`^(2|10)\^(-?[1-9]\d{0,17})(?: (.+))?$`)

// FormatUnit returns the unit of a counter with its scale.
func FormatUnit(unit string, base uint8, exponent int64) string {
	if exponent == 0 {
		return unit
	}
	radix := 10
	if base == model.BaseBinary {
		radix = 2
	}
	return strings.TrimSpace(fmt.Sprintf("%d^%d %s", radix, exponent, unit))
}

// ParseUnit is the inverse of FormatUnit. Any text that this would not write is all unit.
func ParseUnit(text string) (unit string, base uint8, exponent int64) {
	match := scaledUnit.FindStringSubmatch(text)
	if match == nil || text != strings.TrimSpace(text) {
		return text, 0, 0
	}
	if match[1] == "10" {
		base = model.BaseDecimal
	}
	exponent, _ = strconv.ParseInt(match[2], 10, 64) // 18 digits always fit
	return match[3], base, exponent
}
