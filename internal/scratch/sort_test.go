package scratch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/model"
)

type labelled struct {
	time  uint64
	label string
}

func readSorted(t *testing.T, s *Sorter, stream int) (events []labelled) {
	for reader := s.Reader(stream, 100); ; {
		var b model.Batch
		err := reader.Read(&b)
		for i := range b.Events {
			events = append(events, labelled{b.Events[i].Time, string(b.Data(&b.Events[i]))})
		}
		if errors.Is(err, io.EOF) {
			return events
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

func TestSorter(t *testing.T) {
	const shuffled, ascending, inOrder, empty = 0, 1, 2, 3
	s, err := NewSorter(t.TempDir(), 4)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.chunkEvents = 20 // so that runs are merged on two levels
	random := rand.New(rand.NewPCG(1, 2))
	var want [4][]labelled
	for i := range 9000 {
		stream, time, add := i%3, random.Uint64N(500), s.Add
		switch stream {
		case ascending:
			time = uint64(i / 10)
		case inOrder:
			add = s.AddInOrder
		}
		var b model.Batch
		b.SetData(b.Add(model.Comment, 0, time), fmt.Append(nil, i))
		if err := add(t.Context(), stream, &b, &b.Events[0]); err != nil {
			t.Fatal(err)
		}
		want[stream] = append(want[stream], labelled{time, fmt.Sprint(i)})
	}
	if err := s.Finish(t.Context()); err != nil {
		t.Fatal(err)
	}
	slices.SortStableFunc(want[shuffled], func(a, b labelled) int { return cmp.Compare(a.time, b.time) })
	for stream := range empty + 1 {
		if !slices.Equal(readSorted(t, s, stream), want[stream]) || s.Events(stream) != int64(len(want[stream])) {
			t.Errorf("stream %d differs", stream)
		}
	}
	if runs := s.streams[shuffled].runs; len(runs) > 3*fanIn || runs[0].level != 2 || len(s.streams[ascending].runs) != 1 {
		t.Errorf("the runs are %v and %v", runs, s.streams[ascending].runs)
	}
}
