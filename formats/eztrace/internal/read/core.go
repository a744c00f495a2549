package read

import (
	"fmt"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

func coreRules() []rule {
	return slices.Concat(
		[]rule{
			{code: wire.CodeThreadStart, emit: lifeOfThread(model.ThreadBegin), scan: (*firstPass).threadLife},
			{code: wire.CodeThreadEnd, emit: lifeOfThread(model.ThreadEnd), scan: (*firstPass).threadLife},
			{code: wire.ModuleCore | 0xf000, layout: "ii", emit: numberComment("fatal signal %d")},
			{code: wire.ModuleCore | 0xf001, layout: "i", emit: numberComment("backtrace of %d frames")},
			{code: wire.ModuleCore | 0xf002, layout: textLayout, emit: func(t *thread, f fields) { t.comment(f.Text()) }},
		},
		newCall("pthread_join", model.ParadigmPthread, model.RoleThreadWait).from(wire.ModuleCore|0x0004, ""),
		newCall("pthread_create", model.ParadigmPthread, model.RoleThreadCreate).from(wire.ModuleCore|0x0006, ""),
		newCall("EZTrace flush", model.ParadigmMeasurement, model.RoleArtificial).
			between(half{code: wire.ModuleCore | 0xfff5}, half{code: wire.ModuleCore | 0xfff4}),
	)
}

// noSequence says that a thread's creation and join are not known: no event names the thread.
const noSequence = math.MaxUint64

func (s *firstPass) threadLife(fields) { s.needs.threads = true }

func lifeOfThread(kind model.Kind) action {
	return func(t *thread, _ fields) {
		if kind == model.ThreadEnd {
			t.settleRequests()
			t.stack = relate.Stack[frame]{} // a later thread in this slot has no exits for these calls
		}
		*t.add(kind).Thread() = model.ThreadArgs{Comm: t.reader.allThreads, Sequence: noSequence}
	}
}

func numberComment(format string) action {
	return func(t *thread, f fields) { t.comment(fmt.Appendf(nil, format, f.Int())) }
}

func (t *thread) comment(text []byte) { t.reader.out.SetData(t.add(model.Comment), text) }
