package model

import (
	"context"
	"io"
	"io/fs"
)

// Format describes a trace format and gives its decoder and encoder.
type Format struct {
	Name    string   // as given to --from and --to
	Title   string   // for people
	Endings []string // of a path that selects the format, in lower case with the dot; outputs get the first
	Holds   KindSet  // the kinds that the encoder can write
	Options []Option

	// Probe reports whether a file, judged by its content, is a trace of this format or the
	// file that names one. A damaged or unsupported trace counts, so that Open can say why.
	// Of a pipe or a compressed file, it may be given only the start.
	Probe func(part Part) bool
	// Open reads a trace's definitions, which include the clock's resolution. It is nil if the
	// format cannot be read.
	Open func(ctx context.Context, in Input) (Source, error)
	// Create makes an encoder. It returns an error only for a bad option, and touches no
	// file before the sink's Begin. It is nil if the format cannot be written.
	Create func(out Output) (Sink, error)

	// IsStream reports whether an output to this path is a single file written front to back,
	// which can be compressed or sent to standard output. Nil means never.
	IsStream func(path string) bool
	// Files lists the existing files that belong to the trace at path, whether or not the
	// trace is whole. Nil means only the file at path.
	Files func(path string) []string
	// AnchorOf returns the path of the file that would name the trace which a file, judged by its
	// name alone, is part of. Nil, or an empty path, means that it is part of none. If that file
	// is missing, Open is given an empty part in its place.
	AnchorOf func(path string) string
	// SetOf names the trace that a file is part of, for a format whose traces are sets of equal
	// files: those in one folder that get the same name form one trace. Nil, or an empty name,
	// means that the file stands alone.
	SetOf func(part Part) string
	// IsExport reports whether a file that Probe takes was made from another trace for a viewer.
	// A search passes such a file over if it finds other traces. Nil means never.
	IsExport func(part Part) bool
}

// Option is a setting of one format. The command offers it as a flag.
type Option struct {
	Name    string
	Default string // "false" makes the option a switch
	Usage   string
	Reading bool // the option belongs to the decoder and not to the encoder
	// Choices lists the values allowed, separated by spaces. If there are any, another is a usage error.
	Choices string
}

// Part is a file given as input, already decompressed.
type Part struct {
	io.ReaderAt
	Path string // for messages, and for finding the files beside it
	Size int64
	// FS is the folder that holds the file, in which a decoder finds the other files of the trace.
	// Its files must implement io.ReaderAt. Nil means the machine's own folder that Path names.
	FS fs.FS
}

// Input is what a decoder opens.
type Input struct {
	Parts   []Part            // more than one only for a format with SetOf
	Options map[string]string // has every option of the format
	Jobs    int               // how many goroutines a first pass may use; at least 1
	// Salvage asks the decoder to go on past damage that it meets while opening the trace, and
	// to record the gap with [Ledger.Miss]. The pipeline does the same for a reader's errors.
	Salvage bool
	// Shallow says that only the number, kind, location and time of events will be looked at,
	// so that a first pass may be left out if it only serves their arguments.
	Shallow bool
}

// Output is where an encoder writes.
type Output struct {
	// Path has the output's final name but lies in an empty private folder, from which all
	// that the encoder puts there is moved into place at the end.
	Path    string
	Stream  io.Writer         // takes the output instead of Path if the format's IsStream says so; buffered
	Options map[string]string // has every option of the format
	Jobs    int               // how many goroutines the encoder may use; at least 1
	// Scratch is the folder for the encoder's scratch files, from Begin on. Empty means the
	// system's temporary folder.
	Scratch string
}
