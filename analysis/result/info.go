package result

import (
	"time"

	"github.com/tracecvt/tracecvt/model"
)

// Summary describes one trace.
type Summary struct {
	Path        string            `json:"path"`
	Format      string            `json:"format"`
	Version     string            `json:"version"`
	Creator     string            `json:"creator"`
	Description string            `json:"description"`
	Machine     string            `json:"machine"`
	TraceID     string            `json:"trace_id"`
	Properties  map[string]string `json:"properties"`
	Storage     map[string]string `json:"storage"`
	Files       int               `json:"files"`
	Bytes       int64             `json:"size_bytes"`

	TicksPerSecond uint64    `json:"ticks_per_second"`
	ClockAssumed   bool      `json:"clock_assumed"`
	Date           time.Time `json:"date,omitzero"`
	Duration       float64   `json:"duration_seconds"`

	Nodes     int `json:"nodes"`
	Processes int `json:"processes"`
	Threads   int `json:"threads"`
	Locations int `json:"locations"`

	Counters []Counter `json:"counters"` // by name

	// Counted says that Events and Duration come from the events, and not from what the trace declares.
	Counted     bool                 `json:"counted"`
	Events      uint64               `json:"events"`
	EventKinds  map[model.Kind]int64 `json:"events_by_kind"`
	Derived     map[model.Kind]int64 `json:"derived_by_kind"`
	Definitions map[model.Kind]int64 `json:"definitions_by_kind"`
	// Warnings say what was odd, missing, mended or changed when the trace was read.
	Warnings []model.Note `json:"warnings"`
}

// Counter names a measured quantity.
type Counter struct {
	Name string `json:"name"`
	Unit string `json:"unit"`
	Mode string `json:"mode"` // such as "accumulated_start"
}
