// Package extension spells what VTF3's confirmed records cannot hold as the text of comments:
// counters, their values, and the threads, processes and nodes behind the CPUs.
//
// The spelling is described in docs/formats/vtf3.md. Files have it for good, so a change takes a new version.
package extension

import (
	"bytes"
	"strings"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// Version is that of the spelling.
const Version = "1"

// Setting names the version among the storage settings of a trace that was read with its extension.
const Setting = "extension"

const (
	sign         = "@tracecvt"
	firstPrefix  = sign + " "
	nextPrefix   = sign + "+ "
	continued    = `\` // ends each comment of a record but the last
	markerPrefix = firstPrefix + markerWord + " "

	// Marker is the comment that opens an extended file.
	Marker = markerPrefix + Version

	// maxComment keeps a whole line below 256 bytes. Vampirtrace's reader keeps 300 bytes of a text.
	maxComment = 200
)

// The first words of the records that are no definitions.
const (
	markerWord  = "extension"
	sampleWord  = "sample"
	commentWord = "comment"
	rangeWord   = "range"
)

// VersionOf returns the version of a file's extension, or "" if it has none.
//
// The marker counts only as the first record, and with the producer after it. No release writes a
// source's comment before the producer, so such a comment cannot pass for a marker.
func VersionOf(part model.Part) string {
	in := wire.NewScanner(part, wire.ScanOptions{Buffer: 4 << 10})
	defer in.Close()
	var r wire.Record
	if in.Next(&r) != nil || r.Code != wire.CodeComment || r.IsEvent {
		return ""
	}
	version, isMarker := strings.CutPrefix(string(r.Text), markerPrefix)
	if !isMarker || in.Next(&r) != nil || r.Code != wire.CodeCreator && r.Code != wire.CodeVersion {
		return ""
	}
	return strings.TrimSpace(version)
}

// Resembles reports whether a source's comment has to be written with [AppendComment] in an extended file.
func Resembles(comment []byte) bool { return bytes.HasPrefix(comment, []byte(sign)) }

// AppendComment spells the record that stands for a source's comment.
func AppendComment(record, comment []byte) []byte {
	return append(append(record, commentWord+" "...), escape(string(comment))...)
}

// Splitter divides records into the texts of comments.
type Splitter struct{ text []byte }

// Split calls put with each text, which lasts until put returns.
func (s *Splitter) Split(record []byte, put func(text []byte)) {
	const room = maxComment - len(nextPrefix) - len(continued)
	for prefix := firstPrefix; len(record) > 0; prefix = nextPrefix {
		length := min(len(record), room)
		s.text = append(append(s.text[:0], prefix...), record[:length]...)
		record = record[length:]
		if len(record) > 0 {
			s.text = append(s.text, continued...)
		}
		put(s.text)
	}
}
