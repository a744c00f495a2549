package sion

import (
	"cmp"
	"io"
	"sort"
)

// joined reads pieces of other content as one.
type joined struct {
	pieces []piece
	size   int64
}

type piece struct {
	from       io.ReaderAt
	offset     int64 // in from
	start, end int64 // in the whole
}

func (j *joined) add(from io.ReaderAt, offset, size int64) {
	if size > 0 {
		j.pieces = append(j.pieces, piece{from, offset, j.size, j.size + size})
		j.size += size
	}
}

func (j *joined) pieceAt(offset int64) *piece {
	return &j.pieces[sort.Search(len(j.pieces), func(i int) bool { return offset < j.pieces[i].end })]
}

// origin returns where the byte at an offset lies in the content that it comes from.
func (j *joined) origin(offset int64) int64 {
	p := j.pieceAt(offset)
	return p.offset + offset - p.start
}

// ReadAt implements io.ReaderAt.
func (j *joined) ReadAt(buffer []byte, offset int64) (total int, err error) {
	for total < len(buffer) {
		if offset >= j.size {
			return total, io.EOF
		}
		p := j.pieceAt(offset)
		wanted := int(min(int64(len(buffer)-total), p.end-offset))
		n, err := p.from.ReadAt(buffer[total:total+wanted], p.offset+offset-p.start)
		total += n
		offset += int64(n)
		if n < wanted {
			return total, cmp.Or(err, io.ErrUnexpectedEOF)
		}
	}
	return total, nil
}
