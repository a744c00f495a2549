// Package kit makes a decoder out of one parser that names things as it meets them.
//
// [Decoder.Open] runs the parser over each [File] for the definitions, and again for the events.
// It does the rest: ids, placeholders, processes and the MPI world, batches, progress, salvage
// and sorting. docs/decoders.md shows how to use it.
//
// A format that keeps its ids and records for a copy builds its own definitions, and takes the
// parts by themselves: [FirstPass], [Gaps], [Uses] and [NewSource].
package kit
