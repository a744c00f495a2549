package paje

import (
	"fmt"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// encoder defines each state, event type and variable just before its first use.
type encoder struct {
	*timeline.Trace
	*defined
	item timeline.Item
}

// defined is what the encoders of one trace share. The tables hold the aliases that lines refer
// to things by, each with the space before it.
type defined struct {
	tracks                    []timeline.Track
	threads                   slab.Table[timeline.Loc, string] // by track
	names, states, eventTypes slab.Table[timeline.Name, string]
	arrowTypes                slab.Table[uint32, string] // has one entry
	variables                 slab.Table[uint32, string] // by series
	statePrefix               string
	variableTypes             map[string]string
}

func (w *encoder) Begin(t *timeline.Trace) {
	w.Trace, w.defined = t, &defined{variableTypes: map[string]string{}, statePrefix: statePrefix(t.Defs)}
	w.Out = appendHeader(w.Out)
}

func (w *encoder) Fork(t *timeline.Trace) timeline.Painter {
	return &encoder{Trace: t, defined: w.defined}
}

// DeclareTrack gives a thread a name that is unique in the trace, since pj_dump prints no more than that.
func (w *encoder) DeclareTrack(track timeline.Track) {
	if track.IsMain() {
		w.Out = fmt.Appendf(w.start(createContainer, w.Now, nil), " p%d P r \"%s\"\n", track.PID, w.name(track.Process))
	}
	name := w.name(w.Intern(w.LocationName(track.Of) + track.Suffix))
	w.threads.Set(track.At, fmt.Sprint(" t", track.TID))
	w.tracks = append(w.tracks, track)
	w.Out = fmt.Appendf(w.start(createContainer, w.Now, nil), "%s T p%d \"%s\"\n", w.thread(track.At), track.PID, name)
}

// DeclareCounter leaves a series to its first point.
func (*encoder) DeclareCounter(*timeline.Series, string) {}

func (w *encoder) thread(track timeline.Loc) string { return *w.threads.Get(track) }

func (w *encoder) End() {
	for _, track := range w.tracks {
		w.Out = fmt.Appendf(w.start(destroyContainer, w.Now, nil), " T%s\n", w.thread(track.At))
		w.Spill()
	}
	for _, track := range w.tracks {
		if track.IsMain() {
			w.Out = fmt.Appendf(w.start(destroyContainer, w.Now, nil), " P p%d\n", track.PID)
		}
	}
	w.Out = append(w.start(destroyContainer, w.Now, nil), " R r\n"...)
}

// start begins a line that has a time, and that will end in the given arguments.
func (w *encoder) start(number string, now int64, args []timeline.Arg) []byte {
	out := w.Out
	out = append(out, number...)
	if len(args) > 0 {
		out = append(out, withArgs...)
	}
	// As in eztrace_convert. The six decimals that pj_dump prints are then exact nanoseconds.
	return decimal.AppendMilliseconds(append(out, ' '), now)
}

func (w *encoder) Paint(phase timeline.Phase, item *timeline.Item, _ uint64) {
	switch phase {
	case timeline.SliceBegin:
		w.call(pushState, item, w.state(item))
	case timeline.SliceEnd:
		w.call(popState, item, "")
	default:
		w.event(item)
	}
}

func (w *encoder) state(call *timeline.Item) string {
	return w.states.At(w.Slab, call.Title.Name, func() string {
		alias := fmt.Sprint(" ", w.statePrefix, call.Title.Name)
		isMPI := w.Text(call.Category) == model.ParadigmMPI.String()
		name := w.name(call.Title.Name)
		w.Out = fmt.Appendf(w.Out, "%s%s S \"%s\" \"%s\"\n", defineValue, alias, name, colour(name, isMPI))
		return alias
	})
}

func (w *encoder) call(number string, item *timeline.Item, state string) {
	out := append(append(w.start(number, item.Time, item.Args), " S"...), w.thread(item.At)...)
	w.finish(append(out, state...), item.Args)
}

// finish ends a line, after its arguments if it has any.
func (w *encoder) finish(out []byte, args []timeline.Arg) {
	if len(args) > 0 {
		out = w.appendArgs(out, args)
	}
	out = append(out, '\n')
	w.Out = out
}

// event writes an instant, whose type is its category.
func (w *encoder) event(item *timeline.Item) {
	alias := w.eventTypes.At(w.Slab, item.Category, func() string {
		made := fmt.Sprint(" e", item.Category)
		w.Out = fmt.Appendf(w.Out, "%s%s T \"%s\"\n", defineEventType, made, w.name(item.Category))
		return made
	})
	out := append(append(w.start(newEvent, item.Time, item.Args), alias...), w.thread(item.At)...)
	w.finish(append(append(append(out, ` "`...), w.text(item.Title)...), '"'), item.Args)
}

// Pair writes a link only once both ends are known: pj_dump rejects a trace with a loose end.
func (w *encoder) Pair(this, other *timeline.Half) {
	switch {
	case this.IsAlone:
		w.DescribeHalf(&w.item, this)
		w.event(&w.item)
	case other == nil:
	case this.IsSend:
		w.link(this, other)
	default:
		w.link(other, this)
	}
}

// Unmatched writes an event of a type of its own, since pj_dump wants each type in time order.
func (w *encoder) Unmatched(half *timeline.Half) {
	w.DescribeUnmatched(&w.item, half)
	w.event(&w.item)
}

func (w *encoder) link(send, recv *timeline.Half) {
	linkType := messageType
	if send.Name != 0 {
		linkType = w.arrowType()
	}
	w.Beyond(&w.item, send, send)
	out := w.startLinkEnd(startLink, linkType)
	from := len(out)
	out = decimal.AppendUint(append(w.appendLabel(out, send), `" `...), send.Arrow)
	valueAndKey := out[from:]
	w.finish(out, w.item.Args)

	w.Beyond(&w.item, recv, send)
	w.Forward(&w.item, send)
	w.finish(append(w.startLinkEnd(endLink, linkType), valueAndKey...), w.item.Args)
}

// The types of links, each with the container in which they lie.
const (
	messageType = " L r"
	arrowType   = " A r"
)

func (w *encoder) arrowType() string {
	return w.arrowTypes.At(w.Slab, 0, func() string {
		w.Out = append(w.Out, defineLinkType+" A R T T Arrow\n"...)
		return arrowType
	})
}

func (w *encoder) appendLabel(out []byte, send *timeline.Half) []byte {
	if send.Name != 0 {
		return append(append(out, ` "`...), w.name(send.Name)...)
	}
	out = decimal.AppendUint(append(out, ` "tag=`...), uint64(send.Tag))
	return decimal.AppendUint(append(out, ` bytes=`...), send.Bytes)
}

func (w *encoder) startLinkEnd(number, linkType string) []byte {
	return append(append(w.start(number, w.item.Time, w.item.Args), linkType...), w.thread(w.item.At)...)
}

func (w *encoder) Plot(s *timeline.Series, now int64, value model.Value) {
	variable := w.variables.At(w.Slab, s.Index, func() string { return w.variable(s) })
	out := append(append(w.start(setVariable, now, nil), variable...), w.thread(s.At)...)
	w.Out = append(timeline.AppendNumber(append(out, ' '), value), '\n')
}

func (w *encoder) variable(s *timeline.Series) string {
	name := w.name(s.Title)
	if s.Unit != 0 {
		name += " [" + w.name(s.Unit) + "]"
	}
	if w.variableTypes[name] == "" {
		w.variableTypes[name] = fmt.Sprint(" v", len(w.variableTypes))
		w.Out = fmt.Appendf(w.Out, "%s%s T \"%s\" \"%s\"\n", defineVariableType, w.variableTypes[name], name, colour(name, false))
	}
	return w.variableTypes[name]
}
