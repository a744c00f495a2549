package diff

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// comparison is what the goroutines that compare two traces share.
type comparison struct {
	*scope
	a, b          *side
	pairs         []pair
	partners      []topology.Loc // by location of A: that of B
	messageGroups [][]pair       // by pair; see groupMessages
	clocks        clocks
	next          atomic.Int64 // the first pair that no goroutine has taken
}

func newComparison(s *scope, a, b *reduced) *comparison {
	pairs := pairLocations(a, b)
	inA, inB := numberProcesses(pairs, a, b)
	c := &comparison{scope: s, a: newSide(a, inA), b: newSide(b, inB), pairs: pairs, clocks: alignClocks(pairs, a, b)}
	c.messageGroups = c.groupMessages()
	c.partners = make([]topology.Loc, len(inA))
	for _, p := range pairs {
		if p.a != 0 {
			c.partners[p.a] = p.b
		}
	}
	return c
}

// record is an event with the batch that holds its payload.
type record struct {
	*model.Event
	batch *model.Batch
}

// meaningful lists the fields of each kind without those that are ids, or restate another field.
var meaningful = func() (fields [256][]model.Field) {
	for k := range model.Kinds() {
		fields[k] = slices.DeleteFunc(slices.Clone(k.Fields()), func(f model.Field) bool {
			return f.Use == model.UseRank || f.Name == "request" || f.Name == "match" || f.Name == "link"
		})
	}
	return fields
}()

// change is one thing that differs between two records.
type change struct {
	field string
	// For a reference: what it refers to, and its name in each trace.
	target   model.Kind
	from, to string
}

// changes appends what differs between two records apart from their times.
func (c *comparison) changes(list []change, a, b record) []change {
	if a.Kind != b.Kind {
		return append(list, change{field: "kind"})
	}
	// It means the same on any thread of its rank, but an encoder has to say that it moved a message.
	if c.verifies && c.partners[a.Location] != b.Location {
		list = append(list, change{field: "location"})
	}
	for i := range meaningful[a.Kind] {
		field := &meaningful[a.Kind][i]
		if x, y := field.Get(a.Event), field.Get(b.Event); !c.sameField(field, a, b, x, y) {
			list = append(list, change{field.Name, field.Target, c.a.name(x), c.b.name(y)})
		}
	}
	if !a.HasPayload() && !b.HasPayload() {
		return list
	}
	sameValue := func(x, y model.Value) bool { return c.sameValue(a, b, x, y) }
	if !slices.EqualFunc(a.batch.Values(a.Event), b.batch.Values(b.Event), sameValue) {
		list = append(list, change{field: "value"})
	}
	if !bytes.Equal(a.batch.Data(a.Event), b.batch.Data(b.Event)) {
		list = append(list, change{field: "text"})
	}
	if !c.sameAttributes(a, b) {
		list = append(list, change{field: attributes})
	}
	return list
}

func (c *comparison) sameField(field *model.Field, a, b record, x, y model.Value) bool {
	switch {
	case field.Target == model.DefRegion:
		// A Leave without a region leaves the innermost call, which other formats spell out.
		return c.a.name(x) == c.b.name(y) || c.Portable && a.Kind == model.Leave && (x.Bits == 0 || y.Bits == 0)
	case field.Name == "op" && a.Kind == model.CollectiveEnd && x != y:
		// A format that has only names keeps an operation that is new to us under its number.
		return naming.Collective(c.a.defs, a.Collective()) == naming.Collective(c.b.defs, b.Collective())
	case field.Target == model.DefOperation:
		// Only some formats name their operations, and Op has been compared.
		return x.Bits == 0 || y.Bits == 0 || c.a.name(x) == c.b.name(y)
	case field.Name == "root" && c.Portable && !naming.HasRoot(a.Collective().Op):
		return true
	case c.Portable && a.Kind == model.IoOperationBegin && (field.Name == "flags" || field.Name == "bytes"):
		return true // most formats have only the bytes that were moved, which the completion gives
	case c.Portable && field.Target == model.DefHandle && (c.a.name(x) == "" || c.b.name(y) == ""):
		return true
	case field.Use == model.UseDuration:
		return c.clocks.same(moment{relate.End(a.Event), relate.End(b.Event)})
	case field.Use == model.UseTime:
		return c.clocks.same(moment{x.Bits, y.Bits})
	default:
		return c.sameValue(a, b, x, y)
	}
}

func (c *comparison) sameValue(a, b record, x, y model.Value) bool {
	switch {
	case x.Type == model.TypeBytes && y.Type == model.TypeBytes:
		return bytes.Equal(a.batch.Bytes(x), b.batch.Bytes(y))
	case x.Type != model.TypeRef && y.Type != model.TypeRef:
		return sameNumber(x, y)
	case x.Target != y.Target:
		return false
	case x.Target == model.DefLocation:
		// Some formats know a peer only by its rank.
		return c.a.processes[x.Bits] == c.b.processes[y.Bits]
	case x.Target == model.DefComm:
		return c.sameComm(x, y)
	default:
		return c.a.name(x) == c.b.name(y)
	}
}

func (c *comparison) sameComm(x, y model.Value) bool {
	inA, inB := c.a.members[x.Bits], c.b.members[y.Bits]
	if c.Portable {
		// Some formats have no names for communicators, and some need one where the source has none.
		return inA == inB || inA == 0 || inB == 0
	}
	// A decoder may give this name to whichever communicator has all ranks.
	const world = "MPI_COMM_WORLD"
	from, to := c.a.name(x), c.b.name(y)
	isNumbered := strings.HasPrefix(to, from+" #") // which is how Chrome JSON tells equal names apart
	return inA == inB && (from == to || isNumbered || from == world || to == world)
}

// sameNumber compares exactly, whatever the types.
func sameNumber(x, y model.Value) bool {
	if y.Type.IsFloat() {
		x, y = y, x
	}
	switch f := x.Float(); {
	case !x.Type.IsFloat():
		return x.Bits == y.Bits && (x.Type.IsSigned() == y.Type.IsSigned() || int64(x.Bits) >= 0)
	case y.Type.IsFloat():
		return f == y.Float() || math.IsNaN(f) && math.IsNaN(y.Float())
	case f != y.Float():
		return false
	case y.Type.IsSigned():
		return f < 1<<63 && int64(f) == int64(y.Bits)
	default:
		return f < 1<<64 && uint64(f) == y.Bits
	}
}

func (c *comparison) sameAttributes(a, b record) bool {
	inA, inB := a.batch.Attrs(a.Event), b.batch.Attrs(b.Event)
	if len(inA) != len(inB) {
		return false
	}
	for i, x := range inA {
		same := func(y model.Attr) bool {
			return c.a.name(x.Key.Value()) == c.b.name(y.Key.Value()) && c.sameValue(a, b, x.Value, y.Value)
		}
		// Their order means nothing. The one found moves out of the way of the next search.
		found := slices.IndexFunc(inB[i:], same)
		if found < 0 {
			return false
		}
		inB[i], inB[i+found] = inB[i+found], inB[i]
	}
	return true
}
