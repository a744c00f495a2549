// Package chrome writes Chrome's JSON trace format.
package chrome

import "github.com/tracecvt/tracecvt/model"

// Format is Chrome trace events, JSON.
var Format = model.Format{Name: "chrome", Title: "Chrome trace events, JSON", Endings: []string{".json"}}
