package text

import (
	"fmt"
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./-][\w./,:=+@%-]*$`)

// Shell makes any text one word of a shell.
func Shell(word string) string {
	switch {
	case plainWord.MatchString(word):
		return word
	case Printable(word) == word:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// What cannot be shown would not survive being copied.
	var escaped strings.Builder
	for _, b := range []byte(word) {
		if plainWord.Match([]byte{b}) {
			escaped.WriteByte(b)
		} else {
			fmt.Fprintf(&escaped, `\%03o`, b)
		}
	}
	return "$'" + escaped.String() + "'"
}
