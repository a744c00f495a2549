package packed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/zlib"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// member is a file in an archive. It has either content, open or a refusal.
type member struct {
	index   *index
	path    string
	size    int64
	content *io.SectionReader
	open    func() (io.ReadCloser, error)
	refusal error

	stored, measured, plain form
}

// form is a member's content as far as it could be had, worked out once.
type form struct {
	once    sync.Once
	content *io.SectionReader
	damage  error
}

func (f *form) get(m *member, work func() (*io.SectionReader, error)) (*io.SectionReader, error) {
	f.once.Do(func() {
		var err error
		f.content, err = work()
		f.damage = m.damage(f.content.Size(), err)
	})
	return f.content, f.damage
}

func (m *member) damage(reached int64, err error) error {
	if _, isPlaced := errors.AsType[*model.DamageError](err); isPlaced || err == nil {
		return err
	}
	damage := &model.DamageError{Path: m.path, Err: fileio.Cause(err)}
	if reached > 0 {
		damage.Place = fmt.Sprintf("after %d bytes of content", reached)
	}
	return damage
}

func (m *member) refuse(why error) { m.size, m.refusal = 0, why }

// ReadAt implements io.ReaderAt, and leaves damage to [Archive.Open].
func (m *member) ReadAt(buffer []byte, offset int64) (int, error) {
	content, _ := m.asMeasured()
	return content.ReadAt(buffer, offset)
}

// asStored returns what unpacking the archive would give.
func (m *member) asStored() (*io.SectionReader, error) {
	return m.stored.get(m, func() (*io.SectionReader, error) {
		switch {
		case m.refusal != nil:
			return nothing(), m.refusal
		case m.content != nil:
			return m.content, nil
		}
		content, err := m.open()
		if err != nil {
			return nothing(), err
		}
		defer content.Close()
		return m.index.store(content)
	})
}

// asPlain is asStored, decompressed if the member is a compressed file itself.
func (m *member) asPlain() (*io.SectionReader, error) {
	return m.plain.get(m, func() (*io.SectionReader, error) {
		stored, damage := m.asStored()
		if !isCompressed(stored) {
			return stored, damage
		}
		content, err := m.index.expansion.Decompress(fromStart(stored))
		if err != nil {
			return nothing(), cmp.Or(damage, err)
		}
		defer content.Close()
		plain, err := m.index.store(content)
		return plain, cmp.Or(damage, err)
	})
}

// asMeasured is asStored for a file that its decoder decompresses by itself, and so would let
// expand by as much again. What comes out of it is counted beforehand.
func (m *member) asMeasured() (*io.SectionReader, error) {
	return m.measured.get(m, func() (*io.SectionReader, error) {
		stored, damage := m.asStored()
		if m.index.compresses && errors.Is(m.measure(stored), fileio.ErrExpansion) {
			return nothing(), fileio.ErrExpansion
		}
		return stored, damage
	})
}

func (m *member) measure(stored *io.SectionReader) (err error) {
	var content io.ReadCloser
	switch {
	case isCompressed(stored):
		content, err = m.index.expansion.Decompress(fromStart(stored))
	case strings.HasSuffix(m.path, ".z"):
		content, err = zlib.NewReader(fromStart(stored))
		content = m.index.expansion.Limit(content)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(io.Discard, m.index.interruptible(content))
	return err
}

// head returns the start of asPlain, and unpacks no more than that takes.
func (m *member) head() ([]byte, error) {
	var stored io.Reader
	switch {
	case m.refusal != nil:
		return nil, m.damage(0, m.refusal)
	case m.content != nil:
		stored = fromStart(m.content)
	default:
		opened, err := m.open()
		if err != nil {
			return nil, m.damage(0, err)
		}
		defer opened.Close()
		stored = opened
	}
	head, err := io.ReadAll(io.LimitReader(m.index.interruptible(stored), fileio.ProbeSize))
	damage := m.damage(int64(len(head)), err)
	if fileio.CompressionOf(head) == nil {
		return head, damage
	}
	content, err := m.index.headBudget.Decompress(bytes.NewReader(head))
	if err != nil {
		return nil, damage
	}
	defer content.Close()
	head, err = io.ReadAll(io.LimitReader(content, fileio.ProbeSize))
	if errors.Is(err, fileio.ErrExpansion) {
		return nil, m.damage(0, err)
	}
	return head, damage // a damaged compressed file is no trace, as it would be none on disk
}

func fromStart(content *io.SectionReader) io.Reader {
	return io.NewSectionReader(content, 0, content.Size())
}

func isCompressed(content *io.SectionReader) bool {
	return fileio.CompressionOf(fileio.Head(model.Part{ReaderAt: content, Size: content.Size()}, magicSize)) != nil
}
