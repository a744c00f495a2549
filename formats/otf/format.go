// Package otf reads and writes OTF 1.x traces.
package otf

import "github.com/tracecvt/tracecvt/model"

// Format is Open Trace Format 1.
var Format = model.Format{Name: "otf", Title: "Open Trace Format 1", Endings: []string{".otf"}}
