package read

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// What the global definitions no longer tell is gathered from the locations' own files.

var errNoAnchor = errors.New("this anchor is missing or damaged, but the rest of an OTF2 archive is there, as a run that crashed leaves it")

// readAnchor infers what a damaged anchor does not tell.
func (s *source) readAnchor() error {
	var damage error
	s.anchor, damage = wire.ReadAnchor(s.anchorFile)
	if damage == nil {
		return nil
	}
	if !wire.Probe(s.anchorFile) && len(wire.LocationFiles(s.anchorFile, "")) > 0 {
		damage = &model.DamageError{Path: s.anchorFile.Path, Err: errNoAnchor}
	}
	if err := s.tolerate(damage); err != nil {
		return err
	}
	s.lacksAnchor = true
	s.anchor.InferStorage(s.anchorFile)
	return nil
}

// strayLocations returns the ids of the event files that no definition declares.
func (l *loader) strayLocations() []uint64 {
	var strays []uint64
	entries, _ := l.locationFiles() // the streams report a folder that is missing
	for _, entry := range entries {
		digits, isEvents := strings.CutSuffix(entry.Name(), wire.EventFile)
		if !isEvents {
			continue
		}
		id, err := strconv.ParseUint(digits, 10, 64)
		location := model.Ref[model.Location](l.indexes[model.DefLocation].Find(id))
		if err == nil && l.defs.Locations.At(location).State != model.Declared {
			strays = append(strays, id)
		}
	}
	slices.Sort(strays)
	return strays
}

// defineStrays defines a location for each event file that has none.
func (l *loader) defineStrays() {
	for _, id := range l.strayLocations() {
		index := l.indexes[model.DefLocation].Find(id)
		if index == 0 {
			index = l.addPlaceholder(model.DefLocation, id)
		}
		if location := l.defs.Locations.At(model.Ref[model.Location](index)); location.State == model.Undefined {
			location.State, location.Type = model.Implied, model.LocationThread
			location.Name = l.defs.Intern(fmt.Sprint("location ", id))
		}
	}
}

// maxPlaceholders bounds the definitions that corrupt events can cause.
const maxPlaceholders = 1 << 20

// firstPass adds placeholders for what events refer to, so that regions and the like
// stay apart in every output.
func (l *loader) firstPass(ctx context.Context) error {
	added := 0
	visit := func(b *model.Batch) error {
		for i := range b.Events {
			for dangling := schema.DanglingIDs(b.Private(&b.Events[i])); len(dangling) > 0 && added < maxPlaceholders; {
				in, id := dangling.Next()
				if l.lacks(in, id) {
					l.addPlaceholder(in, id)
					added++
				}
			}
		}
		return nil
	}
	for stream := range l.streams {
		_ = kit.ReadStream(ctx, l.source, stream, visit) // the reading that follows meets the same damage, and reports it
	}
	return ctx.Err()
}

// lacks leaves out what ranks depend on, which cannot be told from events.
func (l *loader) lacks(in schema.Space, id uint64) bool {
	isAboutRanks := in == model.DefLocation || in == model.DefGroup || in == model.DefComm || in == model.DefWindow
	return !isAboutRanks && id != wire.Undefined && l.indexes[in].Find(id) == 0
}
