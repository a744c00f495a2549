package overview

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/text"
)

// picture is the timeline as both the page and the PNG show it.
type picture struct {
	Title, Subtitle     string
	Timeline            *image.Paletted // a column is one pixel wide
	Totals              *image.Paletted // beside it: each row's time by class
	TimeMarks, RowMarks []mark
	Labels              []label
	Legend              []legendEntry

	RowHeight int
	winners   [][]winner // by row and column
	activity  []weights  // by column
	totals    []weights  // by row
}

type weights [classCount]float64

func (w *weights) sum() (sum float64) {
	for _, weight := range w {
		sum += weight
	}
	return sum
}

// winner is what dominates a cell.
type winner struct {
	subject
	share, busy float32 // of the cell: the winner's, and that of all calls
}

// subject is a class, and for one of many regions its sample.
type subject struct {
	class   class
	region  relate.Region
	isMixed bool
}

// label names a run of cells inside the timeline. Its measures are shares of the timeline's.
type label struct {
	Left, Top, Width float64
	Text             string
	IsOnDark         bool
}

type legendEntry struct {
	Color color.Color
	Text  string
	Share string
}

const (
	lettersHigh = 14 // pixels that a line of text needs
	totalsWidth = 100
)

func (o *Overview) picture(title string) *picture {
	// A thread that is declared and never runs is not worth a row, but a rank is.
	o.rows = slices.DeleteFunc(o.rows, func(r *row) bool {
		return r.cells == nil && (r.depth > 0 || o.layout.Thread(r.locations[0]) > 0)
	})
	p := &picture{
		Title: shortened(title, 100), TimeMarks: o.axis.marks(), RowHeight: min(768/max(len(o.rows), 1), 32),
		activity: make([]weights, o.axis.columns()), totals: make([]weights, len(o.rows)),
	}
	height := max(len(o.rows), 1) * p.RowHeight
	p.Timeline, p.Totals = blank(o.axis.columns(), height), blank(totalsWidth, height)
	locations := 0
	for _, r := range o.rows {
		if r.depth == 0 {
			locations += len(r.locations)
		}
	}
	ground := class(noCall)
	hasThreads := len(slices.CompactFunc(slices.Clone(o.rows), func(a, b *row) bool { return a.First == b.First })) < len(o.rows)
	for y, r := range o.rows {
		// Where ranks have several rows, shading shows which belong together.
		if y > 0 && r.First != o.rows[y-1].First && hasThreads {
			ground = noCall + shaded - ground
		}
		fill(p.Timeline, image.Rect(0, y*p.RowHeight, o.axis.columns(), (y+1)*p.RowHeight), ground)
		p.addRow(y, r, locations)
		if p.RowHeight >= lettersHigh {
			p.Labels = append(p.Labels, o.labels(p.winners[y], float64(y)/float64(len(o.rows)))...)
		}
	}
	p.RowMarks = rowMarks(o.rows, p.RowHeight)
	p.Legend, p.Subtitle = o.legend(p.activity), o.subtitle(locations)
	return p
}

// legend lists the classes that have time, with their shares of it.
func (o *Overview) legend(activity []weights) (legend []legendEntry) {
	var total weights
	for _, column := range activity {
		for c, weight := range column {
			total[c] += weight
		}
	}
	for _, c := range stacking {
		if total[c] > 0 {
			legend = append(legend, legendEntry{palette[c], shortened(o.classes.names[c], 44), percent(total[c] / total.sum())})
		}
	}
	return legend
}

func blank(width, height int) *image.Paletted {
	canvas := image.NewPaletted(image.Rect(0, 0, width, height), palette)
	fill(canvas, canvas.Rect, noCall)
	return canvas
}

func fill(canvas *image.Paletted, area image.Rectangle, c class) {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			canvas.SetColorIndex(x, y, uint8(c))
		}
	}
}

// stack calls paint for each class, with its part of a bar in which a weight of one has this length.
func stack(w *weights, length float64, paint func(c class, from, to int)) {
	from := 0.5
	for _, c := range stacking {
		to := from + w[c]*length
		paint(c, int(from), int(to))
		from = to
	}
}

func (p *picture) addRow(y int, r *row, allLocations int) {
	top, height := y*p.RowHeight, p.RowHeight-min(p.RowHeight/4, 1)
	winners := slices.Repeat([]winner{{subject: subject{class: noCall}}}, len(p.activity))
	locations := float64(len(r.locations))
	for x := range r.cells {
		cell, w := &r.cells[x], &winners[x]
		for c, weight := range cell.weights {
			share := float64(weight) / whole / locations
			w.busy += float32(share)
			if float32(share) > w.share {
				w.class, w.share = class(c), float32(share)
			}
			p.totals[y][c] += share / float64(len(winners))
			if r.depth == 0 {
				p.activity[x][c] += share * locations / float64(allLocations)
			}
		}
		if w.class < activityCount {
			w.region, w.isMixed = cell.samples[w.class].region, cell.samples[w.class].isMixed
		}
		// A cell is as high as it is busy, so that a device with a kernel now and then does not look full.
		filled := min(int(math.Ceil(float64(w.busy)*float64(height))), height)
		fill(p.Timeline, image.Rect(x, top+height-filled, x+1, top+height), w.class)
	}
	stack(&p.totals[y], totalsWidth, func(c class, from, to int) { fill(p.Totals, image.Rect(from, top, to, top+height), c) })
	p.winners, r.cells = append(p.winners, winners), nil
}

func (o *Overview) name(s subject) string {
	switch {
	case s.class == noCall:
		return "no call"
	case s.class >= activityCount:
		return o.classes.names[s.class]
	case s.isMixed:
		return o.classes.names[s.class] + ", such as " + naming.Region(o.defs, s.region)
	default:
		return naming.Region(o.defs, s.region)
	}
}

// labels names the long runs of one region in a row.
func (o *Overview) labels(row []winner, top float64) (labels []label) {
	const narrowest, lettersAcross = 0.04, 250
	for from, to := 0, 0; from < len(row); from = to {
		first := row[from]
		isAlike := func(w winner) bool { return w.subject == first.subject && w.busy > 0.7 }
		for to = from + 1; to < len(row) && isAlike(first) && isAlike(row[to]); {
			to++
		}
		if width := float64(to-from) / float64(len(row)); width >= narrowest && isAlike(first) && !first.isMixed {
			name := shortened(o.name(first.subject), int(width*lettersAcross))
			labels = append(labels, label{float64(from) / float64(len(row)), top, width, name, first.class.isDark()})
		}
	}
	return labels
}

// rowMarks names every row if there is room, and otherwise some that begin a rank.
func rowMarks(rows []*row, rowHeight int) (marks []mark) {
	every := 1
	if rowHeight < lettersHigh {
		every = int(roundUp(uint64(divideUp(2*lettersHigh, rowHeight)), 1, 2, 5))
	}
	next := 0
	for y, r := range rows {
		beginsRank := y == 0 || r.First != rows[y-1].First
		isFewRanks := rows[len(rows)-1].Last-rows[0].First < 2
		if y >= next && (beginsRank || every == 1 || isFewRanks) {
			marks = append(marks, mark{(float64(y) + 0.5) / float64(len(rows)), shortened(r.label, mostLabelLetters)})
			next = y + every
		}
	}
	return marks
}

// shortened makes a name printable, and cuts it to so many letters.
func shortened(name string, letters int) string {
	name = text.Printable(name[:min(len(name), utf8.UTFMax*(letters+1))])
	if runes := []rune(name); len(runes) > letters {
		return string(runes[:letters-1]) + "…"
	}
	return name
}

func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
