package otf2

import (
	"errors"
	"io"
	"sync"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// markerGroup is the group of the classes of markers that the encoder makes up.
	markerGroup = "tracecvt"
	// maxComment lets a comment fit in any chunk.
	maxComment = minChunkSize - 1024

	reasonMarker = "written as a marker"
)

// comments parks the Comment events of each stream, so that the one file of markers does not
// depend on the order in which streams are written.
type comments struct {
	lanes int
	class model.Ref[model.MarkerClass]

	start sync.Once
	spool *scratch.Spool // nil while there are none
	err   error
}

// park empties b into the lane of a stream.
func (c *comments) park(stream int, b *model.Batch) error {
	if len(b.Events) == 0 {
		return nil
	}
	defer b.Reset()
	if c.start.Do(func() { c.spool, c.err = scratch.NewSpool(c.lanes) }); c.err != nil {
		return c.err
	}
	return c.spool.Write(stream, b)
}

func (c *comments) close() error {
	parked := c.spool
	if c.spool = nil; parked == nil {
		return nil
	}
	return parked.Close()
}

// remarksToMarkers puts the remarks at the start of the trace, and defines the class of comments.
func (s *sink) remarksToMarkers() {
	var class model.Ref[model.MarkerClass]
	for _, remark := range s.defs.Remarks.All() {
		if class == 0 {
			class = s.defs.MarkerClasses.Add(model.MarkerClass{Group: markerGroup, Category: "Remark"})
		}
		s.defs.Markers.Add(model.Marker{Time: s.defs.Clock.Start, Class: class, Text: remark.Text})
		s.ledger.Note(model.Note{Effect: model.Rewritten, Kind: model.DefRemark, Reason: reasonMarker, Count: 1})
	}
	if s.comments.spool != nil {
		s.comments.class = s.defs.MarkerClasses.Add(model.MarkerClass{Group: markerGroup, Category: "Comment"})
	}
}

func (s *sink) writeMarkers(defined *recordList) error {
	if len(defined.ids) == 0 {
		return nil
	}
	file := newChunkFile(s.archive.markers(), s.anchor.defChunk, definitionBuffer)
	if err := defined.writeTo(file); err != nil {
		return err
	}
	var b model.Batch
	for lane := 0; lane < s.comments.lanes && s.comments.spool != nil; lane++ {
		for r := s.comments.spool.Reader(lane); ; {
			b.Reset()
			err := r.Read(&b)
			if errors.Is(err, io.EOF) {
				break
			}
			if err = errors.Join(err, s.writeComments(file, &b)); err != nil {
				return err
			}
		}
	}
	return errors.Join(file.close(), s.comments.close())
}

func (s *sink) writeComments(file *chunkFile, b *model.Batch) error {
	var p payload
	for i := range b.Events {
		e, scope := &b.Events[i], model.Value{}
		if e.Location != 0 {
			scope = e.Location.Value()
		}
		r := record{
			layout: markerLayouts[idMarker], texts: []string{s.fit(e.ReadAs(), string(b.Data(e)), maxComment)},
			values: [][]model.Value{{number(e.Time)}, {number(0)}, {s.comments.class.Value()}, {scope}, nil},
		}
		p.reset()
		r.write(&p, s.identify)
		if err := file.define(idMarker, p.data); err != nil {
			return err
		}
	}
	s.ledger.Note(model.Note{Effect: model.Rewritten, Kind: model.Comment, Reason: reasonMarker, Count: int64(len(b.Events))})
	return nil
}
