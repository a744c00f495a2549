package paje

import (
	"fmt"
	"math"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/model"
)

// encoder defines each state, event type and variable just before its first use. The caches
// hold the aliases that lines refer to them by, each with the space before it.
type encoder struct {
	*timeline.Trace
	messages                  *timeline.Messages
	tracks                    []timeline.Track
	lanes                     *timeline.Lanes
	threads                   timeline.Cache[timeline.Loc, string] // by track
	hasArrowType              bool
	names, states, eventTypes timeline.Cache[timeline.Name, string]
	variables                 timeline.Cache[uint32, string] // by series
	statePrefix               string
	variableTypes             map[string]string
	item                      timeline.Item
	kind                      model.Kind // of the latest event
}

func (w *encoder) Begin(t *timeline.Trace) {
	w.Trace = t
	w.messages = timeline.NewMessages(t, w)
	w.variableTypes = map[string]string{}
	w.statePrefix = statePrefix(t.Defs)
	w.Out = appendHeader(w.Out)
	w.lanes = timeline.NewLanes(t, math.MaxInt, w.create) // states nest to any depth
}

// create gives a thread a name that is unique in the trace, since pj_dump prints no more than that.
func (w *encoder) create(track timeline.Track) {
	if track.IsMain() {
		w.Out = fmt.Appendf(w.start(createContainer, w.Now, nil), " p%d P r \"%s\"\n", track.PID, w.name(track.Process))
	}
	name := w.name(w.Intern(w.LocationName(track.Of) + track.Suffix))
	*w.threads.At(track.At) = fmt.Sprint(" t", track.TID)
	w.tracks = append(w.tracks, track)
	w.Out = fmt.Appendf(w.start(createContainer, w.Now, nil), "%s T p%d \"%s\"\n", w.threads[track.At], track.PID, name)
}

func (w *encoder) End() {
	for _, track := range w.lanes.End() {
		w.finish(w.startState(popState, track, nil), nil)
	}
	w.CloseCurves(w.plot)
	w.messages.End()
	for _, track := range w.tracks {
		w.Out = fmt.Appendf(w.start(destroyContainer, w.Now, nil), " T%s\n", w.threads[track.At])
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
	return decimal.AppendMilliseconds(append(out, ' '), now)
}

func (w *encoder) Event(b *model.Batch, e *model.Event, now int64) {
	w.kind = e.Kind
	w.lanes.Visit(e.Location)
	switch e.Kind {
	case model.Enter:
		w.call(b, e, pushState, w.lanes.Enter(e, now), w.state(e.Call().Region))
	case model.Leave:
		w.call(b, e, popState, w.lanes.Leave(e), "")
	case model.DetachedEnter:
		w.call(b, e, pushState, w.lanes.EnterDetached(e, now), w.state(e.Link().Region))
	case model.DetachedLeave:
		track, found := w.lanes.LeaveDetached(e)
		if found {
			w.call(b, e, popState, track, "")
		}
	case model.Send, model.Recv, model.Irecv, model.IrecvRequest:
		w.messages.Add(b, e, now)
	case model.ArrowTail, model.ArrowHead:
		w.messages.AddArrow(b, e, now)
	case model.MetricSample:
		w.sample(b, e)
	default:
		w.Describe(&w.item, b, e, now)
		w.event(&w.item)
	}
}

func (w *encoder) state(region model.Ref[model.Region]) string {
	label := w.Region(region)
	alias := w.states.At(label.Name)
	if *alias == "" {
		*alias = fmt.Sprint(" ", w.statePrefix, label.Name)
		isMPI := w.Text(label.Category) == model.ParadigmMPI.String()
		name := w.name(label.Name)
		w.Out = fmt.Appendf(w.Out, "%s%s S \"%s\" \"%s\"\n", defineValue, *alias, name, colour(name, isMPI))
	}
	return *alias
}

func (w *encoder) call(b *model.Batch, e *model.Event, number string, track timeline.Loc, state string) {
	var args []timeline.Arg
	if e.HasPayload() {
		w.Describe(&w.item, b, e, w.Now)
		args = w.item.Args
	}
	w.finish(append(w.startState(number, track, args), state...), args)
}

func (w *encoder) startState(number string, track timeline.Loc, args []timeline.Arg) []byte {
	return append(append(w.start(number, w.Now, args), " S"...), w.threads[track]...)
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
	alias := w.eventTypes.At(item.Category)
	if *alias == "" {
		*alias = fmt.Sprint(" e", item.Category)
		w.Out = fmt.Appendf(w.Out, "%s%s T \"%s\"\n", defineEventType, *alias, w.name(item.Category))
	}
	out := append(append(w.start(newEvent, item.Time, item.Args), *alias...), w.threads[item.At]...)
	w.finish(append(append(append(out, ` "`...), w.text(item.Title)...), '"'), item.Args)
}

// Pair writes a link only once both ends are known: pj_dump rejects a trace with a loose end.
func (w *encoder) Pair(this, other *timeline.Half) {
	switch {
	case this.IsAlone:
		w.messages.Describe(&w.item, this)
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
	w.messages.DescribeUnmatched(&w.item, half)
	w.event(&w.item)
}

func (w *encoder) link(send, recv *timeline.Half) {
	linkType := messageType
	if send.Name != 0 {
		linkType = w.arrowType()
	}
	w.messages.Beyond(&w.item, send, send)
	out := w.startLinkEnd(startLink, linkType)
	from := len(out)
	out = decimal.AppendUint(append(w.appendLabel(out, send), `" `...), send.Arrow)
	valueAndKey := out[from:]
	w.finish(out, w.item.Args)

	w.messages.Beyond(&w.item, recv, send)
	w.messages.Forward(&w.item, send)
	w.finish(append(w.startLinkEnd(endLink, linkType), valueAndKey...), w.item.Args)
}

// The types of links, each with the container in which they lie.
const (
	messageType = " L r"
	arrowType   = " A r"
)

func (w *encoder) arrowType() string {
	if !w.hasArrowType {
		w.hasArrowType = true
		w.Out = append(w.Out, defineLinkType+" A R T T Arrow\n"...)
	}
	return arrowType
}

func (w *encoder) appendLabel(out []byte, send *timeline.Half) []byte {
	if send.Name != 0 {
		return append(append(out, ` "`...), w.name(send.Name)...)
	}
	out = decimal.AppendUint(append(out, ` "tag=`...), uint64(send.Tag))
	return decimal.AppendUint(append(out, ` bytes=`...), send.Bytes)
}

func (w *encoder) startLinkEnd(number, linkType string) []byte {
	return append(append(w.start(number, w.item.Time, w.item.Args), linkType...), w.threads[w.item.At]...)
}

func (w *encoder) sample(b *model.Batch, e *model.Event) {
	values, series := w.Samples(b, e)
	for i, recorded := range values {
		from, value, ok := w.Point(series[i], w.Now, recorded)
		if ok {
			w.plot(series[i], from, value)
		}
	}
}

func (w *encoder) plot(s *timeline.Series, now int64, value model.Value) {
	variable := w.variable(s)
	out := append(append(w.start(setVariable, now, nil), variable...), w.threads[s.At]...)
	w.Out = append(timeline.AppendNumber(append(out, ' '), value), '\n')
}

func (w *encoder) variable(s *timeline.Series) string {
	alias := w.variables.At(s.Index)
	if *alias != "" {
		return *alias
	}
	name := w.name(s.Title)
	if s.Unit != 0 {
		name += " [" + w.name(s.Unit) + "]"
	}
	if w.variableTypes[name] == "" {
		w.variableTypes[name] = fmt.Sprint(" v", len(w.variableTypes))
		w.Out = fmt.Appendf(w.Out, "%s%s T \"%s\" \"%s\"\n", defineVariableType, w.variableTypes[name], name, colour(name, false))
	}
	*alias = w.variableTypes[name]
	return *alias
}
