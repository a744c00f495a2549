package read

import "github.com/tracecvt/tracecvt/internal/seek"

// These methods make a reader a seek.Reader.

func (r *reader) Bookmark() (seek.Bookmark, bool) {
	mark := seek.Bookmark{Offset: r.chunk * r.decoder.ChunkSize, Time: r.decoder.time, Events: r.events}
	if r.isBegun {
		mark.Offset = r.decoder.Offset()
	}
	return mark, r.end == nil && r.damage == nil
}

func (r *reader) Resume(mark seek.Bookmark) error {
	d := r.decoder
	r.chunk, r.isBegun, r.events = mark.Offset/d.ChunkSize, mark.Offset%d.ChunkSize != 0, mark.Events
	if !r.isBegun {
		return nil
	}
	d.time, d.hasTime = mark.Time, true
	return d.EnterAt(mark.Offset)
}

func (r *reader) SkipChunk() {
	if r.isBegun && r.chunk+1 < r.decoder.Chunks() {
		r.chunk, r.isBegun = r.chunk+1, false
	}
}
