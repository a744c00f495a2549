// Package naming translates between the model's paradigms, roles and operations and the names
// that stand for them in formats which have only names.
package naming

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tracecvt/tracecvt/model"
)

// Region returns the name of a region, or a made-up one if it has none.
func Region(defs *model.Definitions, ref model.Ref[model.Region]) string {
	switch region := defs.Regions.At(ref); {
	case ref == 0:
		return "undefined region"
	case region.Name == 0 || defs.Strings.At(region.Name).State == model.Undefined:
		return fmt.Sprint("region ", region.ID)
	default:
		return defs.Text(region.Name)
	}
}

// Handle returns the name of a handle's file, or else its own. It may be empty.
func Handle(defs *model.Definitions, handle *model.Handle) string {
	return cmp.Or(defs.Text(defs.Files.At(handle.File).Name), defs.Text(handle.Name))
}

// Files returns the name of each file, indexed by reference. EZTrace 2 names only the handles.
func Files(defs *model.Definitions) []string {
	names := make([]string, defs.Files.Len()+1)
	for ref, file := range defs.Files.All() {
		names[ref] = defs.Text(file.Name)
	}
	for _, handle := range defs.Handles.All() {
		names[handle.File] = cmp.Or(names[handle.File], defs.Text(handle.Name))
	}
	return names
}

// Categories returns the category of each region, indexed by reference: the name of the first
// group that lists it, or else one for its paradigm.
func Categories(defs *model.Definitions) []string {
	categories := make([]string, defs.Regions.Len()+1)
	for _, group := range defs.Groups.All() {
		for _, region := range group.Regions {
			categories[region] = cmp.Or(categories[region], defs.Text(group.Name))
		}
	}
	for i := range categories {
		region := defs.Regions.At(model.Ref[model.Region](i))
		switch paradigm := region.Paradigm; {
		case categories[i] != "":
		case IsMPI(defs.Text(region.Name)) && paradigm <= model.ParadigmCompiler: // EZTrace 2 gives its MPI calls no paradigm
			categories[i] = model.ParadigmMPI.String()
		case paradigm <= model.ParadigmCompiler:
			categories[i] = "Application"
		default:
			categories[i] = paradigm.String()
		}
	}
	return categories
}

// categoryParadigms maps upper-case categories, cut at the first dash or underscore.
var categoryParadigms = func() map[string]model.Paradigm {
	paradigms := map[string]model.Paradigm{
		"APPLICATION": model.ParadigmCompiler, "OMP": model.ParadigmOpenMP, "VT": model.ParadigmMeasurement,
	}
	for p := range 256 {
		if name := model.Paradigm(p).String(); name[0] >= 'A' {
			paradigms[strings.ToUpper(name)] = model.Paradigm(p)
		}
	}
	return paradigms
}()

// Classify infers a region's paradigm and role from its name and its category.
func Classify(name, category string) (model.Paradigm, model.Role) {
	if call, ok := MPICall(name); ok {
		return model.ParadigmMPI, mpiRole(call)
	}
	category = strings.ToUpper(category)
	if strings.HasSuffix(category, "I/O") {
		return model.ParadigmUnknown, model.RoleFileIo
	}
	if end := strings.IndexAny(category, "-_ "); end >= 0 {
		category = category[:end]
	}
	return categoryParadigms[category], model.RoleFunction
}

// IsMPI reports whether a name is that of an MPI call.
func IsMPI(name string) bool { return strings.HasPrefix(name, "MPI_") }

// IsNonBlockingCollective reports whether a name is that of a call such as MPI_Ibcast.
func IsNonBlockingCollective(name string) bool {
	return strings.HasPrefix(name, "MPI_I") && (CollectiveOp(name) != model.OpOther || strings.HasPrefix(name, "MPI_Ineighbor"))
}

// MPICall returns "send" for MPI_Send, also when TAU has appended "()" or a signature.
func MPICall(name string) (string, bool) {
	if end := strings.IndexAny(name, "( "); end >= 0 {
		name = name[:end]
	}
	call, ok := strings.CutPrefix(name, "MPI_")
	return strings.ToLower(call), ok
}

func mpiRole(call string) model.Role {
	if op := collectiveOp(call); op != model.OpOther {
		return RoleOf(op)
	}
	switch {
	case strings.HasPrefix(call, "file_"):
		return model.RoleFileIo
	case strings.Contains(call, "send"), strings.Contains(call, "recv"), strings.Contains(call, "probe"):
		return model.RolePointToPoint
	case call == "put", call == "get", call == "accumulate", strings.HasPrefix(call, "win_"):
		return model.RoleRma
	default:
		return model.RoleFunction
	}
}

var collectiveOps = func() map[string]model.CollectiveOp {
	ops := map[string]model.CollectiveOp{}
	for op := model.OpBarrier; op <= model.OpDestroyHandleAndDeallocate; op++ {
		ops[op.String()], ops["i"+op.String()] = op, op
	}
	return ops
}()

func collectiveOp(call string) model.CollectiveOp {
	if op, ok := collectiveOps[call]; ok {
		return op
	}
	return model.OpOther
}

// CollectiveOp returns the operation that a name such as "MPI_Ibcast" or "barrier" stands for.
func CollectiveOp(name string) model.CollectiveOp {
	call, _ := MPICall(name)
	return collectiveOp(call)
}

// CollectiveName is the inverse of CollectiveOp.
func CollectiveName(op model.CollectiveOp) string {
	name := op.String()
	if op > model.OpReduceScatterBlock {
		return name
	}
	return "MPI_" + strings.ToUpper(name[:1]) + name[1:]
}

// Collective returns the name of an event's operation: the source's own, if it has one.
func Collective(defs *model.Definitions, args *model.CollectiveArgs) string {
	if args.Name != 0 {
		return defs.Text(defs.Operations.At(args.Name).Name)
	}
	return CollectiveName(args.Op)
}

// Operation is all that the name of a collective in a profile or a table depends on.
type Operation struct {
	op        model.CollectiveOp
	name      model.Ref[model.Operation]
	call      model.Ref[model.Region]
	isRequest bool
}

// OperationOf takes a Collective, and the call in which it begins.
func OperationOf(e *model.Event, call model.Ref[model.Region]) Operation {
	return Operation{e.Collective().Op, e.Collective().Name, call, e.ReadAs() == model.CollectiveRequest}
}

// Spell is [Collective], but tells apart what a record does not: MPI_Ibcast from MPI_Bcast, and
// MPI_Init from the other calls that create a handle.
func (o Operation) Spell(defs *model.Definitions) string {
	name := Collective(defs, &model.CollectiveArgs{Op: o.op, Name: o.name})
	call := defs.Text(defs.Regions.At(o.call).Name)
	if end := strings.IndexAny(call, "( "); end >= 0 {
		call = call[:end]
	}
	isOfHandle := o.op >= model.OpCreateHandle && o.op != model.OpOther
	switch {
	case isOfHandle && IsMPI(call), IsNonBlockingCollective(call) && CollectiveOp(call) == o.op:
		return call
	case o.isRequest && IsMPI(name) && name == CollectiveName(o.op):
		return "MPI_I" + o.op.String()
	default:
		return name
	}
}

// RoleOf returns the pattern of communication of a collective operation.
func RoleOf(op model.CollectiveOp) model.Role {
	switch op {
	case model.OpBarrier:
		return model.RoleBarrier
	case model.OpBcast, model.OpScatter, model.OpScatterv:
		return model.RoleOneToAll
	case model.OpGather, model.OpGatherv, model.OpReduce:
		return model.RoleAllToOne
	case model.OpAllgather, model.OpAllgatherv, model.OpAlltoall, model.OpAlltoallv, model.OpAlltoallw,
		model.OpAllreduce, model.OpReduceScatter, model.OpReduceScatterBlock:
		return model.RoleAllToAll
	default:
		return model.RoleOtherCollective
	}
}

// Paradigms returns the name of each region's paradigm, indexed by reference. Where that is
// unknown, the region's function group stands in.
func Paradigms(defs *model.Definitions) []string {
	names := Categories(defs)
	for ref, region := range defs.Regions.All() {
		if region.Paradigm != model.ParadigmUnknown {
			names[ref] = region.Paradigm.String()
		}
	}
	return names
}

// HasRoot reports whether one member of an operation sends to all others, or receives from them.
func HasRoot(op model.CollectiveOp) bool {
	role := RoleOf(op)
	return role == model.RoleOneToAll || role == model.RoleAllToOne
}
