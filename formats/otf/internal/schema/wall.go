package schema

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// startComment is how VampirTrace states the only date of a trace: as text, and then in
// microseconds since 1970.
var startComment = regexp.MustCompile(`^ Start: (.*?) *\((\d{1,17})\)$`)

// TimesHeading is the comment that VampirTrace writes before the date.
const TimesHeading = "Trace Times:"

// ParseStart returns the zero time for any other comment.
func ParseStart(comment string) time.Time {
	match := startComment.FindStringSubmatch(comment)
	if match == nil {
		return time.Time{}
	}
	microseconds, _ := strconv.ParseInt(match[2], 10, 64) // 17 digits always fit
	if exact, err := time.Parse(time.RFC3339Nano, match[1]); err == nil && exact.UnixMicro() == microseconds {
		return exact.UTC()
	}
	return time.UnixMicro(microseconds).UTC()
}

// FormatStart is the inverse of ParseStart.
func FormatStart(wall time.Time) string {
	return fmt.Sprintf(" Start: %s (%d)", wall.UTC().Format(time.RFC3339Nano), wall.UnixMicro())
}
