package read

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/extension"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// firstPass is the first pass over a file. It collects what is declared and what events refer to.
type firstPass struct {
	*decoder
	declarations
	in       wire.Scanner
	extended extended
	isThread map[locationRef]bool // the location is no rank

	usedCPUs                               kit.Uses[int32] // only those not known to exist
	usedStates                             kit.Uses[wire.State]
	usedComms, usedOperations, usedHandles kit.Uses[int32]
	usedPlaces                             kit.Uses[wire.Place]
	usedSamples                            kit.Uses[int32]
	recentStates                           stateCache
	latestComm                             int32

	records         int64
	substance       convention.Substance
	newerLines      int64
	hasFlatExchange bool
	layoutCheck     layoutCheck
	gaps            kit.Gaps
}

func newFirstPass(part model.Part, input model.Input, findings *model.Ledger) *firstPass {
	c := &decoder{
		part: part, isBinary: wire.ProbeBinary(part), defs: new(model.Definitions), findings: findings,
		regions: map[wire.State]regionRef{}, lines: map[wire.Place]model.Ref[model.SourceLine]{},
		recordTypes: map[string]model.Ref[model.RecordType]{},
	}
	c.defs.Header.Format = convention.ASCIIName
	if c.isBinary {
		c.defs.Header.Format = convention.BinaryName
	}
	c.recogniseExtension()
	in, extensions := c.newScanner(wire.ScanOptions{Buffer: scanBuffer, Workers: input.Jobs, Skims: true})
	return &firstPass{
		decoder: c, declarations: newDeclarations(), in: in, isThread: map[locationRef]bool{},
		extended:    extended{scanner: extensions, indexes: map[numbered]uint32{}},
		layoutCheck: layoutCheck{calls: map[int32]*relate.Regions{}},
		gaps:        kit.Gaps{Path: part.Path, Salvage: input.Salvage, Findings: findings},
	}
}

func (s *firstPass) run(ctx context.Context) error {
	defer s.in.Close()
	var r wire.Record
	for n := 0; n%4096 != 0 || ctx.Err() == nil; n++ {
		err := s.in.Next(&r)
		switch {
		case err == nil:
			err = s.take(&r)
		case errors.Is(err, io.EOF):
			return nil
		default:
			err = s.gaps.Skip(err)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (s *firstPass) take(r *wire.Record) error {
	s.records++
	switch {
	case !r.Code.IsNewer() || r.IsUnread:
	case !s.isBinary:
		s.newerLines++
	default:
		why := s.layoutCheck.observe(r, s.in)
		if why != "" {
			return &wire.UntrustedError{Path: s.part.Path, Place: s.in.Place(), Why: why}
		}
	}
	if r.HasSurplus {
		s.findings.Add(model.FieldLost, 0, surplusFields)
	}
	if r.SourceToken != 0 {
		s.findings.Add(model.FieldLost, 0, sourceTokens)
	}
	if !r.IsEvent {
		return s.declare(r)
	}
	// A binary record that is not understood has no known time.
	if !r.IsUnread || !s.isBinary {
		s.timeline.observe(r)
	}
	if r.HasCPU() {
		s.takeEvent(r)
	} else if r.IsUnread {
		s.takeUnread(r)
	}
	return nil
}

func (s *firstPass) takeEvent(r *wire.Record) {
	s.substance.HasEvents = true
	if r.CPU >= s.cpuCount {
		s.usedCPUs.Add(r.CPU, s.in)
	}
	if r.Source.IsSet || r.Code == wire.CodeSource {
		s.usedPlaces.Add(wire.Place{File: r.Source.File, Line: r.Source.Line, IsSet: true}, s.in)
	}
	switch r.Code {
	case wire.CodeSend, wire.CodeRecv:
		s.useComm(r.Comm)
		if r.Peer >= s.cpuCount && s.cpuCounts == nil {
			s.usedCPUs.Add(r.Peer, s.in)
		}
	case wire.CodeCollective:
		s.useComm(r.Comm)
		s.usedOperations.Add(r.Token, s.in)
	case wire.CodeIoBegin, wire.CodeIoEnd:
		s.usedHandles.Add(r.Token, s.in)
	case wire.CodeSample:
		s.usedSamples.Add(r.Token, s.in)
	case extension.CodeSample:
		s.extended.usedMetrics.Add(r.Token, s.in)
	case wire.CodeSource:
		s.recordType(r)
	default:
		s.substance.HasCalls = true
		if r.From != wire.NoState {
			s.useState(r.From)
		}
		s.useState(r.To)
		s.hasFlatExchange = s.hasFlatExchange || r.Kind == wire.FlatTo
	}
}

func (s *firstPass) useState(st wire.State) {
	_, isHit := s.recentStates.entry(st)
	if !isHit {
		s.usedStates.Add(st, s.in)
	}
}

func (s *firstPass) useComm(token int32) {
	if token != s.latestComm || s.usedComms.Keys == nil {
		s.usedComms.Add(token, s.in)
		s.latestComm = token
	}
}

func (s *firstPass) takeUnread(r *wire.Record) {
	s.substance.AddUnread(r.TypeName(s.isBinary), s.isBinary)
	s.recordType(r)
}

// maxRecordTypes bounds the names of unknown lines. Further ones travel without a name.
const maxRecordTypes = 1024

func (s *firstPass) recordType(r *wire.Record, fields ...string) model.Ref[model.RecordType] {
	name := r.TypeName(s.isBinary)
	if s.recordTypes[name] == 0 && len(s.recordTypes) < maxRecordTypes {
		s.recordTypes[name] = s.defs.RecordTypes.Add(model.RecordType{Name: name, Fields: fields})
	}
	return s.recordTypes[name]
}

func (s *firstPass) finish() error {
	if err := s.checkSubstance(); err != nil {
		return err
	}
	s.gaps.Finish()
	s.damaged = s.gaps.Count
	fits := s.timeline.finish(s.defs, s.findings)
	if !fits {
		return fmt.Errorf("%s: the times span more than 64 bits", s.part.Path)
	}
	s.defineRegions()
	place, why := s.layoutCheck.conclude(s)
	if why != "" {
		return &wire.UntrustedError{Path: s.part.Path, Place: place, Why: why}
	}
	s.defineUsedRegions()
	s.defineLocations()
	s.defineExtension()
	if err := s.defineGroups(); err != nil {
		return fmt.Errorf("%s: %w", s.part.Path, err)
	}
	s.defineTokens()
	fault.Warn(s.findings, inferredLayout, min(s.layoutCheck.records, 1), "")
	fault.Warn(s.findings, inferredMeaning, min(s.newerLines, 1), "")
	if s.timeline.isUnsorted && !s.isUnmerged {
		fault.Warn(s.findings, notMarkedUnmerged, 1, "")
	}
	return nil
}

// checkSubstance refuses a file that would become a trace without what it is about.
func (s *firstPass) checkSubstance() error {
	s.substance.HasSymbols = len(s.symbols) > 0
	unread := s.substance.Check()
	switch {
	case s.records == 0 && s.gaps.First != nil:
		return fmt.Errorf("nothing can be salvaged: %v", s.gaps.First) //nolint:errorlint // salvaging is no way out of this one
	case s.records == 0:
		return fmt.Errorf("%s: the file has no VTF3 records", s.part.Path)
	case unread != nil:
		return fmt.Errorf("%s: %w; convert the file with vtf2otf and read the OTF trace", s.part.Path, unread)
	default:
		return nil
	}
}

func (s *firstPass) warnUndefined(what string, token int32, place string) {
	kit.WarnUndefined(s.findings, what, token, place)
}
