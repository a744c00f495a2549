package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON returns s as a JSON string, with any bytes that are not UTF-8 spelled as by UTF8.
func JSON(s string) string {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(UTF8(s)) // a string always encodes
	return string(PrintableJSON(bytes.TrimSuffix(quoted.Bytes(), []byte("\n"))))
}

// PrintableJSON escapes the characters that encoding/json leaves raw and [Printable] does not, such
// as direction marks and the controls from DEL on. The result decodes to the same text.
func PrintableJSON(encoded []byte) []byte {
	var escaped []byte
	for {
		at := bytes.IndexFunc(encoded, isRawInJSON)
		switch {
		case at < 0 && escaped == nil:
			return encoded
		case at < 0:
			return append(escaped, encoded...)
		}
		r, size := utf8.DecodeRune(encoded[at:])
		escaped = append(escaped, encoded[:at]...)
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
		encoded = encoded[at+size:]
	}
}

func isRawInJSON(r rune) bool { return r >= unicode.MaxASCII && !strconv.IsGraphic(r) }
