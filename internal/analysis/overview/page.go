package overview

import (
	"bytes"
	_ "embed" // for the page
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// page is what the template is given.
type page struct {
	*picture
	Style  template.CSS
	Script template.JS
	Data   scriptData
	Gutter int // pixels for the names of the rows

	Activity      *image.Paletted
	ActivityMarks []mark
	Matrix        *matrixView
	Curves        []curveView
	MoreCurves    int
	Profile       *result.Profile
	Waits         *result.Waits
	Notes         []model.Note

	classes *classes
}

// ColorOf returns the colour of a region of the profile.
func (p *page) ColorOf(region string) color.Color { return palette[p.classes.byName[region]] }

// scriptData is what hovering and dragging need. Numbers in bytes are little-endian.
type scriptData struct {
	Times            []string // the edges of the columns
	Rows             []*row
	Cells            []byte // for each, two bytes that index Names, and one for a percentage
	Names            []string
	Classes          []string
	Activity, Totals []byte // for each column, or row: the share of each class as a float32
	Peers            []string
	Sums             []byte // of the matrix
	Curves           [][]string
	ColumnsPerPoint  int
	command
}

// WritePage writes the page. The inputs and flags are those that gave the trace, for the command of a box.
func (o *Overview) WritePage(out io.Writer, title string, inputs, flags []string) error {
	p := o.picture(title)
	page := &page{
		picture: p, Style: template.CSS(pageStyle), Script: template.JS(pageScript), Gutter: 48,
		Matrix: o.matrix.view(), Profile: o.profile, Waits: o.waits, Notes: o.Notes, classes: o.classes,
		Data: scriptData{Times: o.axis.times(), Rows: o.rows, ColumnsPerPoint: columnsPerPoint, command: newCommand(inputs, flags)},
	}
	for _, m := range p.RowMarks {
		page.Gutter = max(page.Gutter, 7*utf8.RuneCountInString(m.Text))
	}
	page.Activity, page.ActivityMarks = p.activityChart()
	page.Curves, page.MoreCurves = o.curves.views()
	data := &page.Data
	data.Cells, data.Names = o.packCells(p)
	data.Activity, data.Totals = packShares(p.activity), packShares(p.totals)
	for _, name := range o.classes.names {
		data.Classes = append(data.Classes, shortened(name, 80))
	}
	for _, curve := range page.Curves {
		data.Curves = append(data.Curves, curve.Texts)
	}
	if page.Matrix != nil {
		data.Peers, data.Sums = page.Matrix.names, page.Matrix.sums
	}
	parsed, err := template.New("page").Funcs(pageFunctions).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return parsed.Execute(out, page)
}

// activityChart stacks the classes of each column, up to the share that is ever busy.
func (p *picture) activityChart() (*image.Paletted, []mark) {
	const height = 140
	top := 0.001
	for _, column := range p.activity {
		top = max(top, column.sum())
	}
	top = min(float64(roundUp(uint64(1000*top), 1, 2, 3, 4, 5, 6, 8))/1000, 1)
	chart := blank(len(p.activity), height)
	for x := range p.activity {
		stack(&p.activity[x], height/top, func(c class, from, to int) { fill(chart, image.Rect(x, height-to, x+1, height-from), c) })
	}
	return chart, []mark{{0, fmt.Sprintf("%.3g%%", 100*top)}, {0.5, fmt.Sprintf("%.3g%%", 50*top)}, {1, "0"}}
}

// packCells names what dominates each cell. Once the names have used up their room, a class stands for its regions.
func (o *Overview) packCells(p *picture) (cells []byte, names []string) {
	room := 400 << 10
	for _, name := range append(o.classes.names[:], "no call") {
		names = append(names, shortened(name, 200))
	}
	indexOf := map[subject]int{}
	for _, row := range p.winners {
		for _, w := range row {
			index, isKnown := indexOf[w.subject]
			if !isKnown {
				index = int(w.class)
			}
			if !isKnown && w.class < activityCount && room > 0 {
				name := shortened(o.name(w.subject), 200)
				room -= len(template.JSEscapeString(name)) + 8 // which also keeps the index within two bytes
				index, names = len(names), append(names, name)
				indexOf[w.subject] = index
			}
			cells = append(binary.LittleEndian.AppendUint16(cells, uint16(index)), uint8(min(math.Ceil(100*float64(w.share)), 100)))
		}
	}
	return cells, names
}

func packShares(all []weights) (packed []byte) {
	for _, one := range all {
		packed = appendFloats(packed, one[:]...)
	}
	return packed
}

func appendFloats(packed []byte, values ...float64) []byte {
	for _, value := range values {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(float32(value)))
	}
	return packed
}

var pageFunctions = template.FuncMap{
	"name":     shortened,
	"duration": text.Duration,
	"bytes":    humanize.IBytes,
	"percent":  percent,
	"words":    strings.NewReplacer("_", " ").Replace,
	"share":    func(share float64) string { return fmt.Sprintf("%.3f%%", 100*share) },
	"over":     func(part, whole uint64) float64 { return float64(part) / float64(max(whole, 1)) },
	"number": func(n any) string {
		return humanize.Commaf(reflect.ValueOf(n).Convert(reflect.TypeFor[float64]()).Float())
	},
	"first":  func(n int, list reflect.Value) reflect.Value { return list.Slice(0, min(n, list.Len())) },
	"beyond": func(n int, list reflect.Value) int { return list.Len() - n },
	"hex": func(c color.Color) string {
		r, g, b, _ := c.RGBA()
		return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
	},
	"png": func(plot image.Image) (template.URL, error) {
		var encoded bytes.Buffer
		err := png.Encode(&encoded, plot)
		return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes())), err
	},
}
