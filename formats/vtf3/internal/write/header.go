package write

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/extension"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// header writes the definitions, and remembers the number that each has in the file.
type header struct {
	*output
	topology *topology.Topology
	// offsetAt is where the time offset belongs in the output. It depends on the first event.
	offsetAt int

	// These are indexed by reference.
	cpus, comms, operations, handles []int32
	states                           []wire.State
	places                           []wire.Place

	cpuCount int // as the file declares it
	// keepsThreads says that threads have numbers within the CPU of their rank, as in the source.
	keepsThreads    bool
	losesThreads    bool
	hasSymbols      bool
	numbers         extension.Numbers
	memberLists     map[string]bool
	members         int64 // of the different lists
	sourceFiles     map[model.Ref[model.String]]int32
	operationTokens tokens
	builtin         map[model.CollectiveOp]int32 // tokens of the operations without a definition
	keptGroups      map[model.Ref[model.Group]]bool
}

// writeHeader writes the definitions in the order that Vampirtrace has them.
func writeHeader(out *output) *header {
	h := &header{
		output: out, topology: topology.New(out.defs), sourceFiles: map[model.Ref[model.String]]int32{},
		memberLists:     map[string]bool{},
		operationTokens: newTokens(), builtin: map[model.CollectiveOp]int32{}, keptGroups: map[model.Ref[model.Group]]bool{},
	}
	h.Out = h.speller.Start(h.Out)
	order := h.topology.MainsFirst()
	h.numberCPUs(order)
	h.writeProducer()
	h.writeCPUGroups(order)
	h.writePeriod()
	h.offsetAt = len(h.Out)
	h.writeCPUNames(order)
	h.writeSourceFiles()
	h.writeSymbols()
	h.writeNatives()
	h.writeComms()
	h.writeOperations()
	h.writeIoFiles()
	if h.isExtended {
		h.writeExtension()
	} else {
		h.suggestExtension()
	}
	h.dropUnused()
	return h
}

func (h *header) writeProducer() {
	about := &h.defs.Header
	if h.isExtended {
		h.put(h.define(0, wire.CodeComment, extension.Marker))
	}
	if version, err := strconv.ParseInt(about.Version, 10, 32); err == nil && h.isCopy {
		h.defineToken(0, wire.CodeVersion, int32(version), "")
	}
	if about.Creator != "" || !h.isCopy || h.isExtended {
		h.put(h.define(0, wire.CodeCreator, cmp.Or(about.Creator, "tracecvt")))
	}
	if about.Description != "" || about.Machine != "" || len(about.Properties) > 0 {
		h.ledger.Add(model.FieldLost, 0, noDescription)
	}
	// In binary, only their place before the CPU counts tells remarks from comments at time 0.
	for _, remark := range h.defs.Remarks.All() {
		h.putComment(h.define(model.DefRemark, wire.CodeComment, remark.Text))
	}
}

func (h *header) writePeriod() {
	clock := &h.defs.Clock
	if clock.Assumed && h.isCopy {
		return
	}
	r := h.define(0, wire.CodePeriod, "")
	r.Period = 1 / float64(clock.Resolution)
	for _, setting := range h.defs.Header.Storage {
		period, _ := strconv.ParseFloat(setting.Value, 64)
		if h.isCopy && setting.Name == convention.PeriodSetting && convention.RateOf(period) == clock.Resolution {
			r.Period = period
		}
	}
	if r.Period < wire.MinPeriod {
		h.refuse(fmt.Errorf("a clock period of %g seconds is below the limit of %g", r.Period, wire.MinPeriod))
	}
	if convention.RateOf(r.Period) != clock.Resolution {
		h.lose(periodRounded)
	}
	h.put(r)
}

// insertTimeOffset completes the header once it is known which tick becomes time 0.
func (h *header) insertTimeOffset(origin uint64) {
	wall := h.defs.Clock.WallAt(origin)
	switch seconds := wall.Unix(); {
	case wall.IsZero():
	case seconds < math.MinInt32 || seconds > math.MaxInt32:
		h.ledger.Add(model.FieldLost, 0, dateOutOfRange)
	default:
		rest := string(h.Out[h.offsetAt:])
		h.Out = h.Out[:h.offsetAt]
		h.defineToken(0, wire.CodeTimeOffset, int32(seconds), "")
		h.Out = append(h.Out, rest...)
		if wall.Nanosecond() != 0 {
			h.lose(dateCut)
		}
	}
}

func (h *header) writeSourceFiles() {
	numbers := newTokens()
	file := func(ref model.Ref[model.String]) int32 {
		token, known := h.sourceFiles[ref]
		if !known {
			name := h.defs.Strings.At(ref)
			token = numbers.Claim(int32(name.ID), h.isCopy && name.State != model.Implied)
			h.sourceFiles[ref] = token
			if name.State != model.Undefined {
				h.defineToken(model.DefString, wire.CodeSourceFile, token, name.Text)
			}
		}
		return token
	}
	// The only strings that the decoder declares are source files.
	for ref, name := range h.defs.Strings.All() {
		if h.isCopy && name.State != model.Implied && !provenance.Of(h.defs).IsEdited {
			file(ref)
		}
	}
	for _, region := range h.defs.Regions.All() {
		if h.hasFile(region) {
			file(region.File)
		}
	}
	h.places = make([]wire.Place, h.defs.SourceLines.Len()+1)
	for ref, line := range h.defs.SourceLines.All() {
		h.places[ref] = wire.Place{File: file(line.File), Line: int32(line.Line), IsSet: true}
	}
}

func (h *header) hasFile(region *model.Region) bool {
	return region.File != 0 && (h.isCopy || h.defs.Text(region.File) != "")
}

// writeNatives writes back what only VTF3 holds.
func (h *header) writeNatives() {
	for _, native := range h.defs.Natives.All() {
		if !h.isCopy {
			return
		}
		r := h.define(model.DefNative, wire.Code(native.Code), string(native.Data))
		switch values := native.Values; {
		case r.Code == wire.CodeTagName && len(values) == 2:
			r.Tag = int32(values[0].Bits)
			r.Comm = int32(values[1].Bits)
		case r.Code == wire.CodeReduction && len(values) == 1:
			r.Token = int32(values[0].Bits)
		case h.isSameEncoding:
			r.IsUnread = true
		default:
			h.ledger.RefuseDefinition(native, otherEncoding)
			continue
		}
		h.put(r)
	}
}

func (h *header) writeOperations() {
	h.operations = make([]int32, h.defs.Operations.Len()+1)
	for ref, operation := range h.defs.Operations.All() {
		token := h.operationTokens.Claim(int32(operation.ID), h.isCopy)
		name := h.defs.Text(operation.Name)
		h.operations[ref] = token
		if operation.State == model.Declared || name != convention.OperationName(token) {
			h.defineToken(model.DefOperation, wire.CodeOperation, token, name)
		}
		if operation.Role != model.RoleUnknown && operation.Role != naming.RoleOf(naming.CollectiveOp(name)) {
			h.ledger.Add(model.FieldLost, model.DefOperation, operationDetails)
		}
	}
	// A definition may follow among the events, but simple readers look only at the top.
	if !h.isCopy && h.defs.Operations.Len() == 0 && h.defs.Comms.Len() > 0 {
		for op := model.OpBarrier; op <= model.OpReduceScatterBlock; op++ {
			h.builtinOperation(op, h.output)
		}
	}
}

// builtinOperation returns the token of an operation, which it defines on first use.
func (h *header) builtinOperation(op model.CollectiveOp, to *output) int32 {
	token, known := h.builtin[op]
	if !known {
		token = h.operationTokens.Next()
		h.builtin[op] = token
		to.defineToken(model.DefOperation, wire.CodeOperation, token, naming.CollectiveName(op))
	}
	return token
}

// writeIoFiles writes a file for each handle, and one for each file that has none.
func (h *header) writeIoFiles() {
	numbers := newTokens()
	h.handles = make([]int32, h.defs.Handles.Len()+1)
	opened := map[model.Ref[model.File]]bool{}
	for ref, handle := range h.defs.Handles.All() {
		token := numbers.Claim(int32(handle.ID), h.isCopy)
		h.handles[ref], opened[handle.File] = token, true
		own := h.defs.Text(handle.Name)
		name := h.defs.Text(h.defs.Files.At(handle.File).Name)
		r := h.define(model.DefHandle, wire.CodeIoFile, cmp.Or(name, own))
		r.Token, r.Comm = token, h.comms[handle.Comm]
		if handle.State == model.Declared || name != convention.FileName(token) {
			h.put(r)
		}
		if own != "" && own != string(r.Text) || handle.Paradigm != 0 || handle.Parent != 0 || handle.Flags&^model.HandlePreCreated != 0 {
			h.lose(fileDetails)
		}
	}
	for ref, file := range h.defs.Files.All() {
		if !opened[ref] && file.State != model.Undefined {
			h.defineToken(model.DefFile, wire.CodeIoFile, numbers.Next(), h.defs.Text(file.Name))
		}
		if file.Scope != 0 || file.Directory {
			h.ledger.Add(model.FieldLost, model.DefFile, fileDetails)
		}
	}
}

// dropUnused reports the definitions whose kind VTF3 holds only in some of its uses.
func (h *header) dropUnused() {
	h.keptGroups[topology.World(h.defs, model.ParadigmMPI)] = true
	for ref, group := range h.defs.Groups.All() {
		if !h.keptGroups[ref] {
			h.ledger.RefuseDefinition(group, noGroups)
		}
	}
	for _, attribute := range h.defs.Attributes.All() {
		if attribute.Target != model.DefSourceLine {
			h.ledger.RefuseDefinition(attribute, noAttributes)
		}
	}
}
