package schema

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// The names in Header.Storage that the encoder reads back.
const (
	settingEventChunk = "event_chunk_size"
	SettingDefChunk   = "definition_chunk_size"
	settingSnapshots  = "snapshots"
	SettingByteOrder  = "byte_order"
	ValueBigEndian    = "big-endian"
)

// HeaderOf returns what an anchor says about its trace.
func HeaderOf(a *wire.Anchor) model.Header {
	byteOrder := "little-endian"
	if a.BigEndian {
		byteOrder = ValueBigEndian
	}
	substrate := "posix"
	if a.IsSION() {
		substrate = "sion"
	}
	return model.Header{
		Format: FormatName, Version: fmt.Sprintf("%d.%d.%d", a.Library[0], a.Library[1], a.Library[2]),
		Creator: a.Creator, Description: a.Description, Machine: a.Machine, TraceID: a.TraceID, Properties: a.Properties,
		Storage: []model.Setting{
			{Name: settingEventChunk, Value: fmt.Sprint(a.EventChunk)},
			{Name: SettingDefChunk, Value: fmt.Sprint(a.DefChunk)},
			{Name: "substrate", Value: substrate},
			{Name: "compression", Value: "none"},
			{Name: SettingByteOrder, Value: byteOrder},
			{Name: settingSnapshots, Value: fmt.Sprint(a.Snapshots)},
			{Name: "thumbnails", Value: fmt.Sprint(a.Thumbnails)},
		},
	}
}

// KeepStorage takes over how the OTF2 archive with this header was stored.
func KeepStorage(a *wire.Anchor, h *model.Header) {
	for _, setting := range h.Storage {
		switch n, _ := strconv.ParseInt(setting.Value, 10, 64); {
		case setting.Name == settingEventChunk && wire.IsChunkSize(n):
			a.EventChunk = n
		case setting.Name == SettingDefChunk && wire.IsChunkSize(n):
			a.DefChunk = n
		case setting.Name == settingSnapshots:
			a.Snapshots = uint32(n)
		}
	}
	// A newer release stays named, since the copy has that release's values and records.
	var library [3]uint8
	_, err := fmt.Sscanf(h.Version, "%d.%d.%d", &library[0], &library[1], &library[2])
	if err == nil && bytes.Compare(library[:], a.Library[:]) > 0 {
		a.Library = library
	}
}

// FormatName is the Format of a header that was read from OTF2.
const FormatName = "otf2"
