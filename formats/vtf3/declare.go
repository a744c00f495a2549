package vtf3

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"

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
	code                  code
	token, cpu, comm, tag int32
	state                 state
}

type symbol struct {
	state
	name   string
	source place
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

// isFirst reports whether nothing has defined the record's subject yet. The first definition holds.
func (s *survey) isFirst(r *record) bool {
	key := declarationKey{r.code, r.token, r.cpu, r.comm, r.tag, r.to}
	switch r.code {
	case codeVersion, codeTimeOffset:
		key.token = 0
	case codeIoFile:
		key.comm = 0
	case codeNewState:
		key.token = 0
	}
	digest := maphash.Bytes(s.seed, fmt.Append(bytes.Clone(r.text), r.token, r.comm, r.source, r.period, r.list, r.names))
	earlier, known := s.digests[key]
	if !known {
		s.digests[key] = digest
	} else if digest != earlier {
		s.findings.Warn(fault.Duplicate.Reason, 1, fmt.Sprintf("%v at %s", r.code, s.in.place()))
	}
	return !known
}

func (s *survey) declare(r *record) error {
	name := string(r.text)
	switch {
	case r.isUnread:
		s.declareNative(r, nil)
		return nil
	case r.code == codeComment:
		s.defs.Remarks.Add(model.Remark{Def: model.Def{State: model.Declared}, Text: name})
		return nil
	case r.code == codeNewActivity:
		r.code, r.to.activity, r.token = codeActivity, r.token, 0
	}
	if !s.isFirst(r) {
		return nil
	}
	switch r.code {
	case codeCreator:
		s.defs.Header.Creator = name
	case codeVersion:
		s.defs.Header.Version = strconv.Itoa(int(r.token))
	case codeUnmerged:
		s.isUnmerged = true
	case codePeriod:
		s.timeline.period = r.period
	case codeTimeOffset:
		s.timeline.offset, s.timeline.hasOffset = r.token, true
	case codeCPUCounts, codeThreadCounts, codeGroupNames, codeCPUName:
		return s.declareCPUs(r)
	default:
		s.declareToken(r, name)
	}
	return nil
}

func (s *survey) declareToken(r *record, name string) {
	switch r.code {
	case codeActivity:
		s.activityNames[r.to.activity], s.activityOrder = name, append(s.activityOrder, r.to.activity)
	case codeSymbol:
		s.symbols = append(s.symbols, symbol{r.to, name, r.source, false})
	case codeNewState:
		s.symbols = append(s.symbols, symbol{state{r.token, r.to.number}, name, r.source, true})
	case codeComm:
		s.commLists = append(s.commLists, memberList{r.token, r.count, "", slices.Clone(r.list)})
	case codeCPUGroup:
		s.cpuGroups = append(s.cpuGroups, memberList{r.token, r.count, name, slices.Clone(r.list)})
	case codeSourceFile:
		s.sourceFiles[r.token] = s.defs.Strings.Add(model.String{Def: declared(r.token), Text: name})
	case codeOperation:
		s.defineOperation(declared(r.token), name)
	case codeIoFile:
		s.defineHandle(declared(r.token), name)
		s.handleComms = append(s.handleComms, r.comm)
		if r.comm != noComm {
			s.useComm(r.comm)
		}
	case codeTagName:
		s.declareNative(r, []string{"tag", "comm"}, r.tag, r.comm)
	case codeReduction:
		s.declareNative(r, []string{"token"}, r.token)
	}
}

func (s *survey) declareNative(r *record, fields []string, values ...int32) {
	native := model.Native{Type: s.recordType(r, fields...), Code: uint32(r.code), Data: bytes.Clone(r.text)}
	for _, value := range values {
		native.Values = append(native.Values, model.Value{Type: model.TypeInt32, Bits: uint64(value)})
	}
	native.State = model.Declared
	s.defs.Natives.Add(native)
}
