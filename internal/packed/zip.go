package packed

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

const magicSize = 4

// isZip knows the start of a member, and that of an empty archive.
func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

func (x *index) listZip(file model.Part) error {
	damage := func(cause error) error {
		return &model.DamageError{Path: x.path, Place: "its list of members", Err: cause}
	}
	x.compresses = true
	reader, err := zip.NewReader(file, file.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damage(fmt.Errorf("damaged, or the archive is truncated (%w)", fileio.Cause(err)))
	}
	for _, entry := range reader.File {
		// Windows' own tools write backslashes.
		name := strings.ReplaceAll(entry.Name, `\`, "/")
		if !entry.Mode().IsRegular() || strings.HasSuffix(name, "/") {
			continue
		}
		if err := x.add(name, x.zipMember(entry)); err != nil {
			return damage(err)
		}
	}
	return nil
}

// zipMember goes by the declared size, to which package zip holds the content.
func (x *index) zipMember(entry *zip.File) *member {
	const encrypted = 1
	m := &member{size: int64(min(entry.UncompressedSize64, math.MaxInt64)), open: entry.Open}
	switch {
	case entry.Flags&encrypted != 0:
		m.refuse(errors.New("is encrypted (unpack the archive yourself)"))
	case entry.Method != zip.Store && entry.Method != zip.Deflate:
		m.refuse(fmt.Errorf("zip's compression method %d is not supported, only deflate (unpack the archive yourself)", entry.Method))
	case x.expansion.Take(m.size) != nil:
		m.refuse(fileio.ErrExpansion)
	}
	return m
}
