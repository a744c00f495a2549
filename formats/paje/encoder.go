package paje

import (
	"fmt"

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
	threads                   []string // by location
	names, states, eventTypes timeline.Cache[timeline.Name, string]
	variables                 timeline.Cache[uint32, string] // by series
	statePrefix               string
	variableTypes             map[string]string
	item                      timeline.Item
	kind                      model.Kind // of the latest event
	now                       int64
}

func (w *encoder) Begin(t *timeline.Trace) {
	w.Trace, w.messages, w.variableTypes = t, timeline.NewMessages(t, w.unmatched), map[string]string{}
	w.threads, w.statePrefix = make([]string, t.Defs.Locations.Len()+1), statePrefix(t.Defs)
	w.Out = appendHeader(w.Out)
	for _, track := range t.Tracks() {
		w.create(track)
	}
}

// create gives a thread a name that is unique in the trace, since pj_dump prints no more than that.
func (w *encoder) create(track timeline.Track) {
	if track.IsMain() {
		w.Out = fmt.Appendf(w.start(createContainer, w.now, nil), " p%d P r \"%s\"\n", track.PID, w.name(track.Process))
	}
	name := w.name(w.Intern(w.LocationName(track.At)))
	w.threads[track.At], w.tracks = fmt.Sprint(" t", track.TID), append(w.tracks, track)
	w.Out = fmt.Appendf(w.start(createContainer, w.now, nil), "%s T p%d \"%s\"\n", w.threads[track.At], track.PID, name)
	w.Spill()
}

func (w *encoder) End() {
	w.messages.End()
	for _, track := range w.tracks {
		w.Out = fmt.Appendf(w.start(destroyContainer, w.now, nil), " T%s\n", w.threads[track.At])
		w.Spill()
	}
	for _, track := range w.tracks {
		if track.IsMain() {
			w.Out = fmt.Appendf(w.start(destroyContainer, w.now, nil), " P p%d\n", track.PID)
		}
	}
	w.Out = append(w.start(destroyContainer, w.now, nil), " R r\n"...)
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
	if w.kind, w.now = e.Kind, now; w.threads[e.Location] == "" {
		w.create(w.WholeTrace())
	}
	switch e.Kind {
	case model.Enter:
		w.call(b, e, pushState, w.state(e.Call().Region))
	case model.Leave:
		w.call(b, e, popState, "")
	case model.Send, model.Recv:
		w.message(w.messages.Add(b, e, now))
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

func (w *encoder) call(b *model.Batch, e *model.Event, number, state string) {
	var args []timeline.Arg
	if e.HasPayload() {
		w.Describe(&w.item, b, e, w.now)
		args = w.item.Args
	}
	out := append(w.start(number, w.now, args), " S"...)
	w.finish(append(append(out, w.threads[e.Location]...), state...), args)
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

// message writes a link only once both ends are known: pj_dump rejects a trace with a loose end.
func (w *encoder) message(this, other *timeline.Half) {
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

// unmatched writes an event of a type of its own, since pj_dump wants each type in time order.
func (w *encoder) unmatched(half *timeline.Half) {
	w.messages.DescribeUnmatched(&w.item, half)
	w.event(&w.item)
}

func (w *encoder) link(send, recv *timeline.Half) {
	w.messages.Beyond(&w.item, send, send)
	out := w.startLinkEnd(startLink)
	from := len(out)
	out = decimal.AppendUint(append(out, ` "tag=`...), uint64(send.Tag))
	out = decimal.AppendUint(append(out, ` bytes=`...), send.Bytes)
	out = decimal.AppendUint(append(out, `" `...), send.Arrow)
	valueAndKey := out[from:]
	w.finish(out, w.item.Args)

	w.messages.Beyond(&w.item, recv, send)
	w.messages.Forward(&w.item, send)
	w.finish(append(w.startLinkEnd(endLink), valueAndKey...), w.item.Args)
}

func (w *encoder) startLinkEnd(number string) []byte {
	return append(append(w.start(number, w.item.Time, w.item.Args), " L r"...), w.threads[w.item.At]...)
}

func (w *encoder) sample(b *model.Batch, e *model.Event) {
	values, series := w.Samples(b, e)
	for i, value := range values {
		if w.Plottable(value) {
			variable := w.variable(series[i])
			out := append(append(w.start(setVariable, w.now, nil), variable...), w.threads[e.Location]...)
			w.Out = append(timeline.AppendNumber(append(out, ' '), value), '\n')
		}
	}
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
