package otf2

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// idIndex finds the definitions of one space by id. Real ids are mostly dense, but can be huge.
type idIndex struct {
	dense  []uint32
	sparse map[uint64]uint32
	count  uint64
}

// find returns the index of a definition, or 0.
func (x *idIndex) find(id uint64) uint32 {
	if id < uint64(len(x.dense)) && x.dense[id] != 0 {
		return x.dense[id]
	}
	return x.sparse[id]
}

func (x *idIndex) put(id uint64, index uint32) {
	if x.count++; id < 4*x.count+1024 {
		x.dense = append(x.dense, make([]uint32, max(int(id)+1-len(x.dense), 0))...)
		x.dense[id] = index
		return
	}
	if x.sparse == nil {
		x.sparse = map[uint64]uint32{}
	}
	x.sparse[id] = index
}

// mappingTable turns the local ids of one location and space into global ones.
type mappingTable struct {
	dense  []uint64
	sparse []idPair // by ascending local id
}

type idPair struct{ local, global uint64 }

func readMappingTable(c *cursor) *mappingTable {
	const sparseMode = 1
	t := &mappingTable{}
	count, mode := c.packed(8), c.u8()
	for ; count > 0 && c.err == nil; count-- {
		if mode == sparseMode {
			t.sparse = append(t.sparse, idPair{c.packed(8), c.packed(8)})
		} else {
			t.dense = append(t.dense, c.packed(8))
		}
	}
	slices.SortStableFunc(t.sparse, func(a, b idPair) int { return cmp.Compare(a.local, b.local) })
	return t
}

func (t *mappingTable) global(local uint64) uint64 {
	if local < uint64(len(t.dense)) {
		return t.dense[local]
	}
	i, found := slices.BinarySearchFunc(t.sparse, local, func(p idPair, id uint64) int { return cmp.Compare(p.local, id) })
	if found {
		return t.sparse[i].global
	}
	return local
}

// foldedSize is how many local ids are worth a place in a slice, which stays in proportion to
// the table.
func (t *mappingTable) foldedSize() int {
	if len(t.sparse) == 0 {
		return len(t.dense)
	}
	return 4*len(t.sparse) + 64
}

// memory returns roughly how many bytes a reader spends on the table.
func (t *mappingTable) memory() int { return 8*cap(t.dense) + 16*cap(t.sparse) + 4*t.foldedSize() }

// mappingTables are those of one location, in the order of refKinds.
type mappingTables [len(refKinds)]*mappingTable

func (m *mappingTables) of(in space) *mappingTable {
	if code := refCodes[in]; m != nil && code != 0 {
		return m[code-firstRefCode]
	}
	return nil
}

func (m *mappingTables) global(in space, local uint64) uint64 {
	switch table := m.of(in); {
	case table == nil || local == undefined:
		return local
	case in == model.DefLocation:
		return table.global(local)
	default:
		return widenID(table.global(local), 4)
	}
}

// fold returns the indexes of definitions by local id. An id that is beyond the slice, or has 0
// there, needs the full search.
func (m *mappingTables) fold(in space, index *idIndex) []uint32 {
	table := m.of(in)
	if table == nil {
		return index.dense
	}
	folded := make([]uint32, table.foldedSize())
	for local := range folded {
		folded[local] = index.find(m.global(in, uint64(local)))
	}
	return folded
}
