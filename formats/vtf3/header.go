package vtf3

import (
	"cmp"
	"math"
	"strconv"

	"github.com/tracecvt/tracecvt/internal/naming"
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
	states                           []state
	places                           []place

	cpuCount        int
	sourceFiles     map[model.Ref[model.String]]int32
	operationTokens tokens
	builtin         map[model.CollectiveOp]int32 // tokens of the operations without a definition
	keptGroups      map[model.Ref[model.Group]]bool
}

// writeHeader writes the definitions in the order that Vampirtrace has them.
func writeHeader(out *output) *header {
	h := &header{
		output: out, topology: topology.New(out.defs), sourceFiles: map[model.Ref[model.String]]int32{},
		builtin: map[model.CollectiveOp]int32{}, keptGroups: map[model.Ref[model.Group]]bool{},
	}
	h.bytes = h.speller.start(h.bytes)
	order := h.topology.MainsFirst()
	h.writeProducer()
	h.writeCPUGroups(order)
	h.writePeriod()
	h.offsetAt = len(h.bytes)
	h.writeCPUNames(order)
	h.writeSourceFiles()
	h.writeSymbols()
	h.writeNatives()
	h.writeComms()
	h.writeOperations()
	h.writeIoFiles()
	h.dropUnused()
	return h
}

func (h *header) writeProducer() {
	about := &h.defs.Header
	if version, err := strconv.ParseInt(about.Version, 10, 32); err == nil && h.isCopy {
		h.defineToken(0, codeVersion, int32(version), "")
	}
	if about.Creator != "" || !h.isCopy {
		h.put(h.define(0, codeCreator, cmp.Or(about.Creator, "tracecvt")))
	}
	if about.Description != "" || about.Machine != "" || len(about.Properties) > 0 {
		h.ledger.Lose(0, "VTF3 has no description, machine name or properties of a trace")
	}
	// In binary, only their place before the CPU counts tells remarks from comments at time 0.
	for _, remark := range h.defs.Remarks.All() {
		h.put(h.define(model.DefRemark, codeComment, remark.Text))
	}
}

func (h *header) writePeriod() {
	clock := &h.defs.Clock
	if clock.Assumed && h.isCopy {
		return
	}
	r := h.define(0, codePeriod, "")
	r.period = 1 / float64(clock.Resolution)
	for _, setting := range h.defs.Header.Storage {
		period, _ := strconv.ParseFloat(setting.Value, 64)
		if h.isCopy && setting.Name == periodSetting && rateOf(period) == clock.Resolution {
			r.period = period
		}
	}
	if rateOf(r.period) != clock.Resolution {
		h.lose("the clock rate has more digits than a clock period holds")
	}
	h.put(r)
}

// insertTimeOffset completes the header once it is known which tick becomes time 0.
func (h *header) insertTimeOffset(origin uint64) {
	wall := h.defs.Clock.WallAt(origin)
	switch seconds := wall.Unix(); {
	case wall.IsZero():
	case seconds < math.MinInt32 || seconds > math.MaxInt32:
		h.ledger.Lose(0, "the date of the trace is outside the years that VTF3 holds")
	default:
		rest := string(h.bytes[h.offsetAt:])
		h.bytes = h.bytes[:h.offsetAt]
		h.defineToken(0, codeTimeOffset, int32(seconds), "")
		h.bytes = append(h.bytes, rest...)
		if wall.Nanosecond() != 0 {
			h.lose("the date of the trace is cut to whole seconds")
		}
	}
}

func (h *header) writeSourceFiles() {
	var numbers tokens
	file := func(ref model.Ref[model.String]) int32 {
		token, known := h.sourceFiles[ref]
		if !known {
			name := h.defs.Strings.At(ref)
			token = numbers.claim(name.ID, h.isCopy && name.State != model.Implied)
			if h.sourceFiles[ref] = token; name.State != model.Undefined {
				h.defineToken(model.DefString, codeSourceFile, token, name.Text)
			}
		}
		return token
	}
	// The only strings that the decoder declares are source files.
	for ref, name := range h.defs.Strings.All() {
		if h.isCopy && name.State != model.Implied {
			file(ref)
		}
	}
	for _, region := range h.defs.Regions.All() {
		if h.hasFile(region) {
			file(region.File)
		}
	}
	h.places = make([]place, h.defs.SourceLines.Len()+1)
	for ref, line := range h.defs.SourceLines.All() {
		h.places[ref] = place{file(line.File), int32(line.Line), true}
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
		r := h.define(model.DefNative, code(native.Code), string(native.Data))
		switch values := native.Values; {
		case r.code == codeTagName && len(values) == 2:
			r.tag, r.comm = int32(values[0].Bits), int32(values[1].Bits)
		case r.code == codeReduction && len(values) == 1:
			r.token = int32(values[0].Bits)
		case h.isSameEncoding:
			r.isUnread = true
		default:
			h.ledger.DropDefinition(native, reasonOtherEncoding)
			continue
		}
		h.put(r)
	}
}

func (h *header) writeOperations() {
	h.operations = make([]int32, h.defs.Operations.Len()+1)
	for ref, operation := range h.defs.Operations.All() {
		token, name := h.operationTokens.claim(operation.ID, h.isCopy), h.defs.Text(operation.Name)
		if h.operations[ref] = token; operation.State == model.Declared || name != operationName(token) {
			h.defineToken(model.DefOperation, codeOperation, token, name)
		}
		if operation.Role != model.RoleUnknown && operation.Role != naming.RoleOf(naming.CollectiveOp(name)) {
			h.ledger.Lose(model.DefOperation, "VTF3 has only the name of a collective operation")
		}
	}
	// A definition may follow among the events, but simple readers look only at the top.
	if !h.isCopy && h.defs.Operations.Len() == 0 && h.defs.Comms.Len() > 0 {
		for op := model.OpBarrier; op <= model.OpReduceScatterBlock; op++ {
			h.builtinOperation(op)
		}
	}
}

// builtinOperation returns the token of an operation, which it defines on first use.
func (h *header) builtinOperation(op model.CollectiveOp) int32 {
	token, known := h.builtin[op]
	if !known {
		token = h.operationTokens.claim(0, false)
		h.builtin[op] = token
		h.defineToken(model.DefOperation, codeOperation, token, naming.CollectiveName(op))
	}
	return token
}

// preCreated is the flag of a handle that no event opens.
const preCreated = 1

// writeIoFiles writes a file for each handle, and one for each file that has none.
func (h *header) writeIoFiles() {
	var numbers tokens
	h.handles = make([]int32, h.defs.Handles.Len()+1)
	opened := map[model.Ref[model.File]]bool{}
	for ref, handle := range h.defs.Handles.All() {
		token := numbers.claim(handle.ID, h.isCopy)
		h.handles[ref], opened[handle.File] = token, true
		own, name := h.defs.Text(handle.Name), h.defs.Text(h.defs.Files.At(handle.File).Name)
		r := h.define(model.DefHandle, codeIoFile, cmp.Or(name, own))
		if r.token, r.comm = token, h.comms[handle.Comm]; handle.State == model.Declared || name != fileName(token) {
			h.put(r)
		}
		if own != "" && own != string(r.text) || handle.Paradigm != 0 || handle.Parent != 0 || handle.Flags&^preCreated != 0 {
			h.lose("a VTF3 file has only a name and a communicator")
		}
	}
	for ref, file := range h.defs.Files.All() {
		if !opened[ref] && file.State != model.Undefined {
			h.defineToken(model.DefFile, codeIoFile, numbers.claim(0, false), h.defs.Text(file.Name))
		}
		if file.Scope != 0 || file.Directory {
			h.ledger.Lose(model.DefFile, "a VTF3 file has only a name and a communicator")
		}
	}
}

// dropUnused reports the definitions whose kind VTF3 holds only in some of its uses.
func (h *header) dropUnused() {
	h.keptGroups[topology.World(h.defs, model.ParadigmMPI)] = true
	for ref, group := range h.defs.Groups.All() {
		if !h.keptGroups[ref] {
			h.ledger.DropDefinition(group, "VTF3 has no groups other than activities and communicators")
		}
	}
	for _, attribute := range h.defs.Attributes.All() {
		if attribute.Target != model.DefSourceLine {
			h.ledger.DropDefinition(attribute, reasonAttributes)
		}
	}
}

const reasonAttributes = "VTF3 has no attributes other than a source line"
