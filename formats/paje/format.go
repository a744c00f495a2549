// Package paje writes Paje traces.
package paje

import "github.com/tracecvt/tracecvt/model"

// Format is Paje.
var Format = model.Format{Name: "paje", Title: "Paje", Endings: []string{".paje", ".trace"}}
