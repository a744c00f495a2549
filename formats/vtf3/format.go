// Package vtf3 reads and writes VTF3 traces.
package vtf3

import "github.com/tracecvt/tracecvt/model"

// ASCII is Vampir Trace Format 3, ASCII.
var ASCII = model.Format{Name: "vtf3", Title: "Vampir Trace Format 3, ASCII", Endings: []string{".vtf", ".vpt", ".pv", ".avt"}}

// Binary is Vampir Trace Format 3, binary.
var Binary = model.Format{Name: "vtf3-binary", Title: "Vampir Trace Format 3, binary", Endings: []string{".bvt", ".bpv"}}
