package cut

import (
	"math"

	"github.com/tracecvt/tracecvt/model"
)

// keptPath follows the call path that the kept events of a location have shown. An event's
// Unwind counts from the event before it, so it has to be renewed when that one was cut.
type keptPath struct {
	current callContext
	stale   bool
}

func isContextEvent(e *model.Event) bool {
	return e.Kind >= model.ContextEnter && e.Kind <= model.ContextSample
}

func (p *keptPath) skip(e *model.Event) { p.stale = p.stale || isContextEvent(e) }

func (p *keptPath) keep(defs *model.Definitions, e *model.Event) {
	if !isContextEvent(e) {
		return
	}
	args := e.Context()
	if e.Kind == model.ContextLeave {
		p.current = defs.Contexts.At(args.Context).Parent
		return
	}
	if p.stale && args.Unwind != math.MaxUint32 {
		shown, frames := framesOf(defs, p.current), framesOf(defs, args.Context)
		for len(shown) > 0 && len(frames) > 0 && shown[len(shown)-1] == frames[len(frames)-1] {
			shown, frames = shown[:len(shown)-1], frames[:len(frames)-1]
		}
		args.Unwind = uint32(1 + len(frames))
	}
	p.current, p.stale = args.Context, false
}

// framesOf returns a call path, innermost first.
func framesOf(defs *model.Definitions, c callContext) (frames []callContext) {
	for ; c != 0 && len(frames) < defs.Contexts.Len(); c = defs.Contexts.At(c).Parent {
		frames = append(frames, c)
	}
	return frames
}
