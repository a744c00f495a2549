package read

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// placeLocations gives each file its locations. Where a process has its events in another
// stream than the master file says, the master is corrected.
func (b *builder) placeLocations(m wire.Master) {
	homes := map[uint32]bool{} // the processes whose stream is settled
	for _, file := range b.files {
		for _, process := range file.seen {
			homes[process] = homes[process] || file.Kind == wire.EventsFile && m[process] == file.Stream
		}
	}
	for _, file := range b.files {
		for _, process := range file.seen {
			if file.Kind != wire.EventsFile || m[process] == file.Stream {
				continue
			}
			if !b.lacksMaster {
				fault.Warn(&b.findings, wrongStream, 1, fmt.Sprintf("process %x", process))
			}
			if homes[process] {
				b.addGuest(file, process)
			} else {
				m[process] = file.Stream
				homes[process] = true
			}
		}
	}
	streams, members := m.ByStream()
	for _, stream := range streams {
		for _, process := range members[stream] {
			b.locationOf(process)
		}
	}
	for _, file := range b.files {
		tokens := members[file.Stream]
		if file.Kind != wire.EventsFile && file.seen != nil {
			tokens = file.seen
		}
		for _, process := range tokens {
			file.locations = append(file.locations, b.locationOf(process))
		}
		slices.Sort(file.locations)
	}
	b.files = slices.DeleteFunc(b.files, func(file *streamFile) bool { return len(file.locations) == 0 })
}

// addGuest makes a further thread for the events that a process has in a second stream, since
// each location is read from one.
func (b *builder) addGuest(file *streamFile, process uint32) {
	host := b.locationOf(process)
	name := fmt.Sprintf("%s (stream %x)", b.defs.Text(b.defs.Locations.At(host).Name), file.Stream)
	guest := b.defs.Locations.Add(model.Location{Name: b.defs.Intern(name), Type: model.LocationThread})
	if file.guests == nil {
		file.guests = map[uint32]loc{}
	}
	file.guests[process] = guest
	file.locations = append(file.locations, guest)
	b.parents[guest] = host
}

// keepStreams keeps the master file for a copy.
func (b *builder) keepStreams(m wire.Master) {
	streams := make([]uint32, b.defs.Locations.Len()+1)
	for process, stream := range m {
		streams[b.locationOf(process)] = stream
	}
	for _, file := range b.files {
		for _, location := range file.locations {
			if streams[location] == 0 {
				streams[location] = file.Stream
			}
		}
	}
	for ref, location := range b.defs.Locations.All() {
		if stream := uint64(streams[ref]); stream != location.ID || stream == 0 {
			b.addDetail(schema.DetailStream, ref.Value(), schema.Number(stream))
		}
	}
}
