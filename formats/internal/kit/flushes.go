package kit

import "github.com/tracecvt/tracecvt/model"

// BeginFlush adds a BufferFlush whose end is a record of its own, for [File.EndFlush]. One that
// never ends has no length.
func (f *File) BeginFlush(at location, time uint64) {
	if f.facts != nil {
		if f.facts.flushing == nil {
			f.facts.flushing = map[location]int{}
		}
		f.facts.flushing[at] = len(f.flushStops)
		f.flushStops = append(f.flushStops, time)
	}
	stop := time
	if f.flushes < len(f.flushStops) {
		stop = f.flushStops[f.flushes]
	}
	f.flushes++
	f.Add(model.BufferFlush, at, time).Control().Stop = stop
}

// EndFlush ends the latest flush of a location, if that is still open.
func (f *File) EndFlush(at location, time uint64) {
	if f.facts == nil {
		return
	}
	if i, isOpen := f.facts.flushing[at]; isOpen {
		f.flushStops[i] = max(f.flushStops[i], time)
		delete(f.facts.flushing, at)
	}
}
