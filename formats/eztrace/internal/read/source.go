// Package read decodes EZTrace traces in two passes. The first finds out, file by file, what has to
// be defined. A reader then merges all threads by time and interprets each event by the rule that
// its module's table has for it.
package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// source is an open trace. It is one stream, because a receive is only understood with its send.
type source struct {
	defs      *model.Definitions
	findings  model.Ledger
	processes []*process
	worlds    []*world
	salvage   bool
	shallow   bool
	scratch   string // the folder for scratch files
	// isExtended says that tracecvt wrote the trace, whose extension records then give the records.
	isExtended bool
	kinds      *wire.KindNumbers // of the extension records

	regions      []model.Ref[model.Region] // by the index of a call
	userRegions  map[string]model.Ref[model.Region]
	bareRegions  map[uint32]model.Ref[model.Region]
	bareKeys     bareKeys
	allThreads   model.Ref[model.Comm]
	self         model.Ref[model.Comm]
	sumsCounters bool // PAPI samples are increases
	memory       model.Ref[model.Metric]
}

// Alignments are the values of [AlignOption].
var Alignments = []string{AlignAuto, alignInit, alignNone}

// Open runs the first pass.
func Open(ctx context.Context, in model.Input) (model.Source, error) {
	mode := cmp.Or(in.Options[AlignOption], AlignAuto)
	if !slices.Contains(Alignments, mode) {
		return nil, fmt.Errorf("--%s is %s, %s or %s, not %q", AlignOption, AlignAuto, alignInit, alignNone, mode)
	}
	s := &source{salvage: in.Salvage, shallow: in.Shallow, scratch: scratch.Folder(ctx)}
	if err := s.openFiles(in.Parts); err != nil {
		return nil, err
	}
	needs, err := s.scanAll(ctx, in)
	if err != nil {
		return nil, err
	}
	if err := s.reportDamage(); err != nil {
		return nil, err
	}
	first := s.processes[0].file
	if err := s.arrange(); err != nil {
		return nil, err
	}
	if err := s.restoreDefinitions(); err != nil {
		return nil, err
	}
	if !s.isExtended {
		s.align(mode)
		s.define(needs)
	}
	s.describeStorage(first, len(in.Parts))
	return s, nil
}

// openFiles lists the processes in an order that does not depend on that of the arguments.
func (s *source) openFiles(parts []model.Part) error {
	parts = slices.Clone(parts)
	slices.SortStableFunc(parts, func(a, b model.Part) int {
		return cmp.Or(cmp.Compare(len(a.Path), len(b.Path)), cmp.Compare(a.Path, b.Path))
	})
	failure := errors.New("no files")
	for _, part := range parts {
		file, err := litl.Open(part, part.Size)
		if err != nil {
			damage := &model.DamageError{Path: part.Path, Err: err}
			if at, ok := errors.AsType[*litl.Error](err); ok {
				damage.Place, damage.Err = fmt.Sprint("offset ", at.Offset), at.Err
			}
			failure = damage
			err = s.tolerate(failure)
			if err != nil {
				return failure
			}
			continue
		}
		for _, data := range file.Processes {
			s.processes = append(s.processes, &process{data: data, file: file, part: part, system: file.System})
		}
	}
	if len(s.processes) == 0 {
		return failure
	}
	return nil
}

func (s *source) tolerate(err error) error { return fault.Tolerate(err, s.salvage, &s.findings) }

func (s *source) reportDamage() error {
	for _, p := range s.processes {
		for _, damage := range p.data.Damage {
			if err := s.tolerate(p.damage(damage)); err != nil {
				return err
			}
		}
		for i, t := range p.data.Threads {
			if t.Unended {
				fault.Warn(&s.findings, unendedThread, 1, fmt.Sprintf("%s: thread %d", p.part.Path, i))
			}
		}
		if p.file.Layout.ClipsStrings() {
			fault.Warn(&s.findings, clippedStrings, 1, p.part.Path)
		}
	}
	return nil
}

func (s *source) describeStorage(first *litl.File, files int) {
	order := "little-endian"
	if first.Layout.BigEndian {
		order = "big-endian"
	}
	s.defs.Clock.Resolution = wire.Resolution
	s.defs.Header.Format, s.defs.Header.Version = wire.FormatName, "LiTL "+first.Version
	s.defs.Header.Storage = []model.Setting{
		{Name: "files", Value: fmt.Sprint(files)},
		{Name: "word_bits", Value: fmt.Sprint(8 * first.Layout.Word)},
		{Name: "byte_order", Value: order},
	}
}

func (s *source) Definitions() *model.Definitions { return s.defs }

func (s *source) Findings() *model.Ledger { return &s.findings }

func (*source) Close() error { return nil }

func (s *source) Streams() []model.Stream {
	streams, threads := topology.OneStream(s.defs), 0
	for _, p := range s.processes {
		if p.data != nil {
			for _, t := range p.data.Threads {
				streams[0].Size += t.Size
				threads++
			}
		}
	}
	streams[0].Overhead = threads * minThreadBuffer
	return streams
}

func (s *source) Open(_ int, options model.ReadOptions) (model.Reader, error) {
	return newReader(s, options), nil
}
