package read

import (
	"errors"
	"fmt"
	"io"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

const minReadAhead = 512

var bareEvents, bareSnapshots = schema.EventLayouts.BareIDs(), schema.SnapshotLayouts.BareIDs()

// piece says how a batch from one chunk ended.
type piece struct {
	oddities
	end int64 // the offset in the file that it reached
	err error // nil if the chunk has more events
}

// decodePiece decodes the next batch of a chunk, which it enters first if isFirst is set.
func (d *decoder) decodePiece(b *model.Batch, chunk int64, isFirst bool, limit int) piece {
	d.oddities = oddities{}
	var err error
	if isFirst {
		err = d.enter(chunk)
	}
	if err == nil {
		err = d.decode(b, limit)
	}
	return piece{d.oddities, d.Offset(), err}
}

// reader reads the file of one stream, chunk by chunk.
type reader struct {
	decoder *decoder
	workers *workers // decode instead of decoder, if set
	options model.ReadOptions

	chunk   int64
	isBegun bool // the chunk has given a batch
	events  uint64
	reached int64
	found   oddities
	damage  error // that salvaging went past
	end     error // of the stream, once it is reached
}

func (s *source) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	f := s.files[stream]
	file, err := s.stat(f)
	if err != nil {
		return nil, err
	}
	fix, err := s.correctionsOf(f)
	if err != nil {
		return nil, err
	}
	if !fix.clock.changeTimes() {
		fix.clock = nil
	}
	fold := func(in schema.Space) []uint32 { return fix.tables.fold(in, &s.indexes[in]) }
	shared := &eventContext{
		source: s, timed: s.events, at: f.location, corrections: fix,
		regions: fold(model.DefRegion), comms: fold(model.DefComm), metrics: fold(model.DefMetric), attributes: fold(model.DefAttribute),
	}
	scan := wire.Scanner{File: file, ChunkSize: s.anchor.EventChunk, ReadAhead: max(options.Buffer, minReadAhead), Bare: bareEvents}
	if f.snapshots {
		shared.timed, scan.Bare = schema.SnapshotLayouts, bareSnapshots
	}
	r := &reader{decoder: newDecoder(scan, shared), options: options}
	if options.Workers > 1 && scan.Chunks() > 1 {
		r.workers = startWorkers(scan, shared, options)
	}
	return r, nil
}

func (r *reader) Read(b *model.Batch) error {
	for len(b.Events) == 0 && r.end == nil {
		var p piece
		if r.workers != nil {
			p = r.workers.take(b, r.chunk)
		} else {
			p = r.decoder.decodePiece(b, r.chunk, !r.isBegun, r.options.Events)
		}
		r.events += uint64(len(b.Events))
		r.account(&p)
		r.isBegun = p.err == nil
		if !r.isBegun {
			r.leaveChunk(p.err)
		}
	}
	return r.end
}

func (r *reader) account(p *piece) {
	r.found.add(&p.oddities)
	for _, kind := range p.extended {
		r.options.Ledger.Add(model.FieldLost, kind, newerFields)
	}
	r.advance(p.end)
}

func (r *reader) advance(offset int64) {
	if offset > r.reached {
		r.options.Progress(offset - r.reached)
		r.reached = offset
	}
}

// leaveChunk goes on to the next chunk or ends the stream. Since every chunk decodes by itself,
// salvaging need not stop at damage; the last is then the stream's error.
func (r *reader) leaveChunk(err error) {
	d, atEOF := r.decoder, errors.Is(err, io.EOF)
	if !atEOF && !errors.Is(err, wire.ErrEndOfChunk) {
		if r.damage != nil {
			r.options.Ledger.Miss(r.damage)
		}
		r.damage = err
	}
	r.chunk++
	if !atEOF && r.chunk < d.Chunks() && (r.damage == nil || d.source.salvage) {
		return
	}
	r.end = r.damage
	if r.end != nil {
		return
	}
	r.end = io.EOF
	r.advance(d.File.Size)
	if location := d.source.defs.Locations.At(d.at); d.timed != schema.SnapshotLayouts && location.Events != r.events && location.State == model.Declared {
		checkCount(r.options.Ledger, fmt.Sprint("events of location ", location.ID), location.Events, r.events)
	}
}

func (r *reader) Close() error {
	if r.workers != nil {
		r.workers.stop()
		r.workers = nil
	}
	if r.found.dangling > 0 {
		fault.Warn(r.options.Ledger, fault.Undefined, r.found.dangling, describeID(r.found.danglingSpace, r.found.danglingID))
	}
	fault.Warn(r.options.Ledger, unmappedEvents, r.found.unmapped, r.decoder.File.Path)
	r.found = oddities{}
	return nil
}
