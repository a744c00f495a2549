package sharding

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/formats/member"
	"github.com/tracecvt/tracecvt/internal/text"
)

// divisible lists the flags that shards take: those under which a location's output depends only on
// the definitions and on its own process. Any other is refused, and so is a new one until it is listed.
var divisible = []string{
	"from", "to", "read-options", "write-options", "salvage", "strict", "force", "keep", "jobs", "progress",
	"regions", "exclude-regions", "drop", "anonymize", "resolution",
	"otf-long", "otf-compress", "otf-streams", "table calls", "table collectives", "table metrics", "table io",
	"columns location", "columns location_type", "columns process", "columns node", "columns region", "columns caller",
	"columns source", "columns source_file", "columns source_line", "columns counters", "columns mode",
}

// whyIndivisible explains the refusals that users are likely to meet.
var whyIndivisible = map[string]string{
	"time":           "a window keeps a message only if both ends lie in it, so every task would read all locations",
	"ranks":          "what is kept of a rank depends on its partners, so every task would read all that are chosen",
	"locations":      "what is kept of a location depends on its partners, so every task would read all that are chosen",
	"correct-clocks": "the shift of a process follows from the messages of all others",
	"align-clocks":   "the shift of a process follows from the events of all others",
	"repair":         "a wild time shows only against those of all other locations",
	"for-replay":     "it matches the messages and collectives of all ranks",
	"anonymize-map":  "each task meets other texts (a conversion without --shard gives the same pseudonyms)",
	"verify":         "one task would have to read the whole input and output (run `tracecvt diff` afterwards)",
	"table messages": "a row joins a send and a receive, which different tasks read",
	"columns wait":   "a wait follows from the events of other ranks",
	"columns all":    "some follow from the events of other ranks (name the columns)",
}

const mostShards = 1 << 20

func (o *Task) checkDivisible(inputs []string) error {
	if o.Shards < 1 || o.Shards > mostShards || o.Shard < 0 || o.Shard > o.Shards {
		return fault.Usagef("--shard %d/%d: expected I/N with I at most N, and N from 1 to %d", o.Shard, o.Shards, mostShards)
	}
	flags := flagsSetIn(reflect.ValueOf(o.Options))
	for _, name := range slices.Sorted(maps.Keys(o.WriteOptions)) {
		if slices.Contains(divisible, name) {
			continue
		}
		for value := range strings.SplitSeq(o.WriteOptions[name], ",") {
			flags = append(flags, name+" "+strings.TrimSpace(value))
		}
	}
	for _, flag := range flags {
		why, isKnown := whyIndivisible[flag]
		if !isKnown {
			why = "it may depend on the events of all locations, and each task reads only its own"
		}
		if !slices.Contains(divisible, flag) {
			return fault.Usagef("--shard cannot be combined with --%s: %s", flag, why)
		}
	}
	return checkInputDivisible(inputs)
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// flagsSetIn names the fields of a struct that are set, as flags: ForReplay is for-replay.
func flagsSetIn(options reflect.Value) (flags []string) {
	for field, value := range options.Fields() {
		switch {
		case value.IsZero(), value.Kind() == reflect.Slice && value.Len() == 0:
		case field.Type == reflect.TypeFor[tracecvt.Cut]():
			flags = append(flags, flagsSetIn(value)...)
		default:
			flags = append(flags, strings.ToLower(wordStart.ReplaceAllString(field.Name, "-$0")))
		}
	}
	return flags
}

// checkInputDivisible leaves an input that is missing or unknown to [formats.Open].
func checkInputDivisible(inputs []string) error {
	for _, path := range inputs {
		info, err := os.Stat(path)
		if path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return fault.Usagef("%s: --shard needs files that every task can read, not a pipe", path)
		}
	}
	if len(inputs) != 1 {
		return nil
	}
	traces, _ := formats.Find(member.Lead(formats.All(), inputs)[0])
	if len(traces) == 1 && traces[0].Format.AnchorOf == nil && traces[0].Format.SetOf == nil {
		return fault.Usagef("%s: --shard cannot divide %s trace: all its locations are in one file, which every task would have to read", traces[0].Name, text.A(traces[0].Format.Name))
	}
	return nil
}

// identify returns what two tasks have in common only if their shards fit together: the program, the
// input in its present state, and every option that is not known to be harmless.
func (o *Task) identify(inputs []string, state string) (string, error) {
	program, err := programSum()
	if err != nil {
		return "", fmt.Errorf("--shard cannot tell which version this is: %w", err)
	}
	options := o.Options
	options.Force, options.Keep, options.Jobs, options.Progress = false, nil, 0, nil
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %d %s %#v", program, o.Shards, state, options)
	for _, path := range inputs {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, " %q", absolute)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12]), nil
}

// programSum also tells apart builds that have no version, or the same one.
var programSum = sync.OnceValues(func() (uint32, error) {
	// Linux has the file that is running, also when another has been installed since.
	program, err := os.Open("/proc/self/exe")
	if err != nil {
		path, _ := os.Executable() // an empty path fails below
		program, err = os.Open(path)
	}
	if err != nil {
		return 0, err
	}
	defer program.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, program)
	return sum.Sum32(), err
})
