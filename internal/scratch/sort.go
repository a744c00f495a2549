package scratch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"unsafe"

	"github.com/tracecvt/tracecvt/model"
)

const (
	// chunkEvents and chunkPayload bound what is sorted in memory at a time.
	chunkEvents  = 1 << 17
	chunkPayload = 8 << 20
	// blockEvents is how many events one block of every stream holds together.
	blockEvents = 1 << 17
	// blockPayload ends a block of large events early.
	blockPayload = 64 << 10
	// fanIn is how many runs of one level are merged into one of the next.
	fanIn = 16
)

// Sorter is the external sort: it divides events among streams and puts each stream in time
// order. Events of one time keep the order in which they were added. Its memory does not grow
// with the number of events.
type Sorter struct {
	spool   *Spool
	streams []sortedStream
	block   int   // events in a block of a run
	free    []int // lanes of runs that have been merged

	chunk model.Batch
	keys  []sortKey // of the chunk's events
	spare []sortKey
	out   model.Batch
	// chunkEvents is the constant of that name, except in tests.
	chunkEvents int
}

type sortedStream struct {
	// kept has the events that were added in order, and runs the others, the oldest first.
	kept   *run
	runs   []run
	events int64
}

// run is a lane of the spool that is in time order.
type run struct {
	lane  int
	level int // how often its events have been merged
	last  uint64
}

type sortKey struct {
	time   uint64
	bucket uint32 // twice the stream, plus one unless the event was added in order
	index  uint32 // in the chunk
}

// NewSorter makes an empty sorter.
func NewSorter(folder string, streams int) (*Sorter, error) {
	spool, err := NewSpool(folder, 0)
	if err != nil {
		return nil, err
	}
	block := min(max(blockEvents/max(streams, 1), 8), 1024)
	return &Sorter{spool: spool, streams: make([]sortedStream, streams), block: block, chunkEvents: chunkEvents}, nil
}

// Close removes the scratch file.
func (s *Sorter) Close() error { return s.spool.Close() }

// Add adds e, an event of the batch from, to a stream.
func (s *Sorter) Add(ctx context.Context, stream int, from *model.Batch, e *model.Event) error {
	return s.add(ctx, 2*stream+1, from, e)
}

// AddInOrder is Add for events that must stay in the order in which they are added, even where
// their times run backwards. The others are merged in among them, and come last within a time.
func (s *Sorter) AddInOrder(ctx context.Context, stream int, from *model.Batch, e *model.Event) error {
	return s.add(ctx, 2*stream, from, e)
}

func (s *Sorter) add(ctx context.Context, bucket int, from *model.Batch, e *model.Event) error {
	s.keys = append(s.keys, sortKey{e.Time, uint32(bucket), uint32(len(s.keys))})
	s.chunk.Append(from, e)
	if len(s.keys) < s.chunkEvents && s.chunk.PayloadSize() < chunkPayload {
		return nil
	}
	return s.spill(ctx)
}

// Finish ends the adding, so that the streams can be read.
func (s *Sorter) Finish(ctx context.Context) error {
	err := s.spill(ctx)
	s.chunk, s.out = model.Batch{}, model.Batch{}
	s.keys, s.spare = nil, nil
	return err
}

// spill writes the chunk's events to the runs of their streams.
func (s *Sorter) spill(ctx context.Context) error {
	// A counting sort by bucket, since most buckets need no other.
	ends := make([]int, 2*len(s.streams)+1)
	for _, key := range s.keys {
		ends[key.bucket+1]++
	}
	for bucket := 1; bucket < len(ends); bucket++ {
		ends[bucket] += ends[bucket-1]
	}
	s.spare = slices.Grow(s.spare[:0], len(s.keys))[:len(s.keys)]
	for _, key := range s.keys {
		s.spare[ends[key.bucket]] = key
		ends[key.bucket]++
	}
	for rest := s.spare; len(rest) > 0; {
		bucket := rest[0].bucket
		size := ends[bucket] - (len(s.spare) - len(rest))
		if err := s.spillBucket(ctx, &s.streams[bucket/2], bucket%2 == 0, rest[:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	s.keys = s.keys[:0]
	s.chunk.Reset()
	return nil
}

func (s *Sorter) spillBucket(ctx context.Context, stream *sortedStream, isInOrder bool, keys []sortKey) error {
	stream.events += int64(len(keys))
	if isInOrder {
		if stream.kept == nil {
			stream.kept = &run{lane: s.newLane()}
		}
		return s.write(stream.kept, keys)
	}
	slices.SortFunc(keys, func(a, b sortKey) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Compare(a.index, b.index)
	})
	// A stream that is in order already stays one run.
	if n := len(stream.runs); n == 0 || keys[0].time < stream.runs[n-1].last {
		if err := s.mergeRuns(ctx, stream); err != nil {
			return err
		}
		stream.runs = append(stream.runs, run{lane: s.newLane()})
	}
	return s.write(&stream.runs[len(stream.runs)-1], keys)
}

func (s *Sorter) write(to *run, keys []sortKey) error {
	to.last = keys[len(keys)-1].time
	for _, key := range keys {
		if err := s.put(to, &s.chunk, &s.chunk.Events[key.index]); err != nil {
			return err
		}
	}
	return s.endBlock(to)
}

func (s *Sorter) put(to *run, from *model.Batch, e *model.Event) error {
	s.out.Append(from, e)
	if len(s.out.Events) < s.block && s.out.PayloadSize() < blockPayload {
		return nil
	}
	return s.endBlock(to)
}

func (s *Sorter) endBlock(to *run) error {
	defer s.out.Reset()
	return s.spool.Write(to.lane, &s.out)
}

func (s *Sorter) newLane() int {
	if n := len(s.free); n > 0 {
		reused := s.free[n-1]
		s.free = s.free[:n-1]
		s.spool.lanes[reused] = lane{}
		return reused
	}
	s.spool.lanes = append(s.spool.lanes, lane{})
	return len(s.spool.lanes) - 1
}

// mergeRuns keeps a stream's runs few, like the digits of a counter that carries.
func (s *Sorter) mergeRuns(ctx context.Context, stream *sortedStream) error {
	for {
		first := len(stream.runs) - fanIn
		if first < 0 || stream.runs[first].level != stream.runs[len(stream.runs)-1].level {
			return nil
		}
		merged := run{lane: s.newLane(), level: stream.runs[first].level + 1}
		if err := s.copyMerged(ctx, &merged, stream.runs[first:]); err != nil {
			return err
		}
		for _, r := range stream.runs[first:] {
			s.free = append(s.free, r.lane)
		}
		stream.runs = append(stream.runs[:first], merged)
	}
}

func (s *Sorter) copyMerged(ctx context.Context, to *run, runs []run) error {
	reader := s.merged(runs, s.block)
	var b model.Batch
	for ctx.Err() == nil {
		b.Reset()
		readErr := reader.Read(&b)
		for i := range b.Events {
			if err := s.put(to, &b, &b.Events[i]); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return s.endBlock(to)
		} else if readErr != nil {
			return readErr
		}
	}
	return context.Cause(ctx)
}

func (s *Sorter) merged(runs []run, events int) model.Reader {
	readers := make([]model.Reader, len(runs))
	for i, r := range runs {
		readers[i] = s.spool.Reader(r.lane)
	}
	return Merge(readers, events)
}

// Reader reads a stream in batches of the given number of events. Any number may be open at once.
func (s *Sorter) Reader(stream, events int) model.Reader {
	runs := s.streams[stream].runs
	if kept := s.streams[stream].kept; kept != nil {
		runs = slices.Concat([]run{*kept}, runs)
	}
	return s.merged(runs, events)
}

// Events returns the number of events in a stream.
func (s *Sorter) Events(stream int) int64 { return s.streams[stream].events }

// Overhead returns about how many bytes a reader of the stream holds.
func (s *Sorter) Overhead(stream int) int {
	return (len(s.streams[stream].runs) + 1) * s.block * int(unsafe.Sizeof(model.Event{}))
}
