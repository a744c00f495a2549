package vtf3

import (
	"cmp"
	"fmt"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// activityName returns "" for a token that is not defined.
func (s *survey) activityName(token int32) string {
	if text, ok := s.in.(*textScanner); ok && token <= firstNamedActivity {
		if i := int(firstNamedActivity - token); i < len(text.activityNames) {
			return text.activityNames[i]
		}
	}
	return s.activityNames[token]
}

// activity returns the group of regions that a token stands for.
func (s *survey) activity(token int32) *model.Group {
	if s.activities[token] == 0 {
		def, name := declared(token), s.activityName(token)
		if !s.isBinary && token <= firstNamedActivity {
			def.ID = uint64(firstNamedActivity-token) + 1
		} else if _, isDefined := s.activityNames[token]; !isDefined {
			def.State = model.Implied
			s.findings.Warn(fault.Undefined.Reason, 1, fmt.Sprint("activity ", token))
		}
		name = cmp.Or(name, fmt.Sprint("activity ", token))
		s.activities[token] = s.defs.Groups.Add(model.Group{Def: def, Name: s.defs.Intern(name), Type: model.GroupRegions})
	}
	return s.defs.Groups.At(s.activities[token])
}

func (s *survey) defineRegion(def model.Def, name string, group *model.Group) regionRef {
	region, category := model.Region{Def: def, Name: s.defs.Intern(name)}, ""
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
func (s *survey) defineRegions() {
	for _, sym := range s.symbols {
		ref := s.defineRegion(declared(sym.number), sym.name, s.activity(sym.activity))
		if region := s.defs.Regions.At(ref); sym.source.isSet {
			region.File, region.BeginLine = s.sourceFile(sym.source.file), uint32(sym.source.line)
		}
		s.regions[sym.state] = ref
		if byNumber := numberedState(sym.number); sym.isNew || s.regions[byNumber] == 0 {
			s.regions[byNumber] = ref
		}
	}
	delete(s.regions, noState)
}

// defineUsedRegions defines the states that only events name, which is normal in VTF3.
func (s *survey) defineUsedRegions() {
	type spelled struct {
		activity string
		number   int32
	}
	byName := map[spelled]regionRef{}
	for _, sym := range s.symbols {
		byName[spelled{s.activityName(sym.activity), sym.number}] = s.regions[sym.state]
	}
	for _, st := range s.usedStates.keys {
		_, isDefined := s.activityNames[st.activity]
		switch name := s.activityName(st.activity); {
		case st == noState, s.regions[st] != 0 && (st.activity != 0 || isDefined):
		case !isDefined && (st.activity == 0 || st.activity == -1):
			delete(s.regions, st)
		case st.activity == anyActivity:
			s.regions[st] = s.defineRegion(implied(st.number), fmt.Sprint("state ", st.number), nil)
			s.warnUndefined("state", st.number, s.usedStates.places[st])
		case name != "" && byName[spelled{name, st.number}] != 0:
			s.regions[st] = byName[spelled{name, st.number}]
		case name == undefinedActivity:
			group := s.activity(st.activity)
			s.regions[st] = s.defs.Regions.Add(model.Region{Def: undefined(st.number)})
			group.Regions = append(group.Regions, s.regions[st])
			s.warnUndefined("state", st.number, s.usedStates.places[st])
		default:
			group := s.activity(st.activity)
			s.regions[st] = s.defineRegion(implied(st.number), stateName(s.defs.Text(group.Name), st.number), group)
		}
	}
	for _, token := range s.activityOrder {
		s.activity(token)
	}
}

func (s *survey) sourceFile(token int32) model.Ref[model.String] {
	if s.sourceFiles[token] == 0 {
		s.sourceFiles[token] = s.defs.Strings.Add(model.String{Def: undefined(token), Text: fileName(token)})
		s.findings.Warn(fault.Undefined.Reason, 1, fmt.Sprint("source file ", token))
	}
	return s.sourceFiles[token]
}

func (s *survey) defineOperation(def model.Def, name string) {
	operation := model.Operation{Def: def, Name: s.defs.Intern(name)}
	if op := naming.CollectiveOp(name); op != model.OpOther {
		operation.Role = naming.RoleOf(op)
	}
	s.operations[int32(def.ID)] = s.defs.Operations.Add(operation)
}

// defineHandle defines a file, and the one handle through which every CPU uses it.
func (s *survey) defineHandle(def model.Def, name string) {
	file := s.defs.Files.Add(model.File{Name: s.defs.Intern(name)})
	s.handles[int32(def.ID)] = s.defs.Handles.Add(model.Handle{Def: def, Name: s.defs.Intern(name), File: file, Flags: preCreated})
}

// defineTokens defines what else the events refer to.
func (s *survey) defineTokens() {
	for i, token := range s.handleComms {
		if token != noComm {
			s.defs.Handles.At(model.Ref[model.Handle](i + 1)).Comm = s.comms[token]
		}
	}
	for _, token := range s.usedHandles.keys {
		// The encoder writes 0 for an operation on no handle.
		if s.handles[token] == 0 && token != 0 {
			s.defineHandle(implied(token), fileName(token))
			s.warnUndefined("I/O file", token, s.usedHandles.places[token])
		}
	}
	for _, token := range s.usedOperations.keys {
		switch region := s.regions[numberedState(token)]; {
		case s.operations[token] != 0:
		case region != 0 && s.newerLines+s.layoutTest.records > 0: // Scalasca's converter gives the call's state
			s.defineOperation(implied(token), naming.Region(s.defs, region))
		default:
			s.defineOperation(implied(token), operationName(token))
			s.warnUndefined("collective operation", token, s.usedOperations.places[token])
		}
	}
	for _, token := range s.usedSamples.keys {
		name := s.defs.Intern(fmt.Sprint("sample ", token))
		counter := s.defs.Counters.Add(model.Counter{Name: name, Mode: model.CounterAbsolute | model.CounterAtPoint, Type: model.TypeUint64})
		const asynchronous = 2
		s.metrics[token] = s.defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{counter}, Occurrence: asynchronous})
	}
	for _, at := range s.usedPlaces.keys {
		s.lines[at] = s.defs.SourceLines.Add(model.SourceLine{File: s.sourceFile(at.file), Line: uint32(at.line)})
	}
	if len(s.lines) > 0 {
		s.sourceKey = s.defs.Attributes.Add(model.Attribute{Name: s.defs.Intern("source"), Type: model.TypeRef, Target: model.DefSourceLine})
	}
	if s.hasFlatExchange {
		s.recordType(new(record).reset(codeExchange))
	}
}
