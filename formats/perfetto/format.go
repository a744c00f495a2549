// Package perfetto writes Perfetto traces.
package perfetto

import "github.com/tracecvt/tracecvt/model"

// Format is Perfetto track events.
var Format = model.Format{Name: "perfetto", Title: "Perfetto track events", Endings: []string{".pftrace"}}
