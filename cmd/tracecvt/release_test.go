package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func TestTheCommandLineKeepsItsPromises(t *testing.T) {
	lines := []string{fmt.Sprintf("exit: failed %d, usage %d, no %d", exitFailed, exitUsage, exitNo)}
	root, _ := newRootCommand()
	for _, cmd := range root.Commands() {
		lines = append(lines, cmd.Name())
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			lines = append(lines, fmt.Sprintf("%s --%s %s %q", cmd.Name(), flag.Name, flag.Value.Type(), flag.DefValue))
			if flag.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("%s -%s is --%s", cmd.Name(), flag.Shorthand, flag.Name))
			}
		})
	}
	for _, format := range formats.All() {
		for _, ending := range format.Endings {
			lines = append(lines, "format "+format.Name+" "+ending)
		}
	}
	// These names are the keys and values of dump, info, the report and --drop.
	for k := range model.Kinds() {
		lines = append(lines, fmt.Sprintf("kind %v in %s", k, k.Class()))
		for _, field := range k.Fields() {
			lines = append(lines, fmt.Sprintf("kind %v has %s", k, field.Name))
		}
	}
	testkit.Promises(t, testkit.Repo(t, "testdata", "release", "command.txt"), lines)
}

var fixedKey = regexp.MustCompile(`^[a-z_]+$`)

// jsonKeys lists the paths of a JSON value's keys, each with the type of what it holds.
func jsonKeys(path string, value any) (keys []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if fixedKey.MatchString(key) { // any other comes from the trace
				keys = append(keys, jsonKeys(path+"."+key, member)...)
			}
		}
	case []any:
		for _, element := range value {
			keys = append(keys, jsonKeys(path+"[]", element)...)
		}
	}
	if value == nil {
		return nil
	}
	return append(keys, path+" "+strings.NewReplacer("map[string]interface {}", "object", "[]interface {}", "array", "float64", "number").Replace(fmt.Sprintf("%T", value)))
}

func TestJSONKeepsItsKeys(t *testing.T) {
	t.Parallel()
	dir, whole := t.TempDir(), testkit.Repo(t, "testdata", "otf2", "every-record", "traces.otf2")
	untidy := testkit.Repo(t, "testdata", "otf2", "eztrace2-mpi")
	var lines []string
	for _, args := range [][]string{
		{"info", "--json", whole}, {"info", "--json", untidy}, {"check", "--json", untidy}, {"stats", "--json", untidy},
		{"diff", "--json", untidy, testkit.Repo(t, "testdata", "otf2", "eztrace2-pthread")}, {"formats", "--json"},
		{"waits", "--json", untidy}, {"diff", "--profile", "--json", untidy, whole},
		{"convert", untidy, "t.vtf", "--report", "-"}, {"batch", "--json", "--to", "csv", "--out-dir", "out", untidy},
		{"merge", untidy, whole, "m.otf2", "--report", "-"}, {"split", untidy, "p.otf2", "--ranks-per", "2", "--report", "-"},
		{"check", "--replay", "--json", untidy}, {"stats", "--json", whole},
	} {
		var value any
		if err := json.Unmarshal(runCommand(t, dir, args...), &value); err != nil {
			t.Fatalf("%s: %v", args[0], err)
		}
		lines = append(lines, jsonKeys(args[0]+" ", value)...)
	}
	for line := range bytes.Lines(runCommand(t, dir, "dump", "--json", whole)) {
		var record map[string]any
		if err := json.Unmarshal(line, &record); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if slices.Contains([]any{"Trace", "Clock", "DefRegion", "Enter", "Send", "MetricSample"}, record["kind"]) {
			delete(record, "attributes")
			lines = append(lines, jsonKeys(fmt.Sprint("dump ", record["kind"]), record)...)
		}
	}
	testkit.Promises(t, testkit.Repo(t, "testdata", "release", "json.txt"), slices.Compact(slices.Sorted(slices.Values(lines))))
}
