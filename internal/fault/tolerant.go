package fault

import (
	"errors"
	"io"

	"github.com/tracecvt/tracecvt/model"
)

// Salvaged returns a source whose streams end where they are damaged. The damage goes to the
// ledger that a stream is opened with.
func Salvaged(source model.Source) model.Source { return salvaged{source} }

type salvaged struct{ model.Source }

func (s salvaged) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	return OpenSalvaged(s.Source, stream, options), nil
}

// OpenSalvaged returns one stream of [Salvaged]. It is opened by its first Read.
func OpenSalvaged(source model.Source, stream int, options model.ReadOptions) *SalvagedReader {
	return &SalvagedReader{source: source, stream: stream, options: options}
}

// SalvagedReader is a stream that ends where it is damaged.
type SalvagedReader struct {
	// IsDamaged says that it has ended so.
	IsDamaged bool

	source  model.Source
	stream  int
	options model.ReadOptions
	reader  model.Reader
}

// Read implements model.Reader.
func (s *SalvagedReader) Read(b *model.Batch) error {
	if s.IsDamaged {
		return io.EOF
	}
	err := s.read(b)
	if _, isDamage := errors.AsType[*model.DamageError](err); !isDamage {
		return err
	}
	s.IsDamaged = true
	s.options.Ledger.Miss(err)
	return io.EOF
}

func (s *SalvagedReader) read(b *model.Batch) error {
	if s.reader == nil {
		reader, err := s.source.Open(s.stream, s.options)
		if err != nil {
			return err
		}
		s.reader = reader
	}
	return s.reader.Read(b)
}

// Close implements model.Reader.
func (s *SalvagedReader) Close() error {
	if s.reader == nil {
		return nil
	}
	return s.reader.Close()
}
