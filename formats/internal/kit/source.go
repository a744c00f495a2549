package kit

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

type location = model.Ref[model.Location]

// Stream is the events of one file, in the order of the file.
type Stream struct {
	model.Stream
	Open       func(model.ReadOptions) model.Reader
	IsUnsorted bool
	// KeepsPlace, if set, sees each event of an unsorted stream once. Those for which it returns true
	// stay in the order of the file on their location, even where their times run backwards.
	KeepsPlace func(*model.Event) bool

	hasWholeCalls bool
}

// source gives the streams that are in order as they are, and then a sorted one for each location
// of the others.
type source struct {
	defs     *model.Definitions
	findings *model.Ledger
	direct   []Stream

	sorter *scratch.Sorter
	sorted []location // by stream of the sorter
	// weight is what a sorted event counts for as progress: its share of the files.
	weight        int64
	hasWholeCalls bool
}

// NewSource makes a source of a trace's files. It sorts those at once that are not in time order
// or share a location, and what their readers note goes to the findings.
func NewSource(ctx context.Context, in model.Input, defs *model.Definitions, findings *model.Ledger, files []Stream) (model.Source, error) {
	s := &source{defs: defs, findings: findings}
	listings := make([]int, defs.Locations.Len()+1)
	for _, file := range files {
		for _, loc := range file.Locations {
			listings[loc]++
		}
	}
	var unsorted []Stream
	for _, file := range files {
		isShared := slices.ContainsFunc(file.Locations, func(loc location) bool { return listings[loc] > 1 })
		if isShared {
			in.Jobs = 1 // so that the earlier file wins a tie
		}
		if isShared || file.IsUnsorted || file.hasWholeCalls {
			unsorted = append(unsorted, file)
		} else {
			s.direct = append(s.direct, file)
		}
	}
	s.addIdle(listings)
	if len(unsorted) == 0 {
		return s, nil
	}
	if err := s.sort(ctx, in, unsorted); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// addIdle gives the locations without events a stream.
func (s *source) addIdle(listings []int) {
	idle := Stream{Open: func(model.ReadOptions) model.Reader { return scratch.Empty{} }}
	for loc := range s.defs.Locations.All() {
		if listings[loc] == 0 {
			idle.Locations = append(idle.Locations, loc)
		}
	}
	if idle.Locations != nil {
		s.direct = append(s.direct, idle)
	}
}

func (s *source) sort(ctx context.Context, in model.Input, files []Stream) (err error) {
	var size, events int64
	for _, file := range files {
		s.sorted = append(s.sorted, file.Locations...)
		s.hasWholeCalls = s.hasWholeCalls || file.hasWholeCalls
		size += file.Size
	}
	slices.Sort(s.sorted)
	s.sorted = slices.Compact(s.sorted)
	streamOf := make([]int, s.defs.Locations.Len()+1)
	for stream, loc := range s.sorted {
		streamOf[loc] = stream
	}
	s.sorter, err = scratch.NewSorter(scratch.Folder(ctx), max(len(s.sorted), 1))
	if err != nil {
		return err
	}
	steps := &flows{findings: s.findings}
	defer steps.close()
	add := func(b *model.Batch, keepsPlace func(*model.Event) bool) (err error) {
		for i := 0; i < len(b.Events) && err == nil; i++ {
			switch e := &b.Events[i]; {
			case isStep(e):
				err = steps.add(ctx, b, e)
			case keepsPlace != nil && keepsPlace(e):
				err = s.sorter.AddInOrder(ctx, streamOf[e.Location], b, e)
			default:
				err = s.sorter.Add(ctx, streamOf[e.Location], b, e)
			}
		}
		return err
	}
	var mutex sync.Mutex
	spill := func(ctx context.Context, file Stream) (struct{}, error) {
		return struct{}{}, drain(ctx, file.Open(passOptions(s.findings, in.Jobs/len(files))), func(b *model.Batch) error {
			mutex.Lock()
			defer mutex.Unlock()
			events += int64(len(b.Events))
			return add(b, file.KeepsPlace)
		})
	}
	if err := FirstPass(ctx, in, s.findings, files, spill, func(Stream, struct{}) error { return nil }); err != nil {
		return err
	}
	if err := steps.finish(ctx, func(b *model.Batch) error { return add(b, nil) }); err != nil {
		return err
	}
	s.weight = max(size/max(events, 1), 1)
	return s.sorter.Finish(ctx)
}

func (s *source) Definitions() *model.Definitions { return s.defs }

func (s *source) Findings() *model.Ledger { return s.findings }

func (s *source) Streams() []model.Stream {
	var streams []model.Stream
	for _, file := range s.direct {
		streams = append(streams, file.Stream)
	}
	for i, loc := range s.sorted {
		streams = append(streams, model.Stream{
			Locations: []location{loc}, Size: s.sorter.Events(i) * s.weight, Overhead: s.sorter.Overhead(i),
		})
	}
	return streams
}

func (s *source) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	if stream < len(s.direct) {
		return s.direct[stream].Open(options), nil
	}
	reader := weighed{s.sorter.Reader(stream-len(s.direct), options.Events), s.weight, options.Progress}
	if s.hasWholeCalls {
		return &callSplitter{Reader: reader, events: options.Events, ledger: options.Ledger}, nil
	}
	return reader, nil
}

func (s *source) Close() error {
	if s.sorter == nil {
		return nil
	}
	return s.sorter.Close()
}

// weighed reports the events of a reader as progress.
type weighed struct {
	model.Reader
	weight   int64
	progress func(int64)
}

func (w weighed) Read(b *model.Batch) error {
	err := w.Reader.Read(b)
	w.progress(int64(len(b.Events)) * w.weight)
	return err
}
