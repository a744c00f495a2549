package write

import (
	"errors"
	"io"
	"sync"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// markerGroup is the group of the classes of markers that the encoder makes up.
	markerGroup = "tracecvt"
	// maxComment lets a comment fit in any chunk.
	maxComment = wire.MinChunkSize - 1024
)

// comments spills the Comment events of each stream, so that the one file of markers does not
// depend on the order in which streams are written.
type comments struct {
	lanes int
	class model.Ref[model.MarkerClass]

	folder string // for the spool
	start  sync.Once
	spool  *scratch.Spool // nil while there are none
	err    error
}

// spill empties b into the lane of a stream.
func (c *comments) spill(stream int, b *model.Batch) error {
	if len(b.Events) == 0 {
		return nil
	}
	defer b.Reset()
	c.start.Do(func() { c.spool, c.err = scratch.NewSpool(c.folder, c.lanes) })
	if c.err != nil {
		return c.err
	}
	return c.spool.Write(stream, b)
}

func (c *comments) close() error {
	spool := c.spool
	c.spool = nil
	if spool == nil {
		return nil
	}
	return spool.Close()
}

// remarksToMarkers puts the remarks at the start of the trace, and defines the class of comments.
func (s *sink) remarksToMarkers() {
	var class model.Ref[model.MarkerClass]
	for _, remark := range s.defs.Remarks.All() {
		if class == 0 {
			class = s.defs.MarkerClasses.Add(model.MarkerClass{Group: markerGroup, Category: "Remark"})
		}
		s.defs.Markers.Add(model.Marker{Time: s.defs.Clock.Start, Class: class, Text: remark.Text})
		s.ledger.Add(model.Rewritten, model.DefRemark, asMarker)
	}
	if s.comments.spool != nil {
		s.comments.class = s.defs.MarkerClasses.Add(model.MarkerClass{Group: markerGroup, Category: "Comment"})
	}
}

func (s *sink) writeMarkers(defined *recordList) error {
	if len(defined.ids) == 0 {
		return nil
	}
	file := wire.NewChunkFile(s.archive.Markers(), s.anchor.DefChunk, definitionBuffer)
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
			err = errors.Join(err, s.writeComments(file, &b))
			if err != nil {
				return err
			}
		}
	}
	return errors.Join(file.Close(), s.comments.close())
}

func (s *sink) writeComments(file *wire.ChunkFile, b *model.Batch) error {
	var p wire.Payload
	for i := range b.Events {
		e, scope := &b.Events[i], model.Value{}
		if e.Location != 0 {
			scope = e.Location.Value()
		}
		r := schema.Record{
			Layout: schema.MarkerLayouts[wire.IDMarker], Texts: []string{s.fit(e.ReadAs(), string(b.Data(e)), maxComment)},
			Values: [][]model.Value{{schema.Number(e.Time)}, {schema.Number(0)}, {s.comments.class.Value()}, {scope}, nil},
		}
		p.Reset()
		r.Write(&p, s.identify)
		if err := file.Define(wire.IDMarker, p.Data); err != nil {
			return err
		}
	}
	s.ledger.Note(asMarker.Note(model.Rewritten, model.Comment, int64(len(b.Events)), ""))
	return nil
}
