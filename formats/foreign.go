package formats

import (
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// foreignSource checks what a registered format delivers, since encoders trust every reference.
type foreignSource struct {
	model.Source
	references *fault.References
	blame      func(error) error
}

func newForeignSource(source model.Source, found Found) (model.Source, error) {
	defs := source.Definitions()
	s := &foreignSource{Source: source, references: fault.NewReferences(defs)}
	s.blame = func(err error) error {
		return fault.Usagef("%s: the format %s broke its contract: %w", found.Name, found.Format.Name, err)
	}
	if err := s.references.Definitions(defs); err != nil {
		return nil, s.blame(err)
	}
	if err := s.references.Streams(source.Streams()); err != nil {
		return nil, s.blame(err)
	}
	return s, nil
}

func (s *foreignSource) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	reader, err := s.Source.Open(stream, options)
	if err != nil || reader == nil {
		return nil, err
	}
	return foreignReader{reader, s}, nil
}

type foreignReader struct {
	model.Reader
	source *foreignSource
}

func (r foreignReader) Read(b *model.Batch) error {
	readErr := r.Reader.Read(b)
	for i := range b.Events {
		if err := r.source.references.Event(b, &b.Events[i]); err != nil {
			b.Reset()
			return r.source.blame(err)
		}
	}
	return readErr
}
