package overview

import (
	"errors"
	"image"
	"image/color"
	"image/png"
	"io"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// The measures of the PNG, in pixels.
const (
	margin       = 16
	headHeight   = 60
	lineHeight   = 20
	plotWidth    = 1000 // of the timeline
	swatchLength = 12
)

var ink, faintInk = rgb(0x1a1a1a), rgb(0x5f5f5f)

// sheet is an image to write on.
type sheet struct {
	*image.RGBA
	face font.Face
}

func (s *sheet) width(text string) int { return font.MeasureString(s.face, text).Ceil() }

// fit shortens a text to a width.
func (s *sheet) fit(text string, width int) string {
	fitted := text
	for letters := len(text); letters > 0 && s.width(fitted) > width; letters-- {
		fitted = shortened(text, letters)
	}
	return fitted
}

// write centres a text on y. With an alignment of 0 it starts at x, and with 1 it ends there.
func (s *sheet) write(text string, x, y int, alignment float64, c color.Color) {
	x -= int(alignment * float64(s.width(text)))
	drawer := font.Drawer{Dst: s.RGBA, Src: image.NewUniform(c), Face: s.face, Dot: fixed.P(x, y+4)}
	drawer.DrawString(text)
}

func (s *sheet) fill(area image.Rectangle, c color.Color) {
	draw.Draw(s.RGBA, area, image.NewUniform(c), image.Point{}, draw.Src)
}

func (s *sheet) plot(area image.Rectangle, plot image.Image) {
	s.fill(area.Inset(-1), palette[0])
	draw.NearestNeighbor.Scale(s.RGBA, area, plot, plot.Bounds(), draw.Src, nil)
}

func (p *picture) writePNG(out io.Writer) error {
	letters, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return err
	}
	small, err := opentype.NewFace(letters, &opentype.FaceOptions{Size: 12, DPI: 72, Hinting: font.HintingFull})
	large, otherErr := opentype.NewFace(letters, &opentype.FaceOptions{Size: 17, DPI: 72, Hinting: font.HintingFull})
	if err := errors.Join(err, otherErr); err != nil {
		return err
	}
	s := &sheet{face: small}
	left := 2 * margin
	for _, m := range p.RowMarks {
		left = max(left, margin+s.width(m.Text)+8)
	}
	timeline := image.Rect(left, headHeight, left+plotWidth, headHeight+p.Timeline.Rect.Dy())
	totals := p.Totals.Rect.Add(image.Pt(timeline.Max.X+margin, headHeight))
	s.RGBA = image.NewRGBA(image.Rect(0, 0, totals.Max.X+margin, timeline.Max.Y+(classCount+3)*lineHeight))
	s.fill(s.Rect, color.White)
	heading := &sheet{s.RGBA, large}
	heading.write(heading.fit(p.Title, plotWidth), left, margin+4, 0, ink)
	s.write(p.Subtitle, left, margin+4+lineHeight, 0, faintInk)
	s.write("whole row", totals.Min.X, headHeight-12, 0, faintInk)
	s.plot(timeline, p.Timeline)
	s.plot(totals, p.Totals)
	p.annotate(s, timeline)
	bottom := p.writeLegend(s, image.Pt(left, timeline.Max.Y+2*lineHeight))
	return png.Encode(out, s.SubImage(image.Rect(0, 0, s.Rect.Dx(), bottom+margin)))
}

func (p *picture) annotate(s *sheet, timeline image.Rectangle) {
	across := func(share float64) int { return timeline.Min.X + int(share*float64(timeline.Dx())) }
	down := func(share float64) int { return timeline.Min.Y + int(share*float64(timeline.Dy())+0.5) }
	for _, m := range p.TimeMarks {
		s.fill(image.Rect(0, 0, 1, 5).Add(image.Pt(across(m.At), timeline.Max.Y)), faintInk)
		s.write(m.Text, across(m.At), timeline.Max.Y+lettersHigh, 0.5, faintInk)
	}
	for _, m := range p.RowMarks {
		s.write(m.Text, timeline.Min.X-8, down(m.At), 1, faintInk)
	}
	for _, l := range p.Labels {
		area := image.Rect(across(l.Left), down(l.Top), across(l.Left+l.Width), down(l.Top)+p.RowHeight)
		c := color.Color(ink)
		if l.IsOnDark {
			c = color.White
		}
		s.fill(image.Rect(area.Min.X, area.Min.Y, area.Min.X+1, area.Max.Y), color.White)
		s.write(s.fit(l.Text, area.Dx()-6), area.Min.X+4, area.Min.Y+p.RowHeight/2, 0, c)
	}
}

// writeLegend sets the entries in lines, and returns where the last ends.
func (p *picture) writeLegend(s *sheet, start image.Point) (bottom int) {
	at := start
	for _, entry := range p.Legend {
		width := swatchLength + 6 + s.width(entry.Text+" "+entry.Share)
		if at.X+width > s.Rect.Dx()-margin {
			at = image.Pt(start.X, at.Y+lineHeight)
		}
		s.fill(image.Rect(0, -swatchLength/2, swatchLength, swatchLength/2).Add(at), entry.Color)
		s.write(entry.Text, at.X+swatchLength+6, at.Y, 0, ink)
		s.write(entry.Share, at.X+width, at.Y, 1, faintInk)
		at.X += width + lineHeight
	}
	return at.Y + swatchLength/2
}
