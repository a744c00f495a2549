package sion

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// The rank map is a chunked file whose records have no length.
const (
	mapChunkSize = 256 << 10

	idEndOfChunk = 0
	idEndOfFile  = 2
	idCounts     = 10
	idRank       = 11
	idLocation   = 12
)

// place is where a rank writes.
type place struct{ container, slot uint64 }

// rankMap says in which slot each location lies.
type rankMap struct {
	containers uint64
	places     map[uint64]place // by location

	ranksDeclared, ranks uint64
	current              place
	locationsLeft        uint64 // of the current rank
}

func (m *rankMap) has(location uint64, at place) bool {
	found, isListed := m.places[location]
	return isListed && found == at
}

func readRankMap(anchor model.Part, path string) (*rankMap, error) {
	file, err := fileio.Beside(anchor, path)
	if errors.Is(err, fs.ErrNotExist) {
		err = &model.DamageError{Path: path, Err: fmt.Errorf("%w, and a SION archive needs this rank map", fs.ErrNotExist)}
	}
	if err != nil {
		return nil, err
	}
	m := &rankMap{places: map[uint64]place{}}
	scan := wire.Scanner{File: file, ChunkSize: mapChunkSize, ReadAhead: mapChunkSize}
	for chunk := int64(0); ; chunk++ {
		if err := scan.Enter(chunk); err != nil {
			return nil, err
		}
		c := &wire.Cursor{Data: scan.Window[scan.Pos:], BigEndian: scan.Fields.BigEndian}
		for {
			start := scan.Offset() + int64(len(c.Data)-c.Left())
			id := c.U8()
			err := m.add(id, c)
			if errors.Is(c.Err, wire.ErrShortRecord) {
				err = wire.ErrTruncated
			} else if c.Err != nil {
				err = c.Err
			}
			if err != nil {
				return nil, damageAt(path, start, err)
			}
			if id == idEndOfFile {
				return m, nil
			}
			if id == idEndOfChunk {
				break
			}
		}
	}
}

var errMapCounts = errors.New("the rank map does not agree with its own counts")

// add reads one record.
func (m *rankMap) add(id uint8, c *wire.Cursor) error {
	isSound := true
	switch id {
	case idEndOfChunk:
	case idCounts:
		isSound = m.containers == 0
		m.containers, m.ranksDeclared = c.Packed(4), c.Packed(4)
		c.Packed(4) // the number of locations
	case idRank:
		rank := c.Packed(4)
		m.current = place{c.Packed(4), c.Packed(4)}
		isSound = rank == m.ranks && m.locationsLeft == 0 && m.current.container < m.containers
		m.locationsLeft = c.Packed(4)
		m.ranks++
	case idLocation:
		isSound = m.locationsLeft > 0
		m.places[c.Packed(8)] = m.current
		m.locationsLeft--
	case idEndOfFile:
		isSound = m.locationsLeft == 0 && m.ranks == m.ranksDeclared && m.containers > 0 && m.containers <= m.ranks
	default:
		return wire.ErrNoSuchRecord
	}
	if !isSound {
		return errMapCounts
	}
	return nil
}
