package otf2

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/model"
)

// What the global definitions no longer tell is gathered from the locations' own files.

// strayLocations returns the ids of the event files that no definition declares.
func (l *loader) strayLocations() []uint64 {
	var ids []uint64
	entries, _ := os.ReadDir(l.archive.folder) // the streams report a folder that is missing
	for _, entry := range entries {
		digits, isEvents := strings.CutSuffix(entry.Name(), eventFile)
		if !isEvents {
			continue
		}
		id, err := strconv.ParseUint(digits, 10, 64)
		location := model.Ref[model.Location](l.indexes[model.DefLocation].find(id))
		if err == nil && l.defs.Locations.At(location).State != model.Declared {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// discoverLocations defines a location for each event file that has none.
func (l *loader) discoverLocations() {
	for _, id := range l.strayLocations() {
		index := l.indexes[model.DefLocation].find(id)
		if index == 0 {
			index = l.addPlaceholder(model.DefLocation, id)
		}
		if location := l.defs.Locations.At(model.Ref[model.Location](index)); location.State == model.Undefined {
			location.State, location.Type = model.Implied, model.LocationThread
			location.Name = l.defs.Intern(fmt.Sprint("location ", id))
		}
	}
}

// maxDiscovered bounds the definitions that corrupt events can cause.
const maxDiscovered = 1 << 20

// discoverDefinitions adds placeholders for what events refer to, so that regions and the like
// stay apart in every output.
func (l *loader) discoverDefinitions(ctx context.Context) error {
	options := model.ReadOptions{
		Events: 1024, Buffer: definitionReadAhead, Workers: 1, Ledger: new(model.Ledger), Progress: func(int64) {},
	}
	var b model.Batch
	for stream := range l.streams {
		// The reading that follows meets the same damage, and reports it.
		r, err := l.Open(stream, options)
		for err == nil && ctx.Err() == nil {
			b.Reset()
			err = r.Read(&b)
			for i := range b.Events {
				for note := danglingIDs(b.Private(&b.Events[i])); len(note) > 0; {
					l.discover(note.next())
				}
			}
		}
	}
	return ctx.Err()
}

// discover leaves out what ranks depend on, which cannot be told from events.
func (l *loader) discover(in space, id uint64) {
	isAboutRanks := in == model.DefLocation || in == model.DefGroup || in == model.DefComm || in == model.DefWindow
	if !isAboutRanks && id != undefined && l.indexes[in].find(id) == 0 && l.indexes[in].count < maxDiscovered {
		l.addPlaceholder(in, id)
	}
}
