package read

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/extension"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// declarations holds the definition records that cannot be resolved before the end of the file.
type declarations struct {
	// digests tells a definition that is repeated, as in unmerged files, from one that contradicts.
	digests map[declarationKey]uint64
	seed    maphash.Seed

	isUnmerged              bool
	cpuCounts, threadCounts []int32
	groupNames              []string
	cpuNames                map[int32]string
	activityNames           map[int32]string
	activityOrder           []int32
	symbols                 []symbol
	commLists, cpuGroups    []memberList
	sourceFiles             map[int32]model.Ref[model.String]
	handleComms             []int32 // in the order of the handles

	activities map[int32]model.Ref[model.Group]
}

type declarationKey struct {
	code                  wire.Code
	token, cpu, comm, tag int32
	state                 wire.State
}

type symbol struct {
	wire.State
	name   string
	source wire.Place
	isNew  bool
}

type memberList struct {
	token, count int32
	name         string
	list         []int32
}

func newDeclarations() declarations {
	return declarations{
		digests: map[declarationKey]uint64{}, seed: maphash.MakeSeed(),
		cpuNames: map[int32]string{}, activityNames: map[int32]string{},
		sourceFiles: map[int32]model.Ref[model.String]{}, activities: map[int32]model.Ref[model.Group]{},
	}
}

func identity(token int32, how model.State) model.Def {
	return model.Def{ID: uint64(uint32(token)), State: how}
}

func declared(token int32) model.Def  { return identity(token, model.Declared) }
func implied(token int32) model.Def   { return identity(token, model.Implied) }
func undefined(token int32) model.Def { return identity(token, model.Undefined) }

// remember reports whether nothing has defined the record's subject yet. The first definition holds.
func (s *firstPass) remember(r *wire.Record) (isFirst bool) {
	key := declarationKey{r.Code, r.Token, r.CPU, r.Comm, r.Tag, r.To}
	switch r.Code {
	case wire.CodeVersion, wire.CodeTimeOffset:
		key.token = 0
	case wire.CodeIoFile:
		key.comm = 0
	case wire.CodeNewState:
		key.token = 0
	}
	digest := maphash.Bytes(s.seed, fmt.Append(bytes.Clone(r.Text), r.Token, r.Comm, r.Source, r.Period, r.List, r.Names))
	earlier, known := s.digests[key]
	if !known {
		s.digests[key] = digest
	} else if digest != earlier {
		fault.Warn(s.findings, fault.Duplicate, 1, fmt.Sprintf("%v at %s", r.Code, s.in.Place()))
	}
	return !known
}

func (s *firstPass) declare(r *wire.Record) error {
	name := string(r.Text)
	switch {
	case r.IsUnread:
		s.declareNative(r, nil)
		return nil
	case r.Code == wire.CodeComment:
		s.defs.Remarks.Add(model.Remark{Def: model.Def{State: model.Declared}, Text: name})
		return nil
	case r.Code >= extension.CodeMarker && r.Code <= extension.CodeDefinition:
		s.declareExtension(r)
		return nil
	case r.Code == wire.CodeNewActivity:
		r.Code = wire.CodeActivity
		r.To.Activity = r.Token
		r.Token = 0
	}
	isFirst := s.remember(r)
	if !isFirst {
		return nil
	}
	switch r.Code {
	case wire.CodeCreator:
		s.defs.Header.Creator = name
	case wire.CodeVersion:
		s.defs.Header.Version = strconv.Itoa(int(r.Token))
	case wire.CodeUnmerged:
		s.isUnmerged = true
	case wire.CodePeriod:
		s.timeline.period = r.Period
	case wire.CodeTimeOffset:
		s.timeline.offset, s.timeline.hasOffset = r.Token, true
	case wire.CodeCPUCounts, wire.CodeThreadCounts, wire.CodeGroupNames, wire.CodeCPUName:
		return s.declareCPUs(r)
	default:
		s.declareToken(r, name)
	}
	return nil
}

func (s *firstPass) declareToken(r *wire.Record, name string) {
	switch r.Code {
	case wire.CodeActivity:
		s.activityNames[r.To.Activity] = name
		s.activityOrder = append(s.activityOrder, r.To.Activity)
	case wire.CodeSymbol:
		s.symbols = append(s.symbols, symbol{r.To, name, r.Source, false})
	case wire.CodeNewState:
		s.symbols = append(s.symbols, symbol{wire.State{Activity: r.Token, Number: r.To.Number}, name, r.Source, true})
	case wire.CodeComm:
		s.commLists = append(s.commLists, memberList{r.Token, r.Count, "", slices.Clone(r.List)})
	case wire.CodeCPUGroup:
		s.cpuGroups = append(s.cpuGroups, memberList{r.Token, r.Count, name, slices.Clone(r.List)})
	case wire.CodeSourceFile:
		s.sourceFiles[r.Token] = s.defs.Strings.Add(model.String{Def: declared(r.Token), Text: name})
	case wire.CodeOperation:
		s.defineOperation(declared(r.Token), name)
	case wire.CodeIoFile:
		s.defineHandle(declared(r.Token), name)
		s.handleComms = append(s.handleComms, r.Comm)
		if r.Comm != wire.NoComm {
			s.useComm(r.Comm)
		}
	case wire.CodeTagName:
		s.declareNative(r, []string{"tag", "comm"}, r.Tag, r.Comm)
	case wire.CodeReduction:
		s.declareNative(r, []string{"token"}, r.Token)
	}
}

func (s *firstPass) declareNative(r *wire.Record, fields []string, values ...int32) {
	native := model.Native{Type: s.recordType(r, fields...), Code: uint32(r.Code), Data: bytes.Clone(r.Text)}
	for _, value := range values {
		native.Values = append(native.Values, model.Value{Type: model.TypeInt32, Bits: uint64(value)})
	}
	native.State = model.Declared
	s.defs.Natives.Add(native)
}
