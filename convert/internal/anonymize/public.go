package anonymize

import (
	_ "embed" // for the lists
	"regexp"
	"strings"
	"sync"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// The lists of what is public. Each is of whole names, since any prefix can begin a private one.
var (
	//go:embed interfaces.txt
	interfaces string
	//go:embed phrases.txt
	phrases string
)

var (
	number         = regexp.MustCompile(`^[\d.e-]+$`)
	digits         = regexp.MustCompile(`\d+`)
	toolAndRelease = regexp.MustCompile(`^[\w-]+( \d+(\.\d+|\.x)*)?`)
	// decoration is what bindings and tools add to the name of a call: Fortran's underscores, the
	// versions of CUDA's calls, and TAU's parentheses and language.
	decoration = regexp.MustCompile(`(_+|(_v\d+|_ptsz|_ptds)+| ?\(\)( C)? *)$`)
	// origin is what a merge that is anonymised puts before a name.
	origin = regexp.MustCompile(`^(trace \d+: )+`)
)

// known has the public names in lower case, since Fortran spells them in either.
var known = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	add := func(name string) { names[strings.ToLower(name)] = true }
	for list, separator := range map[string]string{interfaces: " ", phrases: " | "} {
		for line := range strings.Lines(list) {
			if strings.HasPrefix(line, "//") {
				continue
			}
			for name := range strings.SplitSeq(strings.TrimSpace(line), separator) {
				add(name)
			}
		}
	}
	for i := range 256 {
		for _, name := range []string{model.Paradigm(i).String(), naming.CollectiveName(model.CollectiveOp(i))} {
			if !isNumber(name) {
				add(name)
			}
		}
	}
	return names
})

func isNumber(text string) bool { return number.MatchString(text) }

func isPublic(text string) bool {
	const longest = 100 // spares long texts the patterns
	if len(text) > longest {
		return false
	}
	if text == "" {
		return true
	}
	text = strings.TrimPrefix(strings.TrimPrefix(text, "!$"), "#pragma ") // before an OpenMP construct
	names, name := known(), strings.ToLower(text)
	return names[name] || names[digits.ReplaceAllString(name, "{n}")] || names[strings.ToLower(decoration.ReplaceAllString(text, ""))]
}

// divide returns the start of a text that may stay, and the rest. Of "!$omp parallel @solver.c:12"
// the construct stays, since analyses go by it.
func divide(text string) (public, private string) {
	public = origin.FindString(text)
	private = text[len(public):]
	if isPublic(private) {
		return text, ""
	}
	construct, place, hasPlace := strings.Cut(private, "@")
	if hasPlace && construct != "" && isPublic(strings.TrimSuffix(construct, " ")) {
		return public + construct + "@", place
	}
	return public, private
}
