// Package table writes a trace as a table.
package table

import "github.com/tracecvt/tracecvt/model"

// CSV is CSV table.
var CSV = model.Format{Name: "csv", Title: "CSV table", Endings: []string{".csv"}}

// Parquet is Parquet table.
var Parquet = model.Format{Name: "parquet", Title: "Parquet table", Endings: []string{".parquet"}}
