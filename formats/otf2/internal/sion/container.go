package sion

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// Where the header has its fields.
const (
	atByteOrder = 4
	atFormat    = 16
	atBlockSize = 20
	atSlots     = 24
	atNumber    = 32
	atFlags     = 36
	atRanks     = 1076 // then come the cell sizes, and the tail

	tailSize = 12 // the number of rows, and the offset of the trailer
)

// What a container may hold.
const (
	magic         = "sion"
	knownFormat   = 5
	inlineEntries = 51

	maxSlots    = 1 << 22
	maxCellSize = 1 << 40
)

// container is a header, a grid of cells with a column for each slot, and a trailer that says how
// much of each cell is used.
type container struct {
	file  model.Part
	spend func(pieces int64) error
	order binary.ByteOrder

	cellSizes    []int64 // by slot
	rowSize      int64
	first        int64 // the offset of the first cell
	isFirst      bool
	lacksTrailer bool
}

func (c *container) damage(offset int64, cause error) error {
	return damageAt(c.file.Path, offset, cause)
}

// unsupported is no damage, unless other containers of the archive could be read.
func (c *container) unsupported(offset int64, cause error) error {
	if c.isFirst {
		return fmt.Errorf("%s: %w", c.file.Path, cause)
	}
	return c.damage(offset, cause)
}

// read allocates nothing for bytes that the file does not have.
func (c *container) read(offset, size int64) ([]byte, error) {
	if size > c.file.Size-offset {
		return nil, c.damage(c.file.Size, wire.ErrTruncated)
	}
	data := make([]byte, size)
	if n, err := c.file.ReadAt(data, offset); n < len(data) {
		return nil, c.damage(offset, fileio.Cause(err))
	}
	return data, nil
}

func (c *container) readHeader(number uint64) error {
	if start := string(fileio.Head(c.file, len(magic))); len(start) == len(magic) && start != magic {
		return c.damage(0, errors.New("not a SION container"))
	}
	header, err := c.read(0, atRanks)
	if err != nil {
		return err
	}
	c.order = binary.LittleEndian
	if header[atByteOrder]&1 == 1 {
		c.order = binary.BigEndian
	}
	field := func(offset int) int64 { return int64(c.order.Uint32(header[offset:])) }
	slots, block, mode := field(atSlots), field(atBlockSize), c.order.Uint64(header[atFlags:])>>32
	switch {
	case field(atFormat) != knownFormat:
		return c.unsupported(atFormat, fmt.Errorf("SION container format %d is not supported, only %d (OTF2 1.5 and later)", field(atFormat), knownFormat))
	case mode != inlineEntries:
		return c.unsupported(atFlags, fmt.Errorf("SION key-value mode %d is not supported, only the inline mode %d (OTF2 1.5 and later)", mode, inlineEntries))
	case block == 0:
		return c.damage(atBlockSize, errors.New("the block size is 0"))
	case slots == 0 || slots > maxSlots:
		return c.damage(atSlots, fmt.Errorf("%d slots, where 1 to %d are allowed", slots, maxSlots))
	case uint64(field(atNumber)) != number:
		return c.damage(atNumber, fmt.Errorf("this is container %d, under the name of another", field(atNumber)))
	}
	if err := c.readCellSizes(slots); err != nil {
		return err
	}
	c.first = (c.tailOffset() + tailSize + block - 1) / block * block
	return nil
}

func (c *container) readCellSizes(slots int64) error {
	start := atRanks + 8*slots
	table, err := c.read(start, 8*slots)
	if err != nil {
		return err
	}
	for slot := range slots {
		size := c.order.Uint64(table[8*slot:])
		if size == 0 || size > maxCellSize {
			return c.damage(start+8*slot, fmt.Errorf("a cell size of %d is not valid", size))
		}
		c.cellSizes = append(c.cellSizes, int64(size))
		c.rowSize += int64(size)
	}
	return nil
}

func (c *container) tailOffset() int64 { return atRanks + 16*int64(len(c.cellSizes)) }

// readTrailer returns the content of each slot.
func (c *container) readTrailer() ([]joined, error) {
	tail, err := c.read(c.tailOffset(), tailSize)
	if err != nil {
		return nil, err
	}
	rows, trailer := int64(c.order.Uint32(tail)), int64(c.order.Uint64(tail[4:]))
	switch {
	case rows == 0:
		return nil, c.damage(c.tailOffset(), errors.New("the container was never closed"))
	case trailer < c.first || (trailer-c.first)%rows != 0 || (trailer-c.first)/rows != c.rowSize:
		return nil, c.damage(c.tailOffset(), errors.New("the place of the trailer does not fit the number and size of the cells"))
	case trailer > c.file.Size:
		return nil, c.damage(c.file.Size, wire.ErrTruncated)
	}
	slots := int64(len(c.cellSizes))
	if err := c.spend(rows * slots); err != nil {
		return nil, err
	}
	start := trailer + 8*slots // past each slot's number of cells, which follows from their use
	table, err := c.read(start, 8*rows*slots)
	if err != nil {
		return nil, err
	}
	contents, offset := make([]joined, slots), c.first
	for cell := range rows * slots {
		used, size := c.order.Uint64(table[8*cell:]), c.cellSizes[cell%slots]
		if used > uint64(size) {
			return nil, c.damage(start+8*cell, fmt.Errorf("%d bytes are said to be used of a cell of %d", used, size))
		}
		contents[cell%slots].add(c.file.ReaderAt, offset, int64(used))
		offset += size
	}
	return contents, nil
}

// assumeFullCells does without the trailer: a writer fills each cell before it takes the next, and
// leaves zeros after its last entry.
func (c *container) assumeFullCells() ([]joined, error) {
	c.lacksTrailer = true
	contents := make([]joined, len(c.cellSizes))
	for slot, offset := 0, c.first; offset < c.file.Size; slot = (slot + 1) % len(contents) {
		if err := c.spend(1); err != nil {
			return nil, err
		}
		contents[slot].add(c.file.ReaderAt, offset, min(c.cellSizes[slot], c.file.Size-offset))
		offset += c.cellSizes[slot]
	}
	return contents, nil
}
