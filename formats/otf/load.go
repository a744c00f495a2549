package otf

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// rawDef is a line of a definitions or marker file. Tokens may be used before they are defined,
// so all lines are read before any is resolved.
type rawDef struct {
	record
	file  fileID
	pairs *pairList // nil if it has none
	order uint32
	index uint32 // of the definition that it became
}

func (d *rawDef) name() string { return string(d.texts[0]) }

func (d *rawDef) equals(other *rawDef) bool {
	return d.numbers == other.numbers && slices.Equal(d.list, other.list) &&
		bytes.Equal(d.texts[0], other.texts[0]) && bytes.Equal(d.texts[1], other.texts[1])
}

const unknownRecords = "records of a kind that is not known"

// loadDefinitions reads the definitions and then the markers, of stream 0 and the listed streams.
func (s *source) loadDefinitions(ctx context.Context, paths map[fileID]string, listed []uint32) ([]*rawDef, error) {
	var defs []*rawDef
	for _, kind := range []fileKind{defsFile, markerFile} {
		for _, stream := range slices.Concat([]uint32{0}, listed) {
			id := fileID{stream, kind}
			if paths[id] == "" {
				continue
			}
			if err := cmp.Or(ctx.Err(), s.tolerate(s.loadFile(id, paths[id], &defs))); err != nil {
				return nil, err
			}
		}
	}
	return defs, nil
}

func (s *source) loadFile(id fileID, path string, defs *[]*rawDef) error {
	part, err := fileio.Stat(path)
	if err != nil {
		return err
	}
	lines := newLineReader(part, smallBuffer, nil)
	lines.limit = inflateLimit(part)
	defer lines.reportSkipped(&s.findings)
	var pairs pairList
	err = lines.each(func(line []byte) error {
		def := &rawDef{file: id, order: uint32(len(*defs) + 1)}
		err := def.read(bytes.Clone(line), id.kind, &s.findings)
		switch {
		case err != nil:
			pairs.reset()
		case def.code == recPair:
			err = pairs.add(&def.record)
		default:
			if len(pairs.pairs) > 0 {
				def.pairs, pairs = new(pairs), pairList{}
			}
			if def.code == recUnknown {
				s.findings.Warn(unknownRecords, 1, lines.place())
			}
			*defs = append(*defs, def)
		}
		if err != nil {
			return lines.reject(err, s.salvage)
		}
		return nil
	})
	if err == nil && len(pairs.pairs) > 0 {
		return lines.damageAhead(errLonePairs)
	}
	return err
}

// unifyTags begin the names and comments that VampirTrace leaves for vtunify to replace.
var unifyTags = []string{"__VT_COMMENT__", "__STARTTIME__", "__STOPTIME__", "__NODE__", "__MPI_COMM_WORLD__"}

func (d *rawDef) awaitsUnification() bool {
	return d.file.stream != 0 && (d.code == defComment || d.code == defProcessGroup) &&
		slices.ContainsFunc(unifyTags, func(tag string) bool { return strings.HasPrefix(d.name(), tag) })
}

// warnOfUnlisted points out events that the master file hides, as one that is cut short does.
func (s *source) warnOfUnlisted(paths map[fileID]string, listed map[uint32][]uint32) {
	for id := range maps.Keys(paths) {
		if id.kind == eventsFile && listed[id.stream] == nil {
			s.findings.Warn("event files of streams that the master file does not list are not read", 1, fmt.Sprintf("stream %x", id.stream))
		}
	}
}
