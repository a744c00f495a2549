package schema

import (
	"encoding/binary"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// DanglingIDs is the private data on an event that refers to ids without a definition. It has
// the space and the id of each reference that was read as 0, in wire order.
type DanglingIDs []byte

const danglingEntrySize = 9

// Add appends an entry.
func (d *DanglingIDs) Add(in Space, id uint64) { *d = le.AppendUint64(append(*d, uint8(in)), id) }

// Next takes the first entry. Past its end the id is undefined.
func (d *DanglingIDs) Next() (Space, uint64) {
	entries := *d
	if len(entries) < danglingEntrySize {
		*d = nil
		return 0, wire.Undefined
	}
	*d = entries[danglingEntrySize:]
	return model.Kind(entries[0]), le.Uint64(entries[1:])
}

var le = binary.LittleEndian
