package overview

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"sync"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

const mostMatrixRows = 192

// matrix sums the messages between groups of ranks. The profile has only the busiest pairs, which
// would leave holes in an all-to-all.
type matrix struct {
	groups  [][]int // of ranks
	groupOf []int16 // by location; -1 for none
	senders []sender
}

type sender struct {
	sync.Mutex
	bytes, messages []uint64 // by the receiver's group
}

func newMatrix(defs *model.Definitions, processes []topology.Process) *matrix {
	m := &matrix{groupOf: slices.Repeat([]int16{-1}, defs.Locations.Len()+1)}
	for group := range slices.Chunk(processes, groupSize(len(processes), mostMatrixRows)) {
		var ranks []int
		for _, p := range group {
			ranks = append(ranks, p.Number)
			for _, loc := range p.Locations {
				m.groupOf[loc] = int16(len(m.groups))
			}
		}
		m.groups = append(m.groups, ranks)
	}
	m.senders = make([]sender, len(m.groups))
	for i := range m.senders {
		m.senders[i].bytes, m.senders[i].messages = make([]uint64, len(m.groups)), make([]uint64, len(m.groups))
	}
	return m
}

func (m *matrix) add(send *model.Event) {
	from, to := m.groupOf[send.Location], m.groupOf[send.Message().Peer]
	if from < 0 || to < 0 {
		return
	}
	s := &m.senders[from]
	s.Lock()
	s.bytes[to] = relate.Plus(s.bytes[to], send.Message().Bytes)
	s.messages[to]++
	s.Unlock()
}

// shades has white for no message, and then ever darker blues.
var shades = color.Palette{rgb(0xffffff), rgb(0xb5d4e9), rgb(0x8abfdd), rgb(0x5da5d1), rgb(0x3787c0), rgb(0x1967ad), rgb(0x08488e), rgb(0x081d58)}

// matrixView is the matrix as the page has it.
type matrixView struct {
	Image       *image.Paletted
	Marks       []mark
	Least, Most uint64 // bytes in a cell that has messages
	RanksEach   int
	names       []string
	sums        []byte // for each cell, bytes and messages as float32
}

// view returns nil if there are no messages.
func (m *matrix) view() *matrixView {
	n := len(m.groups)
	v := &matrixView{Image: image.NewPaletted(image.Rect(0, 0, n, n), shades), Least: math.MaxUint64}
	for from := range m.senders {
		for to, bytes := range m.senders[from].bytes {
			messages := m.senders[from].messages[to]
			v.sums = appendFloats(v.sums, float64(bytes), float64(messages))
			if messages > 0 {
				v.Least, v.Most = min(v.Least, bytes), max(v.Most, bytes)
			}
		}
	}
	if v.Least > v.Most {
		return nil
	}
	// The scale is logarithmic, and spans a factor of ten at least, so that near equals look alike.
	top := math.Log1p(float64(v.Most))
	span := max(top-math.Log1p(float64(v.Least)), math.Ln10)
	v.Least, v.RanksEach = min(v.Least, v.Most/10), len(m.groups[0])
	for i := range v.Image.Pix {
		if s := &m.senders[i/n]; s.messages[i%n] > 0 {
			below := (top - math.Log1p(float64(s.bytes[i%n]))) / span
			v.Image.Pix[i] = uint8(len(shades) - 1 - int(math.Round(below*float64(len(shades)-2))))
		}
	}
	every := groupSize(n, 8)
	for i, ranks := range m.groups {
		name := fmt.Sprint("rank ", ranks[0])
		if len(ranks) > 1 {
			name = fmt.Sprintf("ranks %d to %d", ranks[0], ranks[len(ranks)-1])
		}
		v.names = append(v.names, name)
		if i%every == 0 {
			v.Marks = append(v.Marks, mark{(float64(i) + 0.5) / float64(n), fmt.Sprint(ranks[0])})
		}
	}
	return v
}
