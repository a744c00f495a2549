package replaying

import (
	"strings"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Counting is the way in which a trace counts the bytes of collectives.
type Counting uint8

// The ways. A record can prove a later one, but never an earlier one.
const (
	// AsScoreP counts as if each rank sent straight to all that need its data, itself included.
	AsScoreP Counting = iota
	// ByBuffer counts the sizes of a rank's buffers, as VampirTrace and EZTrace 1 mostly do.
	ByBuffer
	// ByShare counts one rank's share in both directions, as EZTrace 2 does.
	ByShare
)

// recounted ends the creator of a trace whose bytes have been converted. The creator is the one
// text that every format keeps.
const recounted = "collective bytes as in Score-P"

// MarkRecounted says in the header that the trace now counts [AsScoreP].
func MarkRecounted(header *model.Header) {
	header.Creator = strings.TrimPrefix(header.Creator+"; "+recounted, "; ")
}

// CountingOf returns the way of the trace's creator, if that is a known one.
func CountingOf(header *model.Header) (way Counting, isKnown bool) {
	switch creator := header.Creator; {
	case strings.Contains(creator, "Score-P"):
		return AsScoreP, true
	case strings.HasPrefix(creator, "VampirTrace"), strings.HasPrefix(creator, "EZTrace 1"):
		return ByBuffer, true
	default:
		return AsScoreP, false
	}
}

// CountingShown returns the way that the record of a collective proves, or else [AsScoreP].
func CountingShown(defs *model.Definitions, t *topology.Topology, e *model.Event) Counting {
	c := e.Collective()
	comm := defs.Comms.At(c.Comm)
	n := uint64(len(defs.Groups.At(comm.Group).Locations))
	if n < 2 || comm.Remote != 0 || naming.HasRoot(c.Op) && c.Root == 0 {
		return AsScoreP
	}
	isRoot := t.Main(c.Root) == t.Main(e.Location)
	fits := true
	switch c.Op {
	case model.OpBcast, model.OpScatter:
		if !isRoot && c.Sent != 0 {
			return ByShare
		}
		fits = !isRoot || c.Op == model.OpScatter || c.Sent == 0 || c.Sent > c.Received && c.Received != 0
	case model.OpGather, model.OpReduce:
		if !isRoot && c.Received != 0 {
			return ByShare
		}
		fits = !isRoot || c.Sent == 0 || c.Received != c.Sent
	case model.OpAllreduce, model.OpAllgather:
		// MPI_IN_PLACE leaves out the rank's own share.
		fits = c.Sent == c.Received && (c.Sent%n == 0 || c.Sent%(n-1) == 0)
	}
	if fits {
		return AsScoreP
	}
	return ByBuffer
}

// LacksRoot reports whether the record of a rooted operation fails to say who the root is.
func LacksRoot(c *model.CollectiveArgs) bool {
	return naming.HasRoot(c.Op) && c.Root == 0 && c.Rank != model.RootSelf && c.Rank != model.RootThisGroup
}
