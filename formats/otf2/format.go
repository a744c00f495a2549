// Package otf2 reads and writes OTF2 archives.
package otf2

import "github.com/tracecvt/tracecvt/model"

// Format is Open Trace Format 2.
var Format = model.Format{Name: "otf2", Title: "Open Trace Format 2", Endings: []string{".otf2"}}
