package timelinetest

import (
	"strconv"
	"strings"
)

// Reader builds a picture from slices and the ends of arrows, as a viewer does.
type Reader struct {
	Picture
	open  map[Place][]slice
	tails map[uint64]Arrow
}

type slice struct {
	Call
	category string
}

// Begin opens a slice.
func (r *Reader) Begin(at Place, now int64, name, category string) {
	if r.open == nil {
		r.open = map[Place][]slice{}
	}
	r.open[at] = append(r.open[at], slice{Call{Place: at, Name: name, Start: now}, category})
}

// End closes the innermost slice.
func (r *Reader) End(at Place, now int64) {
	top := len(r.open[at]) - 1
	s := r.open[at][top]
	if r.open[at], s.End = r.open[at][:top], now; IsCall(s.category) {
		r.Calls = append(r.Calls, s.Call)
	}
}

// Tail starts an arrow.
func (r *Reader) Tail(id uint64, arrow Arrow) {
	if r.tails == nil {
		r.tails = map[uint64]Arrow{}
	}
	r.tails[id] = arrow
}

// Head ends an arrow, which is lost unless it has started.
func (r *Reader) Head(id uint64, at Place, now int64) {
	if arrow, started := r.tails[id]; started {
		arrow.To, arrow.Arrived = at, now
		r.Arrows = append(r.Arrows, arrow)
		delete(r.tails, id)
	}
}

// Digits reads a decimal number as if it had no point. It returns -1 for anything else.
func Digits(decimal string) int64 {
	n, err := strconv.ParseInt(strings.Replace(decimal, ".", "", 1), 10, 64)
	if err != nil {
		return -1
	}
	return n
}
