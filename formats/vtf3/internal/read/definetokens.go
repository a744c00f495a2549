package read

import (
	"cmp"
	"fmt"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// activityName returns "" for a token that is not defined.
func (s *firstPass) activityName(token int32) string {
	return cmp.Or(s.in.ActivityName(token), s.activityNames[token])
}

// activity returns the group of regions that a token stands for.
func (s *firstPass) activity(token int32) *model.Group {
	if s.activities[token] == 0 {
		def := declared(token)
		name := s.activityName(token)
		if !s.isBinary && token <= wire.FirstNamedActivity {
			def.ID = uint64(wire.FirstNamedActivity-token) + 1
		} else if _, isDefined := s.activityNames[token]; !isDefined {
			def.State = model.Implied
			fault.Warn(s.findings, fault.Undefined, 1, fmt.Sprint("activity ", token))
		}
		name = cmp.Or(name, fmt.Sprint("activity ", token))
		s.activities[token] = s.defs.Groups.Add(model.Group{Def: def, Name: s.defs.Intern(name), Type: model.GroupRegions})
	}
	return s.defs.Groups.At(s.activities[token])
}

func (s *firstPass) defineRegion(def model.Def, name string, group *model.Group) regionRef {
	region := model.Region{Def: def, Name: s.defs.Intern(name)}
	category := ""
	if group != nil {
		category = s.defs.Text(group.Name)
	}
	region.Paradigm, region.Role = naming.Classify(name, category)
	ref := s.defs.Regions.Add(region)
	if group != nil {
		group.Regions = append(group.Regions, ref)
	}
	return ref
}

// defineRegions defines the states that have a symbol.
func (s *firstPass) defineRegions() {
	for _, sym := range s.symbols {
		ref := s.defineRegion(declared(sym.Number), sym.name, s.activity(sym.Activity))
		if region := s.defs.Regions.At(ref); sym.source.IsSet {
			region.File = s.sourceFile(sym.source.File)
			region.BeginLine = uint32(sym.source.Line)
		}
		s.regions[sym.State] = ref
		if byNumber := wire.NumberedState(sym.Number); sym.isNew || s.regions[byNumber] == 0 {
			s.regions[byNumber] = ref
		}
	}
	delete(s.regions, wire.NoState)
}

// defineUsedRegions defines the states that only events name, which is normal in VTF3.
func (s *firstPass) defineUsedRegions() {
	type spelled struct {
		activity string
		number   int32
	}
	byName := map[spelled]regionRef{}
	for _, sym := range s.symbols {
		byName[spelled{s.activityName(sym.Activity), sym.Number}] = s.regions[sym.State]
	}
	for _, st := range s.usedStates.Keys {
		_, isDefined := s.activityNames[st.Activity]
		switch name := s.activityName(st.Activity); {
		case st == wire.NoState, s.regions[st] != 0 && (st.Activity != 0 || isDefined):
		case !isDefined && (st.Activity == 0 || st.Activity == -1):
			delete(s.regions, st)
		case st.Activity == wire.AnyActivity:
			s.regions[st] = s.defineRegion(implied(st.Number), fmt.Sprint("state ", st.Number), nil)
			s.warnUndefined("state", st.Number, s.usedStates.Places[st])
		case name != "" && byName[spelled{name, st.Number}] != 0:
			s.regions[st] = byName[spelled{name, st.Number}]
		case name == convention.UndefinedActivity:
			group := s.activity(st.Activity)
			s.regions[st] = s.defs.Regions.Add(model.Region{Def: undefined(st.Number)})
			group.Regions = append(group.Regions, s.regions[st])
			s.warnUndefined("state", st.Number, s.usedStates.Places[st])
		default:
			group := s.activity(st.Activity)
			s.regions[st] = s.defineRegion(implied(st.Number), convention.StateName(s.defs.Text(group.Name), st.Number), group)
		}
	}
	for _, token := range s.activityOrder {
		s.activity(token)
	}
}

func (s *firstPass) sourceFile(token int32) model.Ref[model.String] {
	if s.sourceFiles[token] == 0 {
		s.sourceFiles[token] = s.defs.Strings.Add(model.String{Def: undefined(token), Text: convention.FileName(token)})
		fault.Warn(s.findings, fault.Undefined, 1, fmt.Sprint("source file ", token))
	}
	return s.sourceFiles[token]
}

func (s *firstPass) defineOperation(def model.Def, name string) {
	operation := model.Operation{Def: def, Name: s.defs.Intern(name)}
	if op := naming.CollectiveOp(name); op != model.OpOther {
		operation.Role = naming.RoleOf(op)
	}
	s.operations.put(int32(def.ID), s.defs.Operations.Add(operation))
}

// defineHandle defines a file, and the one handle through which every CPU uses it.
func (s *firstPass) defineHandle(def model.Def, name string) {
	file := s.defs.Files.Add(model.File{Name: s.defs.Intern(name)})
	s.handles.put(int32(def.ID), s.defs.Handles.Add(model.Handle{Def: def, Name: s.defs.Intern(name), File: file, Flags: model.HandlePreCreated}))
}

// defineTokens defines what else the events refer to.
func (s *firstPass) defineTokens() {
	for i, token := range s.handleComms {
		if token != wire.NoComm {
			s.defs.Handles.At(model.Ref[model.Handle](i + 1)).Comm = s.comms.find(token)
		}
	}
	for _, token := range s.usedHandles.Keys {
		// The encoder writes 0 for an operation on no handle.
		if s.handles.find(token) == 0 && token != 0 {
			s.defineHandle(implied(token), convention.FileName(token))
			s.warnUndefined("I/O file", token, s.usedHandles.Places[token])
		}
	}
	for _, token := range s.usedOperations.Keys {
		switch region := s.regions[wire.NumberedState(token)]; {
		case s.operations.find(token) != 0:
		case region != 0 && s.newerLines+s.layoutCheck.records > 0: // Scalasca's converter gives the call's state
			s.defineOperation(implied(token), naming.Region(s.defs, region))
		default:
			s.defineOperation(implied(token), convention.OperationName(token))
			s.warnUndefined("collective operation", token, s.usedOperations.Places[token])
		}
	}
	for _, token := range s.usedSamples.Keys {
		name := s.defs.Intern(fmt.Sprint("sample ", token))
		counter := s.defs.Counters.Add(model.Counter{Name: name, Mode: model.CounterAbsolute | model.CounterAtPoint, Type: model.TypeUint64})
		s.metrics.put(token, s.defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{counter}, Occurrence: model.OccursAnyTime}))
	}
	for _, at := range s.usedPlaces.Keys {
		s.lines[at] = s.defs.SourceLines.Add(model.SourceLine{File: s.sourceFile(at.File), Line: uint32(at.Line)})
	}
	if len(s.lines) > 0 {
		s.sourceKey = s.defs.Attributes.Add(model.Attribute{Name: s.defs.Intern("source"), Type: model.TypeRef, Target: model.DefSourceLine})
	}
	if s.hasFlatExchange {
		s.recordType(new(wire.Record).Reset(wire.CodeExchange))
	}
}
