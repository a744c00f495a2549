// Package tracefiles answers questions about the files of an input, for the verbs that write.
package tracefiles

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/formats/member"
	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/internal/packed"
	"github.com/tracecvt/tracecvt/model"
)

// Of lists the files that reading the trace at inputs would use, so that a caller can keep
// its own outputs away from them.
func Of(inputs ...string) []string {
	files := slices.Clone(inputs)
	for _, path := range member.Lead(formats.All(), inputs) {
		if path == "-" { // it may be redirected from a file
			files = append(files, os.Stdin.Name())
		}
		if archive := packed.Around(path); archive != "" {
			files = append(files, archive)
			continue
		}
		traces, _ := formats.Find(path) // opening the input reports any failure
		if len(traces) == 0 {
			traces = formats.FindUnfinished(path)
		}
		for _, found := range traces {
			files = append(files, found.Files()...)
		}
	}
	return files
}

// CheckSalvaged refuses to call it a success that no event was read of a damaged trace with an
// anchor, while files of events lie in its folder.
func CheckSalvaged(in *formats.Trace, ledger *model.Ledger) error {
	notes := ledger.Notes()
	read, _ := kinds.CountEvents(ledger.Balances())
	isDamaged := len(notes) > 0 && notes[0].Effect == model.Missing
	if !isDamaged || read > 0 || in.Format.AnchorOf == nil {
		return nil
	}
	if slices.ContainsFunc(in.Streams(), func(s model.Stream) bool { return s.Size > 0 }) {
		return fmt.Errorf("%s: not one event could be salvaged: %s", in.Name, notes[0].Reason)
	}
	for _, other := range formats.FindUnfinished(filepath.Dir(in.Name)) {
		if other.Name != in.Name {
			return fmt.Errorf("%s: not one event could be salvaged; the files beside it belong to %s, so name that instead, or rename this anchor to that", in.Name, other.Name)
		}
	}
	return nil
}
