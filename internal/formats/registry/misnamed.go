package registry

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// otherNames are what people call a format, beside its name and its endings.
var otherNames = map[string]string{
	"otf1": "otf", "scorep": "otf2", "score-p": "otf2", "vampir": "otf2", "scalasca": "otf2",
	"pb": "perfetto", "proto": "perfetto", "protobuf": "perfetto", "pf": "perfetto", "ptrace": "perfetto",
	"perfetto_trace": "perfetto", "chrometrace": "chrome", "chrome-trace": "chrome", "catapult": "chrome",
	"extrae": "paraver", "pcf": "paraver", "row": "paraver", "vite": "paje", "ezt": "eztrace",
	"pq": "parquet", "parq": "parquet", "pqt": "parquet", "arrow": "parquet", "feather": "parquet",
	"tsv": "csv", "xls": "csv", "xlsx": "csv",
}

// likelyFormat returns the format that a mistaken name or ending stands for, or nil.
func likelyFormat(word string) *model.Format {
	byWord := map[string]*model.Format{}
	var words []string
	add := func(word string, format *model.Format) {
		words = append(words, word)
		byWord[word] = cmp.Or(byWord[word], format)
	}
	for _, format := range All() {
		add(format.Name, format)
		for _, ending := range format.Endings {
			add(strings.TrimPrefix(ending, "."), format)
		}
	}
	for _, other := range slices.Sorted(maps.Keys(otherNames)) {
		add(other, byWord[otherNames[other]])
	}
	word, _ = fileio.CutCompression(strings.TrimPrefix(word, "."))
	return byWord[text.Nearest(word, words)]
}

// unknownEnding says what to do about an output whose name selects no format.
func unknownEnding(path string) error {
	const list = "`tracecvt formats` lists formats and endings"
	plain, _ := fileio.CutCompression(path)
	ending := filepath.Ext(plain)
	stem := strings.TrimSuffix(plain, ending)
	word := strings.ToLower(strings.TrimPrefix(ending, "."))
	advice := "give --to; " + list
	switch format := likelyFormat(word); {
	case path == "-":
		advice = "give --to for standard output, such as --to csv"
	case fileio.NamesFolder(path):
		advice = fmt.Sprintf("it is a folder: give --to, or name a file in it, such as %s", filepath.Join(path, "traces.otf2"))
	case word == "":
		advice = "give --to, or add an ending such as .otf2 or .pftrace; " + list
	case slices.Contains([]string{"html", "htm", "png", "svg", "pdf", "jpg"}, word):
		advice = "`tracecvt overview` draws a trace as .html or .png; give --to for a trace"
	case slices.Contains([]string{"txt", "text", "log", "jsonl", "ndjson"}, word):
		advice = "`tracecvt dump` prints a trace as text or JSON Lines; give --to for a trace"
	case slices.Contains([]string{"gzip", "zstd", "bz2", "xz", "lz4", "z", "zip", "tar", "tgz"}, word):
		advice = "only a further .gz or .zst compresses, as in out.json.gz; give --to to keep the name"
	case format != nil && format.Create != nil && len(format.Endings) > 0:
		mended := stem + format.Endings[0] + path[len(plain):]
		advice = fmt.Sprintf("did you mean %s? Or give --to %s", text.Shell(mended), format.Name)
	}
	return fault.Usagef("%s: cannot tell the format from this name (%s)", path, advice)
}

// ForOutput returns the format with the name, or if that is empty the one that the path's ending selects.
func ForOutput(path, name string) (*model.Format, error) {
	plain, _ := fileio.CutCompression(path)
	if name != "" {
		return Named(name)
	}
	if format := ByEnding(plain); format != nil {
		return format, nil
	}
	return nil, unknownEnding(path)
}
