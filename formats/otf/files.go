package otf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

const masterEnding = ".otf"

// stemOf returns what the names of a trace's files begin with, and whether path has the ending
// of a master file.
func stemOf(path string) (stem string, isMaster bool) {
	plain := strings.TrimSuffix(path, zipEnding)
	if ending := filepath.Ext(plain); strings.EqualFold(ending, masterEnding) {
		return strings.TrimSuffix(plain, ending), true
	}
	return path, false
}

// fileID names one of the files of a stream.
type fileID struct {
	stream uint32
	kind   fileKind
}

func (id fileID) path(stem string) string {
	return fmt.Sprintf("%s.%x.%s", stem, id.stream, fileKinds[id.kind].ending)
}

// parseFileID reads what follows the stem in a file's name.
func parseFileID(rest string) (fileID, bool) {
	number, ending, _ := strings.Cut(strings.TrimSuffix(rest, zipEnding), ".")
	stream, err := strconv.ParseUint(number, 16, 32)
	if err == nil && strconv.FormatUint(stream, 16) == number {
		for kind := range fileKindCount {
			if fileKinds[kind].ending == ending {
				return fileID{uint32(stream), kind}, true
			}
		}
	}
	return fileID{}, false
}

// siblings returns what follows the stem and a dot in the names of its folder, in order.
func siblings(stem string) ([]string, error) {
	dir, prefix := filepath.Split(stem + ".")
	entries, err := os.ReadDir(cmp.Or(dir, "."))
	var rests []string
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), prefix); ok {
			rests = append(rests, rest)
		}
	}
	return rests, err
}

// findFiles returns the paths of the files of all streams. A plain file hides a compressed one.
func findFiles(stem string) (map[fileID]string, error) {
	rests, err := siblings(stem)
	paths := make(map[fileID]string, len(rests))
	for _, rest := range rests {
		if id, ok := parseFileID(rest); ok && paths[id] == "" {
			paths[id] = stem + "." + rest
		}
	}
	return paths, err
}

func traceFiles(path string) []string {
	stem, _ := stemOf(path)
	rests, _ := siblings(stem) // a folder that cannot be read has no files to list
	var paths []string
	for _, rest := range rests {
		_, ofStream := parseFileID(rest)
		if sibling := stem + "." + rest; ofStream || sibling == path || slices.Contains([]string{"otf", "otf.z", "thumb"}, rest) {
			paths = append(paths, sibling)
		}
	}
	return paths
}

var (
	streamLine = regexp.MustCompile(`(?m)^[ \t]*0*[1-9a-f][0-9a-f]*[ \t]*:[ \t]*[0-9a-f]+[ \t]*(,|\r?$)`)
	iofslLine  = regexp.MustCompile(`^i[0-9a-f]+:[0-9a-f]+:`)

	errFont       = errors.New("this is an OpenType font, not a trace in the Open Trace Format")
	errIofsl      = errors.New("the IOFSL layout of OTF (streams packed in NAME.all.* files) is not supported; unpack it with otfmerge")
	errNotUnified = errors.New("this VampirTrace run is not yet unified, so its streams have clashing ids and clocks; run vtunify on it first")
)

func isFont(part model.Part) bool {
	return slices.Contains([]string{"OTTO", "\x00\x01\x00\x00", "true", "ttcf"}, string(fileio.Head(part, 4)))
}

// isLoneControlFile recognises the file that VampirTrace leaves for vtunify, which writes the master file.
func isLoneControlFile(path string) bool {
	stem, ok := strings.CutSuffix(path, ".uctl")
	return ok && !exists(stem+masterEnding)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// probe looks for a line of a master file. That has no magic number and "12:30" would do, so
// the file must also have the right ending or definitions beside it.
func probe(part model.Part) bool {
	stem, isMaster := stemOf(part.Path)
	if defs := (fileID{0, defsFile}).path(stem); !isMaster && !exists(defs) && !exists(defs+zipEnding) {
		return isLoneControlFile(part.Path)
	}
	lines := newLineReader(part, 4096, nil)
	lines.allowOpenEnd = true
	return lines.fill() == nil && (streamLine.Match(lines.rest()) || iofslLine.Match(lines.rest()))
}

// master is the content of the master file: the stream of each process.
type master map[uint32]uint32

func readMaster(part model.Part, findings *model.Ledger) (master, error) {
	switch {
	case isFont(part):
		return nil, fmt.Errorf("%s: %w", part.Path, errFont)
	case isLoneControlFile(part.Path):
		return nil, fmt.Errorf("%s: %w", part.Path, errNotUnified)
	}
	m, lines := master{}, newLineReader(part, smallBuffer, nil)
	lines.allowOpenEnd, lines.limit = true, inflateLimit(part)
	err := lines.each(func(line []byte) error {
		if iofslLine.Match(line) {
			return fmt.Errorf("%s: %w", part.Path, errIofsl)
		}
		if !m.addLine(line) {
			findings.Warn("lines of the master file that are ignored in whole or in part", 1, lines.place())
		}
		return nil
	})
	if err == nil && len(m) == 0 {
		err = fmt.Errorf("%s: not an OTF master file: it lists no stream", part.Path)
	}
	return m, err
}

// addLine reports whether all of the line was used.
func (m master) addLine(line cursor) bool {
	stream, err := line.number(math.MaxUint32 - 1)
	if err != nil || stream == 0 || !line.skip(':') {
		return false
	}
	members, err := line.list(nil)
	whole := err == nil && line.atEnd()
	for _, process := range members {
		if _, taken := m[process]; taken {
			whole = false
		} else {
			m[process] = uint32(stream)
		}
	}
	return whole
}

// byStream returns the streams in ascending order, and the processes of each likewise.
func (m master) byStream() ([]uint32, map[uint32][]uint32) {
	members := map[uint32][]uint32{}
	for _, process := range slices.Sorted(maps.Keys(m)) {
		members[m[process]] = append(members[m[process]], process)
	}
	return slices.Sorted(maps.Keys(members)), members
}

func (m master) text() []byte {
	var out []byte
	streams, members := m.byStream()
	for _, stream := range streams {
		out = append(appendHex(out, uint64(stream)), ':')
		for _, process := range members[stream] {
			out = append(appendHex(out, uint64(process)), ',')
		}
		out = append(bytes.TrimSuffix(out, []byte(",")), '\n')
	}
	return out
}
