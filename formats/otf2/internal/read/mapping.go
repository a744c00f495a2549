package read

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// mappingTable turns the local ids of one location and space into global ones.
type mappingTable struct {
	dense  []uint64
	sparse []idPair // by ascending local id
}

type idPair struct{ local, global uint64 }

func readMappingTable(c *wire.Cursor) *mappingTable {
	t := &mappingTable{}
	count, mode := c.Packed(8), c.U8()
	for ; count > 0 && c.Err == nil; count-- {
		if mode == wire.SparseTable {
			t.sparse = append(t.sparse, idPair{c.Packed(8), c.Packed(8)})
		} else {
			t.dense = append(t.dense, c.Packed(8))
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

// mappingTables are those of one location, in the order of RefKinds.
type mappingTables [len(schema.RefKinds)]*mappingTable

func (m *mappingTables) of(in schema.Space) *mappingTable {
	if code := schema.RefCodes[in]; m != nil && code != 0 {
		return m[code-schema.FirstRefCode]
	}
	return nil
}

func (m *mappingTables) global(in schema.Space, local uint64) uint64 {
	switch table := m.of(in); {
	case table == nil || local == wire.Undefined:
		return local
	case in == model.DefLocation:
		return table.global(local)
	default:
		return schema.WidenID(table.global(local), 4)
	}
}

// fold returns the indexes of definitions by local id. An id that is beyond the slice, or has 0
// there, needs the full search.
func (m *mappingTables) fold(in schema.Space, index *ids.Map[uint32]) []uint32 {
	table := m.of(in)
	if table == nil {
		return index.Dense()
	}
	folded := make([]uint32, table.foldedSize())
	for local := range folded {
		folded[local] = index.Find(m.global(in, uint64(local)))
	}
	return folded
}
