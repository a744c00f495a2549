// Package eztrace reads and writes EZTrace 1.x traces.
package eztrace

import "github.com/tracecvt/tracecvt/model"

// Format is EZTrace 1.x and LiTL.
var Format = model.Format{Name: "eztrace", Title: "EZTrace 1.x and LiTL", Endings: []string{".litl"}}
