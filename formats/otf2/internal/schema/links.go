package schema

import "github.com/tracecvt/tracecvt/model"

// BreakCycles makes trees of the definitions that refer to their own kind.
func BreakCycles(defs *model.Definitions, ledger *model.Ledger) {
	for kind := range model.Kinds() {
		parent := findField(kind, func(m model.Field) bool { return m.Target == kind })
		if parent == nil {
			continue
		}
		reachedFrom := make([]uint32, defs.Len(kind)+1)
		for start := uint32(1); int(start) < len(reachedFrom); start++ {
			for index := start; index != 0 && reachedFrom[index] == 0; {
				def := defs.At(kind, index)
				reachedFrom[index] = start
				index = uint32(parent.Values(def)[0].Bits)
				if reachedFrom[index] == start {
					parent.SetValues(def, []model.Value{{}})
					ledger.Add(model.FieldLost, kind, ownAncestor)
				}
			}
		}
	}
}

// Where a CartCoordinate has its topology and rank, and a CartTopology its communicator.
const (
	coordinateTopology = 0
	CoordinateRank     = 1
	topologyComm       = 2
)

// CommOfCoordinate returns the communicator in which the rank of a CartCoordinate counts.
func CommOfCoordinate(defs *model.Definitions, coordinate *model.Native) model.Ref[model.Comm] {
	grid := defs.Natives.At(model.Ref[model.Native](coordinate.Values[coordinateTopology].Bits))
	if len(grid.Values) <= topologyComm || grid.Values[topologyComm].Target != model.DefComm {
		return 0
	}
	return model.Ref[model.Comm](grid.Values[topologyComm].Bits)
}
