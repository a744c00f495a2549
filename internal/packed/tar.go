package packed

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

const tarBlock = 512

var errTruncated = errors.New("the archive is truncated")

// isTar goes by the checksum of the first header, since the oldest format has no magic number.
func isTar(head []byte) bool {
	if len(head) < tarBlock {
		return false
	}
	_, err := tar.NewReader(bytes.NewReader(head[:tarBlock])).Next()
	// An extended header goes on in the next block.
	return err == nil || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, tar.ErrInsecurePath)
}

// tarStream notices a read past the end. Package tar takes that for the proper end if it falls
// between two members.
type tarStream struct {
	io.Reader
	plain   *io.SectionReader // nil if the archive is compressed
	isSpent bool
}

func (s *tarStream) Read(buffer []byte) (int, error) {
	n, err := s.Reader.Read(buffer)
	s.isSpent = n == 0 && errors.Is(err, io.EOF)
	return n, err
}

// Seek lets package tar skip a member. It reads instead if this fails.
func (s *tarStream) Seek(offset int64, whence int) (int64, error) {
	if s.plain == nil {
		return -1, errors.ErrUnsupported
	}
	return s.plain.Seek(offset, whence)
}

// listTar reads the members of a plain archive where they lie, and unpacks those of a compressed one.
func (x *index) listTar(file model.Part) error {
	place := "at its start"
	damage := func(err error) error {
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errTruncated
		}
		return &model.DamageError{Path: x.path, Place: place, Err: fileio.Cause(err)}
	}
	stream := &tarStream{plain: io.NewSectionReader(file, 0, file.Size)}
	stream.Reader = x.interruptible(stream.plain)
	x.compresses = fileio.CompressionOf(fileio.Head(file, magicSize)) != nil
	if x.compresses {
		content, err := x.expansion.Decompress(stream.plain)
		if err != nil {
			return damage(err)
		}
		defer content.Close()
		stream.Reader, stream.plain = x.interruptible(content), nil
	}
	reader := tar.NewReader(stream)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return damage(err)
		}
		shown := escaped(header.Name[:min(len(header.Name), maxShown)])
		place = "in member " + shown
		if err := x.addTarMember(header, reader, stream.plain); err != nil {
			return damage(err)
		}
		place = "after member " + shown
	}
	if err := stream.finish(); err != nil {
		return damage(err)
	}
	return nil
}

// maxShown is how much of a name an error gives.
const maxShown = 200

// finish reads on to the checksum of a compressed archive.
func (s *tarStream) finish() error {
	if s.isSpent {
		return errTruncated
	}
	if s.plain != nil {
		return nil
	}
	_, err := io.Copy(io.Discard, s.Reader)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, zstd.ErrMagicMismatch) { // BSD tar pads what it writes to a pipe
		return nil
	}
	return err
}

// addTarMember leaves out symbolic links, devices and folders.
func (x *index) addTarMember(header *tar.Header, content io.Reader, plain *io.SectionReader) error {
	switch header.Typeflag {
	case tar.TypeLink:
		return x.addHardLink(header)
	case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
	default:
		return nil
	}
	m := &member{size: header.Size}
	var err error
	switch {
	case nameOf(header.Name) == "":
	case isSparse(header) && x.expansion.Take(header.Size) != nil:
		m.refuse(fileio.ErrExpansion)
	case plain != nil && !isSparse(header):
		offset, _ := plain.Seek(0, io.SeekCurrent) // cannot fail
		m.size = min(header.Size, plain.Size()-offset)
		m.content = io.NewSectionReader(plain, offset, m.size)
		if m.size < header.Size {
			err = errTruncated
		}
	default:
		if x.headsOnly {
			content = io.LimitReader(content, fileio.ProbeSize)
		}
		m.content, err = x.store(content)
		m.size = m.content.Size()
	}
	return cmp.Or(x.add(header.Name, m), err)
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}

// addHardLink adds a second name for an earlier member, which counts as unpacked once more.
func (x *index) addHardLink(header *tar.Header) error {
	target := x.members[nameOf(header.Linkname)]
	if target == nil {
		return nil
	}
	m := &member{size: target.size, content: target.content, refusal: target.refusal}
	if err := x.expansion.Take(m.size); err != nil {
		m.refuse(err)
	}
	return x.add(header.Name, m)
}
