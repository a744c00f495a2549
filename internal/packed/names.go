package packed

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// endings are those of archives, in lower case.
var endings = []string{".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst", ".zip"}

// CutEnding splits "run.tar.gz" into "run" and ".tar.gz". The ending is empty if it is no archive's.
func CutEnding(path string) (stem, ending string) {
	for _, known := range endings {
		cut := len(path) - len(known)
		if cut >= 0 && strings.EqualFold(path[cut:], known) {
			return path[:cut], path[cut:]
		}
	}
	return path, ""
}

// nameOf returns the name under which a member is shown, which is valid for an fs.FS and stays
// inside the archive on any system. It is "" for a member that is part of no trace.
func nameOf(stored string) string {
	var elements []string
	for element := range strings.SplitSeq(stored, "/") {
		switch element {
		case "", ".":
		case "..":
			elements = append(elements, "%2E%2E")
		default:
			elements = append(elements, escaped(element))
		}
	}
	if slices.ContainsFunc(elements, isLitter) {
		return ""
	}
	return strings.Join(elements, "/")
}

// isLitter holds for the attributes that macOS packs beside each file, and for unfinished outputs.
func isLitter(element string) bool {
	return element == "__MACOSX" || strings.HasPrefix(element, "._") || strings.Contains(element, fileio.StagingSuffix)
}

// escaped spells as %XX what is no text, and the backslash, which separates folders on Windows.
func escaped(element string) string {
	var b strings.Builder
	for element != "" {
		r, size := utf8.DecodeRuneInString(element)
		if r == utf8.RuneError || r == '\\' || !unicode.IsGraphic(r) {
			size = 1
			fmt.Fprintf(&b, "%%%02X", element[0])
		} else {
			b.WriteString(element[:size])
		}
		element = element[size:]
	}
	return b.String()
}
