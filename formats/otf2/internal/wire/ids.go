package wire

// The ids of the records that code refers to. Each kind of file numbers its records anew.
const (
	// In event files, and the first two in snapshot files.
	IDTimestamp     = 5
	IDAttributes    = 6
	IDEnter         = 12
	IDLeave         = 13
	IDSend          = 14
	IDRecv          = 18
	IDMetricSample  = 31
	IDContextSample = 68

	IDSnapshotStart = 10

	// In local definitions.
	IDMappingTable = 5
	IDClockOffset  = 6

	// In global definitions.
	IDClock          = 5
	IDMetricInstance = 21
	IDCartCoordinate = 32
	IDContext        = 34
	IDSampler        = 36
	IDDirectory      = 39
	IDInterComm      = 43

	IDMarker = 6

	IDThumbnail       = 10
	IDThumbnailSample = 11
)

// SparseTable is the mode of a mapping table that lists pairs of ids.
const SparseTable = 1
