package otf2

import "github.com/tracecvt/tracecvt/model"

// danglingIDs is the private note on an event that refers to ids without a definition. It has
// the space and the id of each reference that was read as 0, in wire order.
type danglingIDs []byte

const danglingEntrySize = 9

func (d *danglingIDs) add(in space, id uint64) { *d = le.AppendUint64(append(*d, uint8(in)), id) }

// next takes the first entry off the note. Past its end the id is undefined.
func (d *danglingIDs) next() (space, uint64) {
	note := *d
	if len(note) < danglingEntrySize {
		*d = nil
		return 0, undefined
	}
	*d = note[danglingEntrySize:]
	return model.Kind(note[0]), le.Uint64(note[1:])
}
