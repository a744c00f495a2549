package testkit

// Canvas builds a picture from slices and the ends of arrows, as a viewer does.
type Canvas struct {
	Picture
	open  map[Track][]slice
	tails map[uint64]Arrow
}

// Track is one stack of slices. A thread may have several, which their IDs tell apart.
type Track struct {
	Place
	ID uint64
}

type slice struct {
	Call
	category string
}

// Begin opens a slice.
func (c *Canvas) Begin(on Track, now int64, name, category string) {
	if c.open == nil {
		c.open = map[Track][]slice{}
	}
	c.open[on] = append(c.open[on], slice{Call{Place: on.Place, Name: name, Start: now}, category})
}

// End closes the innermost slice.
func (c *Canvas) End(on Track, now int64) {
	top := len(c.open[on]) - 1
	s := c.open[on][top]
	s.End = now
	c.open[on] = c.open[on][:top]
	if IsCall(s.category) {
		c.Calls = append(c.Calls, s.Call)
	}
}

// Tail starts an arrow.
func (c *Canvas) Tail(id uint64, arrow Arrow) {
	if c.tails == nil {
		c.tails = map[uint64]Arrow{}
	}
	c.tails[id] = arrow
}

// Head ends an arrow, which is lost unless it has started.
func (c *Canvas) Head(id uint64, at Place, now int64) {
	if arrow, started := c.tails[id]; started {
		arrow.To, arrow.Arrived = at, now
		c.Arrows = append(c.Arrows, arrow)
		delete(c.tails, id)
	}
}
