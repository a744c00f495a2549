package wire

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// MasterEnding is that of the file that names a trace.
const MasterEnding = ".otf"

// StemOf returns what the names of a trace's files begin with, and whether path has the ending
// of a master file.
func StemOf(path string) (stem string, isMaster bool) {
	uncompressed := strings.TrimSuffix(path, zipEnding)
	if ending := filepath.Ext(uncompressed); strings.EqualFold(ending, MasterEnding) {
		return strings.TrimSuffix(uncompressed, ending), true
	}
	return path, false
}

// FileID names one of the files of a stream.
type FileID struct {
	Stream uint32
	Kind   FileKind
}

// Path returns the name of the uncompressed file.
func (id FileID) Path(stem string) string {
	return fmt.Sprintf("%s.%x.%s", stem, id.Stream, fileKinds[id.Kind].ending)
}

// parseFileID reads what follows the stem in a file's name.
func parseFileID(rest string) (FileID, bool) {
	number, ending, _ := strings.Cut(strings.TrimSuffix(rest, zipEnding), ".")
	stream, err := strconv.ParseUint(number, 16, 32)
	if err == nil && strconv.FormatUint(stream, 16) == number {
		for kind := range FileKindCount {
			if fileKinds[kind].ending == ending {
				return FileID{uint32(stream), kind}, true
			}
		}
	}
	return FileID{}, false
}

// siblings returns what follows the stem and a dot in the names of its folder, in order.
func siblings(master model.Part) ([]string, error) {
	stem, _ := StemOf(master.Path)
	prefix := filepath.Base(stem + ".")
	entries, err := fileio.Siblings(master, prefix)
	var rests []string
	for _, entry := range entries {
		rests = append(rests, entry.Name()[len(prefix):])
	}
	return rests, err
}

// FindFiles returns the paths of the files of all streams. An uncompressed file hides a compressed one.
func FindFiles(master model.Part) (map[FileID]string, error) {
	stem, _ := StemOf(master.Path)
	rests, err := siblings(master)
	paths := make(map[FileID]string, len(rests))
	for _, rest := range rests {
		if id, ok := parseFileID(rest); ok && paths[id] == "" {
			paths[id] = stem + "." + rest
		}
	}
	return paths, err
}

// TraceFiles lists the existing files of the trace whose master file is at path.
func TraceFiles(path string) []string {
	stem, _ := StemOf(path)
	rests, _ := siblings(model.Part{Path: path}) // a folder that cannot be read has no files to list
	var paths []string
	for _, rest := range rests {
		_, ofStream := parseFileID(rest)
		if sibling := stem + "." + rest; ofStream || sibling == path || slices.Contains([]string{"otf", "otf.z", "thumb"}, rest) {
			paths = append(paths, sibling)
		}
	}
	return paths
}

// MasterOf returns the master file that a stream's file would have, or "" for any other name.
func MasterOf(path string) string {
	if strings.HasPrefix(filepath.Base(path), "._") { // macOS keeps the attributes of a file under such a name
		return ""
	}
	for dot := len(path) - len(filepath.Base(path)); dot < len(path); dot++ {
		_, ofStream := parseFileID(path[dot+1:])
		if path[dot] == '.' && ofStream {
			return path[:dot] + MasterEnding
		}
	}
	return ""
}

// What is refused by name.
var (
	streamLine = regexp.MustCompile(`(?m)^[ \t]*0*[1-9a-f][0-9a-f]*[ \t]*:[ \t]*[0-9a-f]+[ \t]*(,|\r?$)`)
	iofslLine  = regexp.MustCompile(`^i[0-9a-f]+:[0-9a-f]+:`)

	errFont       = errors.New("this is an OpenType font, not a trace in the Open Trace Format")
	errNoMaster   = errors.New("this master file is missing or lists no stream, but the rest of an OTF trace is there, as a run that crashed leaves it")
	errIofsl      = errors.New("the IOFSL layout of OTF (streams packed in NAME.all.* files) is not supported; unpack it with otfmerge")
	ErrNotUnified = errors.New("this VampirTrace run is not yet unified, so its streams have clashing ids and clocks; run vtunify on it first")
)

func isFont(part model.Part) bool {
	return slices.Contains([]string{"OTTO", "\x00\x01\x00\x00", "true", "ttcf"}, string(fileio.Head(part, 4)))
}

// isLoneControlFile recognises the file that VampirTrace leaves for vtunify, which writes the master file.
func isLoneControlFile(part model.Part) bool {
	stem, ok := strings.CutSuffix(part.Path, ".uctl")
	return ok && !Exists(part, stem+MasterEnding)
}

// Exists reports whether there is such a file beside part.
func Exists(part model.Part, path string) bool {
	_, err := fileio.Beside(part, path)
	return err == nil
}

// Probe looks for a line of a master file. That has no magic number and "12:30" would do, so
// the file must also have the right ending or definitions beside it.
func Probe(part model.Part) bool {
	stem, isMaster := StemOf(part.Path)
	if defs := (FileID{0, DefsFile}).Path(stem); !isMaster && !Exists(part, defs) && !Exists(part, defs+zipEnding) {
		return isLoneControlFile(part)
	}
	lines := NewLineReader(part, 4096, nil)
	lines.allowOpenEnd = true
	return lines.Fill() == nil && (streamLine.Match(lines.Rest()) || iofslLine.Match(lines.Rest()))
}

// Master is the content of the master file: the stream of each process.
type Master map[uint32]uint32

// ReadMaster reads a master file, and refuses by name what only looks like one.
func ReadMaster(part model.Part, salvage bool, findings *model.Ledger) (Master, error) {
	switch {
	case isFont(part):
		return nil, fmt.Errorf("%s: %w", part.Path, errFont)
	case isLoneControlFile(part):
		return nil, fmt.Errorf("%s: %w", part.Path, ErrNotUnified)
	}
	m, lines := Master{}, NewLineReader(part, SmallBuffer, nil)
	lines.allowOpenEnd = true
	lines.Limit = InflateLimit(part)
	defer lines.ReportSkipped(findings)
	err := lines.Each(func(line []byte) error {
		if fileio.IsZeroed(line) {
			return lines.Reject(fileio.ErrZeroed, salvage)
		}
		if iofslLine.Match(line) {
			return fmt.Errorf("%s: %w", part.Path, errIofsl)
		}
		isUsed := m.addLine(line)
		if !isUsed {
			fault.Warn(findings, masterLineIgnored, 1, lines.Place())
		}
		return nil
	})
	if err == nil && len(m) == 0 {
		err = fmt.Errorf("%s: not an OTF master file: it lists no stream", part.Path)
		if paths, _ := FindFiles(part); len(paths) > 0 {
			err = &model.DamageError{Path: part.Path, Err: errNoMaster}
		}
	}
	return m, err
}

// EventStreams returns, in order, the streams that have a file of events.
func EventStreams(paths map[FileID]string) []uint32 {
	var streams []uint32
	for id := range paths {
		if id.Kind == EventsFile && id.Stream != 0 {
			streams = append(streams, id.Stream)
		}
	}
	slices.Sort(streams)
	return streams
}

// addLine reports whether all of the line was used.
func (m Master) addLine(line Cursor) bool {
	stream, err := line.Number(math.MaxUint32 - 1)
	if err != nil || stream == 0 || !line.At(':') {
		return false
	}
	line.Skip()
	members, err := line.list(nil)
	whole := err == nil && line.AtEnd()
	for _, process := range members {
		if _, taken := m[process]; taken {
			whole = false
		} else {
			m[process] = uint32(stream)
		}
	}
	return whole
}

// ByStream returns the streams in ascending order, and the processes of each likewise.
func (m Master) ByStream() ([]uint32, map[uint32][]uint32) {
	members := map[uint32][]uint32{}
	for _, process := range slices.Sorted(maps.Keys(m)) {
		members[m[process]] = append(members[m[process]], process)
	}
	return slices.Sorted(maps.Keys(members)), members
}

// Text returns the content of the master file.
func (m Master) Text() []byte {
	var out []byte
	streams, members := m.ByStream()
	for _, stream := range streams {
		out = append(AppendHex(out, uint64(stream)), ':')
		for _, process := range members[stream] {
			out = append(AppendHex(out, uint64(process)), ',')
		}
		out = append(bytes.TrimSuffix(out, []byte(",")), '\n')
	}
	return out
}
