package main

import (
	"encoding/json"
	"errors"
	"io"
	"syscall"

	"github.com/tracecvt/tracecvt/internal/text"
)

// printJSON writes v indented, or on one line if indent is empty.
func printJSON(w io.Writer, v any, indent string) error {
	return newJSONEncoder(w, "", indent).Encode(v)
}

func newJSONEncoder(w io.Writer, prefix, indent string) *json.Encoder {
	encoder := json.NewEncoder(printableJSON{w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	return encoder
}

// printableJSON takes whole values, as a json.Encoder writes them.
type printableJSON struct{ io.Writer }

func (w printableJSON) Write(value []byte) (int, error) {
	if _, err := w.Writer.Write(text.PrintableJSON(value)); err != nil {
		return 0, err
	}
	return len(value), nil
}

// unlessClosedPipe passes on a failure to print, unless it only says that the reader has seen enough.
func unlessClosedPipe(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}
