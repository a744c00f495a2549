package wire

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// LocationFiles returns the files with an ending, which may be empty, in the folder of an archive's locations.
func LocationFiles(anchor model.Part, ending string) []model.Part {
	folder := ArchiveAt(anchor.Path).Folder
	entries, _ := fileio.List(anchor, folder) // a folder that cannot be listed has no files to offer
	var files []model.Part
	for _, entry := range entries {
		if !locationName.MatchString(entry.Name()) || !strings.HasSuffix(entry.Name(), ending) {
			continue
		}
		if file, err := fileio.Beside(anchor, filepath.Join(folder, entry.Name())); err == nil {
			files = append(files, file)
		}
	}
	return files
}

// InferStorage takes the byte order and the chunk sizes from the files beside a damaged anchor.
func (a *Anchor) InferStorage(anchor model.Part) {
	events, definitions := LocationFiles(anchor, EventFile), LocationFiles(anchor, LocalFile)
	if global, err := fileio.Beside(anchor, ArchiveAt(anchor.Path).Definitions()); err == nil {
		definitions = append(definitions, global)
	}
	a.EventChunk, a.DefChunk = chunkSizeOf(events, a.EventChunk), chunkSizeOf(definitions, a.DefChunk)
	for _, file := range events {
		if head := fileio.Head(file, 2); len(head) == 2 && isChunkStart(head) {
			a.BigEndian = head[1] == markBigEndian
			break
		}
	}
}

// chunkSizeOf returns where a file begins its second chunk. If none does, any size that holds each file will do.
func chunkSizeOf(files []model.Part, usual int64) int64 {
	size := usual
	for _, file := range files {
		if file.Size <= MinChunkSize {
			continue
		}
		if second := secondChunk(fileio.Head(file, MaxChunkSize+chunkHeaderSize)); IsChunkSize(second) {
			return second
		}
		if file.Size > usual {
			size = MaxChunkSize
		}
	}
	return size
}

// secondChunk finds the header that goes on counting events where the first one stops, or returns 0.
func secondChunk(data []byte) int64 {
	if len(data) < MinChunkSize || !isChunkStart(data) {
		return 0
	}
	var order binary.ByteOrder = binary.LittleEndian
	if data[1] == markBigEndian {
		order = binary.BigEndian
	}
	// It follows the end of the first chunk, and has the byte order and its first event's number.
	pattern := append([]byte{idEndOfChunk, IDChunkHeader, data[1]}, make([]byte, 8)...)
	order.PutUint64(pattern[3:], order.Uint64(data[chunkHeaderSize-8:])+1)
	offset := bytes.Index(data[MinChunkSize-1:], pattern)
	if offset < 0 {
		return 0
	}
	return int64(MinChunkSize + offset)
}
