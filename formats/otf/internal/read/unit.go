package read

import (
	"regexp"
	"strconv"

	"github.com/tracecvt/tracecvt/model"
)

// OTF has no field for the scale of a counter's values, so it stands before the unit: "10^-3 W".
var scaledUnit = regexp.MustCompile(`^(2|10)\^(-?[1-9]\d{0,17})(?: (.+))?$`)

// parseUnit is the inverse of relate.RecordedUnit. Any text that this would not write is all unit.
func parseUnit(text string) (unit string, base uint8, exponent int64) {
	match := scaledUnit.FindStringSubmatch(text)
	if match == nil {
		return text, 0, 0
	}
	if match[1] == "10" {
		base = model.BaseDecimal
	}
	exponent, _ = strconv.ParseInt(match[2], 10, 64) // 18 digits always fit
	return match[3], base, exponent
}
