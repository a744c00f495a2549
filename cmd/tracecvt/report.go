package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// reportStart matches the beginning of a report. That of an empty shard has no entries.
var reportStart = regexp.MustCompile(`^([\[{\s]*"inputs": \[|(\[\]|null)\s*$)`)

// checkReportPath refuses a --report that would overwrite anything but an earlier report.
func checkReportPath(path string, force bool, inputs []string, output string) error {
	if err := checkReportApart(path, inputs, output); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() && path != "-" {
		return fmt.Errorf("--report %s: is a folder (name a file, such as %s)", path, filepath.Join(path, "report.json"))
	}
	if _, err := fileio.Stat(path); err != nil || force {
		return nil
	}
	if isRecording(path) {
		return fmt.Errorf("%s: exists and is not an earlier report, but a trace (--report takes the name of the file to write)", path)
	}
	if holdsNoReport(path) {
		return fmt.Errorf("%s: exists and is not an earlier report (--force replaces it)", path)
	}
	return nil
}

// holdsNoReport is true of a file with any other content.
func holdsNoReport(path string) bool {
	existing, err := fileio.Stat(path)
	if err != nil {
		return false
	}
	// The size cannot tell whether it is empty, since another shard may be rewriting it.
	head := fileio.Head(existing, 64)
	return len(head) > 0 && !reportStart.Match(head)
}

func checkReportApart(path string, inputs []string, output string) error {
	if path == "" {
		return nil
	}
	one, _ := filepath.Abs(path)
	other, _ := filepath.Abs(output)
	if one == other || fileio.Shared(slices.Concat(inputs, []string{output}), []string{path}) != "" {
		return usagef("--report %s would overwrite the input or the output", path)
	}
	return nil
}

// outdateReport replaces an earlier report before the work begins, so that not even a killed run
// leaves it standing as its own.
func outdateReport(path string, unfinished any) error {
	earlier, err := fileio.Stat(path)
	if err != nil || earlier.Size == 0 || path == "-" {
		return nil
	}
	return saveReport(path, unfinished)
}

// writeReport follows outdateReport and the work. Only now is it known which files the output has.
func writeReport(path string, content any) error {
	switch {
	case path == "":
		return nil
	case path == "-":
		return printJSON(os.Stdout, content, "  ")
	case holdsNoReport(path):
		return usagef("--report %s: this run has written that file for another purpose, so the report was not written", path)
	default:
		return saveReport(path, content)
	}
}

func saveReport(path string, content any) error {
	var encoded bytes.Buffer
	if err := errors.Join(printJSON(&encoded, content, "  "), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o666)
}
