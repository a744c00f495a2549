// Package wire knows the files, chunks, frames and numbers of OTF2, and nothing of what they mean.
package wire
