package main

import (
	"encoding/json"
	"errors"
	"io"
	"syscall"

	"github.com/dustin/go-humanize"
)

// printJSON writes v indented, or on one line if indent is empty.
func printJSON(w io.Writer, v any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(v)
}

// unlessClosedPipe passes on a failure to print, unless it only says that the reader has seen enough.
func unlessClosedPipe(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

// count spells a number of things, such as "1 event" or "1,200 events".
func count(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return humanize.Comma(n) + " " + thing
}
