// Package wire has the bytes of EZTrace 1.x that reading and writing share: the codes of events,
// the fields of their payloads, the names of files, and the extension records. Package litl has
// the container around them.
package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
)

const (
	// FormatName is the format's name in a trace's header.
	FormatName = "eztrace"
	// Resolution is the ticks in a second.
	Resolution = 1e9
	// FileStem and a rank are the name of a file that is written.
	FileStem = "tracecvt_eztrace_log_rank_"
)

// RankFile matches the name of a rank file, with its stem and its rank.
var RankFile = regexp.MustCompile(`^(.+)_rank_(\d+(?:_\d+)*)$`)

// BareName names an event of a LiTL file that EZTrace did not record.
func BareName(code uint32) string { return fmt.Sprintf("LiTL event %#x", code) }

// Fields is a payload: what has not been read of it, or what has been written so far. Whoever
// reads has checked its length.
type Fields []byte

var little = binary.LittleEndian

// Int reads a C int.
func (f *Fields) Int() int32 {
	v := little.Uint32(*f)
	*f = (*f)[4:]
	return int32(v)
}

// Length reads a size in bytes, which EZTrace cuts to 32 bits.
func (f *Fields) Length() uint64 { return uint64(uint32(f.Int())) }

// Word reads a pointer or a size_t.
func (f *Fields) Word() uint64 {
	v := little.Uint64(*f)
	*f = (*f)[8:]
	return v
}

// LastWord returns the word at the end, where calls have the handle of their communicator.
func (f Fields) LastWord() uint64 { return little.Uint64(f[len(f)-8:]) }

// Text returns the string of a raw event.
func (f Fields) Text() []byte {
	if end := bytes.IndexByte(f, 0); end >= 0 {
		return f[:end]
	}
	return f
}

// PutInt appends a C int.
func (f Fields) PutInt(v int32) Fields { return little.AppendUint32(f, uint32(v)) }

// PutWord appends a pointer or a size_t.
func (f Fields) PutWord(v uint64) Fields { return little.AppendUint64(f, v) }
