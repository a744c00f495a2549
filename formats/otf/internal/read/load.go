package read

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
)

// rawDef is a line of a definitions or marker file. Tokens may be used before they are defined,
// so all lines are read before any is resolved.
type rawDef struct {
	wire.Record
	file  wire.FileID
	pairs *pairList // nil if it has none
	order uint32
	index uint32 // of the definition that it became
}

func (d *rawDef) name() string { return string(d.Texts[0]) }

func (d *rawDef) equals(other *rawDef) bool {
	return d.Numbers == other.Numbers && slices.Equal(d.List, other.List) &&
		bytes.Equal(d.Texts[0], other.Texts[0]) && bytes.Equal(d.Texts[1], other.Texts[1])
}

// loadDefinitions reads the definitions and then the markers, of stream 0 and the listed streams.
func (s *source) loadDefinitions(ctx context.Context, paths map[wire.FileID]string, listed []uint32) ([]*rawDef, error) {
	var defs []*rawDef
	for _, kind := range []wire.FileKind{wire.DefsFile, wire.MarkerFile} {
		for _, stream := range slices.Concat([]uint32{0}, listed) {
			id := wire.FileID{Stream: stream, Kind: kind}
			if paths[id] == "" {
				continue
			}
			damage := s.loadFile(id, paths[id], &defs)
			if err := cmp.Or(ctx.Err(), s.tolerate(damage)); err != nil {
				return nil, err
			}
		}
	}
	return defs, nil
}

func (s *source) loadFile(id wire.FileID, path string, defs *[]*rawDef) error {
	part, err := fileio.Beside(s.master, path)
	if err != nil {
		return err
	}
	lines := wire.NewLineReader(part, wire.SmallBuffer, nil)
	lines.Limit = wire.InflateLimit(part)
	defer lines.ReportSkipped(&s.findings)
	var pairs pairList
	err = lines.Each(func(line []byte) error {
		def := &rawDef{file: id, order: uint32(len(*defs) + 1)}
		err := def.Read(bytes.Clone(line), id.Kind, &s.findings)
		switch {
		case err != nil:
			pairs.reset()
		case def.Code == wire.RecPair:
			err = pairs.add(&def.Record)
		default:
			if len(pairs.pairs) > 0 {
				def.pairs = new(pairs)
				pairs = pairList{}
			}
			if def.Code == wire.RecUnknown {
				fault.Warn(&s.findings, unknownRecords, 1, lines.Place())
			}
			*defs = append(*defs, def)
		}
		if err != nil {
			return lines.Reject(err, s.salvage)
		}
		return nil
	})
	if err == nil && len(pairs.pairs) > 0 {
		return lines.DamageAhead(errLonePairs)
	}
	return err
}

// unifyTags begin the names and comments that VampirTrace leaves for vtunify to replace.
var unifyTags = []string{"__VT_COMMENT__", "__STARTTIME__", "__STOPTIME__", "__NODE__", "__MPI_COMM_WORLD__"}

func (d *rawDef) awaitsUnification() bool {
	return d.file.Stream != 0 && (d.Code == wire.DefComment || d.Code == wire.DefProcessGroup) &&
		slices.ContainsFunc(unifyTags, func(tag string) bool { return strings.HasPrefix(d.name(), tag) })
}

// warnOfUnlisted points out events that the master file hides, as one that is cut short does.
func (s *source) warnOfUnlisted(paths map[wire.FileID]string, listed map[uint32][]uint32) {
	for id := range maps.Keys(paths) {
		if id.Kind == wire.EventsFile && listed[id.Stream] == nil {
			fault.Warn(&s.findings, unlistedStream, 1, fmt.Sprintf("stream %x", id.Stream))
		}
	}
}
