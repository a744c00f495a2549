package vtf3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// survey is the first pass over a file. It collects what is declared and what events refer to.
type survey struct {
	*catalog
	declarations
	in scanner

	usedCPUs                               firstUses[int32] // only those not known to exist
	usedStates                             firstUses[state]
	usedComms, usedOperations, usedHandles firstUses[int32]
	usedPlaces                             firstUses[place]
	usedSamples                            firstUses[int32]
	recentStates                           stateCache
	latestComm                             int32

	records, calls, readEvents int64
	unreadEvent, unreadCalls   string // the type of the first event not understood, and of one that may hold calls
	newerLines                 int64
	hasFlatExchange            bool
	layoutTest                 layoutTest
	firstDamage                error
}

// listedDamage is how many damaged records a salvage reports one by one.
const listedDamage = 20

func takeSurvey(ctx context.Context, part model.Part, salvage bool) (*catalog, error) {
	s := newSurvey(part)
	var r record
	for n := 0; ; n++ {
		if n%4096 == 0 && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		err := s.in.next(&r)
		if text, ok := s.in.(*textScanner); n == 0 && ok && text.header == fastHeader {
			return nil, fmt.Errorf("%s: this is VTF3's fast ASCII encoding, whose spelling is not public; "+
				"write the trace as standard ASCII or binary, or convert it with vtf2otf", part.Path)
		}
		switch {
		case err == nil:
			err = s.take(&r)
		case errors.Is(err, io.EOF):
			return s.catalog, s.finish()
		case salvage:
			err = s.excuse(err)
		}
		if err != nil {
			return nil, err
		}
	}
}

func newSurvey(part model.Part) *survey {
	c := &catalog{
		part: part, isBinary: probeBinary(part), defs: new(model.Definitions), findings: new(model.Ledger),
		otherCPUs: map[int32]locationRef{}, regions: map[state]regionRef{}, comms: map[int32]commRef{},
		operations: map[int32]model.Ref[model.Operation]{}, handles: map[int32]model.Ref[model.Handle]{},
		metrics: map[int32]model.Ref[model.Metric]{}, lines: map[place]model.Ref[model.SourceLine]{},
		recordTypes: map[string]model.Ref[model.RecordType]{},
	}
	if c.defs.Header.Format = asciiName; c.isBinary {
		c.defs.Header.Format = binaryName
	}
	return &survey{
		catalog: c, declarations: newDeclarations(), in: newScanner(part, scanBuffer, nil),
		layoutTest: layoutTest{calls: map[int32]*callStack[state]{}},
	}
}

func (s *survey) excuse(err error) error {
	if _, isDamage := errors.AsType[*model.DamageError](err); !isDamage {
		return err
	}
	if s.damaged++; s.damaged <= listedDamage {
		s.findings.Miss(err)
	}
	s.firstDamage = cmp.Or(s.firstDamage, err)
	return nil
}

func (s *survey) take(r *record) error {
	s.records++
	if r.code.isNewer() && !r.isUnread {
		if !s.isBinary {
			s.newerLines++
		} else if why := s.layoutTest.observe(r, s.in); why != "" {
			return &untrustedError{s.part.Path, s.in.place(), why}
		}
	}
	if r.hasSurplus {
		s.findings.Lose(0, "a line has further fields, which are not understood")
	}
	if r.sourceToken != 0 {
		s.findings.Lose(0, "libvtf3's tokens for source locations cannot be resolved")
	}
	if !r.isEvent {
		return s.declare(r)
	}
	// A binary record that is not understood has no known time.
	if !r.isUnread || !s.isBinary {
		s.timeline.observe(r)
	}
	if r.hasCPU() {
		s.takeEvent(r)
	} else if s.ownerless++; r.isUnread {
		s.takeUnread(r)
	}
	return nil
}

func (s *survey) takeEvent(r *record) {
	if s.readEvents++; r.cpu >= s.cpuCount {
		s.usedCPUs.add(r.cpu, s.in)
	}
	if r.source.isSet || r.code == codeSource {
		s.usedPlaces.add(place{r.source.file, r.source.line, true}, s.in)
	}
	switch r.code {
	case codeSend, codeRecv:
		if s.useComm(r.comm); r.peer >= s.cpuCount && s.cpuCounts == nil {
			s.usedCPUs.add(r.peer, s.in)
		}
	case codeCollective:
		s.useComm(r.comm)
		s.usedOperations.add(r.token, s.in)
	case codeIoBegin, codeIoEnd:
		s.usedHandles.add(r.token, s.in)
	case codeSample:
		s.usedSamples.add(r.token, s.in)
	case codeSource:
		s.recordType(r)
	default:
		if s.calls++; r.from != noState {
			s.useState(r.from)
		}
		s.useState(r.to)
		s.hasFlatExchange = s.hasFlatExchange || r.kind == flatTo
	}
}

func (s *survey) useState(st state) {
	if _, isHit := s.recentStates.entry(st); !isHit {
		s.usedStates.add(st, s.in)
	}
}

func (s *survey) useComm(token int32) {
	if token != s.latestComm || s.usedComms.keys == nil {
		s.usedComms.add(token, s.in)
		s.latestComm = token
	}
}

func (s *survey) takeUnread(r *record) {
	name := s.typeName(r)
	if _, known := s.recordTypes[name]; !known && s.unreadCalls == "" && mayHoldCalls(name, s.isBinary) {
		s.unreadCalls = name
	}
	s.unreadEvent = cmp.Or(s.unreadEvent, name)
	s.recordType(r)
}

// maxRecordTypes bounds the names of unknown lines. Further ones travel without a name.
const maxRecordTypes = 1024

func (s *survey) recordType(r *record, fields ...string) model.Ref[model.RecordType] {
	name := s.typeName(r)
	if s.recordTypes[name] == 0 && len(s.recordTypes) < maxRecordTypes {
		s.recordTypes[name] = s.defs.RecordTypes.Add(model.RecordType{Name: name, Fields: fields})
	}
	return s.recordTypes[name]
}

func (s *survey) finish() error {
	if err := s.checkSubstance(); err != nil {
		return err
	}
	if s.damaged > listedDamage {
		s.findings.Miss(fmt.Errorf("%s: %d further damaged records", s.part.Path, s.damaged-listedDamage))
	}
	if !s.timeline.finish(s.defs, s.findings) {
		return fmt.Errorf("%s: the times span more than 64 bits", s.part.Path)
	}
	s.defineRegions()
	if place, why := s.layoutTest.conclude(s); why != "" {
		return &untrustedError{s.part.Path, place, why}
	}
	s.defineUsedRegions()
	s.defineLocations()
	if err := s.defineGroups(); err != nil {
		return fmt.Errorf("%s: %w", s.part.Path, err)
	}
	s.defineTokens()
	s.findings.Warn("libvtf3's newer binary records are read with an inferred layout, which this file fits", min(s.layoutTest.records, 1), "")
	s.findings.Warn("libvtf3's newer lines are read with an inferred meaning", min(s.newerLines, 1), "")
	if s.timeline.isUnsorted && !s.isUnmerged {
		s.findings.Warn("the events are not in time order, though the file is not marked UNMERGED", 1, "")
	}
	return nil
}

// checkSubstance refuses a file that would become a trace without what it is about.
func (s *survey) checkSubstance() error {
	unread := s.unreadCalls
	if s.readEvents == 0 {
		unread = cmp.Or(unread, s.unreadEvent)
	}
	switch {
	case s.records == 0 && s.firstDamage != nil:
		return fmt.Errorf("nothing can be salvaged: %v", s.firstDamage) //nolint:errorlint // salvaging is no way out of this one
	case s.records == 0:
		return fmt.Errorf("%s: the file has no VTF3 records", s.part.Path)
	case s.calls == 0 && unread != "" && (s.readEvents == 0 || len(s.symbols) > 0):
		return fmt.Errorf("%s: no call can be read: the events are in records such as %s, whose spelling is not known; "+
			"convert the file with vtf2otf and read the OTF trace", s.part.Path, unread)
	default:
		return nil
	}
}

func (s *survey) warnUndefined(what string, token int32, place string) {
	s.findings.Warn(fault.Undefined.Reason, 1, fmt.Sprintf("%s %d at %s", what, token, place))
}
