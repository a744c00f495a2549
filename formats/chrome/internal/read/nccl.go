package read

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/model"
)

// operation is what NCCL was asked to do.
type operation struct {
	kind           model.Kind // Collective, Send, Recv, or 0 if it is not known
	op             model.CollectiveOp
	comm           *comm // nil for all ranks
	peer           int
	sent, received uint64
}

// launch is an operation as the host records it.
type launch struct {
	operation
	time, serial uint64
}

// ncclOutline finds the one slice that stands for each operation, which PyTorch records up to three
// times. The kernel has its time, but only since 2024 its description.
type ncclOutline struct {
	hasDescribedKernels  bool
	described, annotated []launch
	kernels              []launch // with the correlation as their time
	bySerial             map[uint64]operation
}

type commKey struct {
	name, ranks string
	// Ranks are also given as a first one, a stride and a count, since a long list is cut short.
	start, stride, size uint64
}

type comm struct {
	id      uint64
	isUsed  bool
	members map[int]bool // of our own files: the ranks that have used it
}

// operationNames has the starts of PyTorch's names, without underscores. The first that fits holds.
var operationNames = []struct {
	start string
	op    model.CollectiveOp
}{
	{"allreducebarrier", model.OpBarrier}, {"barrier", model.OpBarrier}, {"allreduce", model.OpAllreduce},
	{"allgather", model.OpAllgather}, {"alltoallv", model.OpAlltoallv}, {"alltoall", model.OpAlltoall},
	{"broadcast", model.OpBcast}, {"reducescatter", model.OpReduceScatter}, {"reduce", model.OpReduce},
	{"gather", model.OpGather}, {"scatter", model.OpScatter},
}

func collectiveNamed(name string) operation {
	name = strings.ReplaceAll(name, "_", "")
	for _, known := range operationNames {
		if strings.HasPrefix(name, known.start) {
			return operation{kind: model.Collective, op: known.op}
		}
	}
	return operation{}
}

// elementSizes has the names of PyTorch's types in lower case, and those of their C++ types.
var elementSizes = map[string]uint64{
	"bool": 1, "byte": 1, "char": 1, "signed char": 1, "unsigned char": 1, "qint8": 1, "quint8": 1,
	"half": 2, "bfloat16": 2, "short": 2, "short int": 2, "uint16": 2,
	"float": 4, "int": 4, "uint32": 4, "qint32": 4, "complexhalf": 4,
	"double": 8, "long": 8, "long int": 8, "uint64": 8, "complexfloat": 8, "complex<float>": 8,
	"complexdouble": 16, "complex<double>": 16,
}

func elementSize(name string) uint64 {
	name = strings.ToLower(strings.TrimPrefix(name, "c10::"))
	if strings.HasPrefix(name, "float8") || strings.HasPrefix(name, "float4") {
		return 1
	}
	return elementSizes[name]
}

const nameArg = "Collective name"

func (p *parser) describedOperation(e *event) operation {
	name := e.arg(nameArg).text
	o := collectiveNamed(name)
	if peer, ok := e.arg("Dst Rank").count(); ok && name == "send" {
		o.kind, o.peer = model.Send, int(peer)
	}
	if peer, ok := e.arg("Src Rank").count(); ok && name == "recv" {
		o.kind, o.peer = model.Recv, int(peer)
	}
	if o.kind == 0 {
		return o
	}
	size := elementSize(e.arg("dtype").text)
	if size == 0 && o.op != model.OpBarrier {
		p.f.Warn(unknownType, strconv.Quote(e.arg("dtype").text))
	}
	o.sent, o.received = size*e.arg("In msg nelems").countOr0(), size*e.arg("Out msg nelems").countOr0()
	key := commKey{name: e.arg("Process Group Name").text, ranks: e.arg("Process Group Ranks").text}
	if start, ok := e.arg("Global rank start").count(); ok {
		key.start, key.stride, key.size = start, e.arg("Global rank stride").countOr0(), e.arg("Group size").countOr0()
	}
	o.comm = p.comm(key)
	return o
}

// annotatedOperation reads a slice such as nccl:all_reduce, which has at most the shape of its input.
func annotatedOperation(e *event, name string) operation {
	o := collectiveNamed(name)
	var shapes [][]uint64
	var types []string
	_ = json.Unmarshal([]byte(e.arg("Input Dims").text), &shapes) // without them the size is 0
	_ = json.Unmarshal([]byte(e.arg("Input type").text), &types)
	if len(shapes) > 0 && len(types) > 0 {
		o.sent = elementSize(types[0])
		for _, extent := range shapes[0] {
			o.sent *= extent
		}
	}
	if o.op == model.OpAllreduce || o.op == model.OpBcast {
		o.received = o.sent
	}
	return o
}

func (p *parser) comm(key commKey) *comm {
	c := p.comms[key]
	if c == nil && p.isFirst {
		key.name, key.ranks = strings.Clone(key.name), strings.Clone(key.ranks)
		c = &comm{id: uint64(len(p.comms))}
		p.comms[key] = c
	}
	return c
}

func isNCCLKernel(e *event) bool {
	return (e.category == "kernel" || e.category == "Kernel") && (strings.HasPrefix(e.name, "nccl") || strings.HasPrefix(e.name, "rccl"))
}

func isDescribedKernel(e *event) bool { return e.category == "kernel" && e.arg(nameArg).text != "" }

func (p *parser) outlineOperation(e *event, begin uint64) {
	n := &p.nccl
	annotation, isAnnotation := strings.CutPrefix(e.name, "nccl:")
	switch {
	case isDescribedKernel(e):
		*n = ncclOutline{hasDescribedKernels: true}
		p.use(p.describedOperation(e))
	case n.hasDescribedKernels:
	case isNCCLKernel(e):
		n.kernels = append(n.kernels, launch{time: e.arg("correlation").countOr0(), serial: p.serial})
	case e.name == "record_param_comms":
		if o := p.describedOperation(e); o.kind != 0 {
			n.described = append(n.described, launch{o, begin, p.serial})
		}
	case isAnnotation && !isDeviceCategory(e.category):
		n.annotated = append(n.annotated, launch{annotatedOperation(e, annotation), begin, p.serial})
	}
}

// use asks for what the second run needs of an operation.
func (p *parser) use(o operation) {
	if o.kind == 0 {
		return
	}
	p.hasOperations = true
	if o.kind != model.Collective {
		p.f.Rank(o.peer)
	}
	if o.comm == nil {
		p.f.Warn(guessedGroup, "")
		p.needWorld()
	} else {
		o.comm.isUsed = true
		p.f.Comms.ByID(o.comm.id)
	}
}

// needWorld defines all ranks of the run, also those whose files are not read.
func (p *parser) needWorld() {
	if p.world.Size > 1 {
		p.f.Rank(p.world.Size - 1)
	}
}

// settleCollectives gives the kth launch to the kth kernel, if there are as many of both.
func (p *parser) settleCollectives() {
	n := &p.nccl
	launches := n.described
	if len(launches) == 0 {
		launches = n.annotated
	}
	byTime := func(a, b launch) int { return cmp.Compare(a.time, b.time) }
	slices.SortStableFunc(launches, byTime)
	slices.SortStableFunc(n.kernels, byTime)
	n.bySerial = map[uint64]operation{}
	for i, l := range launches {
		if len(n.kernels) == len(launches) {
			l.serial = n.kernels[i].serial
		} else if l.kind != 0 {
			p.f.Warn(timedOnHost, "")
		}
		n.bySerial[l.serial] = l.operation
		p.use(l.operation)
	}
	n.described, n.annotated, n.kernels = nil, nil, nil
	for key, c := range p.comms {
		if c.isUsed {
			p.defineGroup(key, c)
		}
	}
}

func (p *parser) defineGroup(key commKey, c *comm) {
	var ranks []int
	for _, group := range p.world.Groups {
		if group.Name == key.name {
			ranks = group.Ranks
		}
	}
	if len(ranks) == 0 && json.Unmarshal([]byte(key.ranks), &ranks) != nil {
		ranks = nil
	}
	if len(ranks) == 0 && key.stride > 0 && key.size <= uint64(min(p.world.Size, maxTracks)) {
		for i := range key.size {
			ranks = append(ranks, int(key.start+i*key.stride))
		}
	}
	if len(ranks) == 0 {
		p.needWorld()
	} else {
		p.f.Rank(slices.Max(ranks))
	}
	p.f.Comms.Define(c.id, kit.Comm{Name: strings.TrimSpace("Process group " + key.name), Members: kit.MembersOf(ranks)})
}

// addOperation is the second run's part. It follows the slice, so that it lies inside that call.
func (p *parser) addOperation(e *event, t *track, begin, end uint64) {
	o := p.nccl.bySerial[p.serial]
	if p.nccl.hasDescribedKernels && isDescribedKernel(e) {
		o = p.describedOperation(e)
	}
	var group model.Ref[model.Comm]
	if o.comm != nil {
		group = p.f.Comms.ByID(o.comm.id)
	}
	switch o.kind {
	case model.Collective:
		*p.f.Add(o.kind, p.location(t), begin).Collective() = model.CollectiveArgs{
			Op: o.op, Comm: group, Sent: o.sent, Received: o.received, Duration: end - begin,
		}
	case model.Send:
		*p.f.Add(o.kind, p.location(t), begin).Message() = model.MessageArgs{Peer: p.f.Rank(o.peer), Comm: group, Bytes: o.sent}
	case model.Recv:
		*p.f.Add(o.kind, p.location(t), end).Message() = model.MessageArgs{Peer: p.f.Rank(o.peer), Comm: group, Bytes: o.received}
	}
}
