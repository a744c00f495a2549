package eztrace

import (
	"fmt"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

const (
	codeThreadStart = moduleCore | 0x0001
	codeThreadEnd   = moduleCore | 0x0002
)

func coreRules() []rule {
	return slices.Concat(
		[]rule{
			{code: codeThreadStart, emit: lifeOfThread(model.ThreadBegin), survey: (*survey).threadLife},
			{code: codeThreadEnd, emit: lifeOfThread(model.ThreadEnd), survey: (*survey).threadLife},
			{code: moduleCore | 0xf000, layout: "ii", emit: numberComment("fatal signal %d")},
			{code: moduleCore | 0xf001, layout: "i", emit: numberComment("backtrace of %d frames")},
			{code: moduleCore | 0xf002, layout: textLayout, emit: func(t *thread, f fields) { t.comment(f.text()) }},
		},
		newCall("pthread_join", model.ParadigmPthread, model.RoleThreadWait).from(moduleCore|0x0004, ""),
		newCall("pthread_create", model.ParadigmPthread, model.RoleThreadCreate).from(moduleCore|0x0006, ""),
		newCall("EZTrace flush", model.ParadigmMeasurement, model.RoleArtificial).
			between(half{code: moduleCore | 0xfff5}, half{code: moduleCore | 0xfff4}),
	)
}

// noSequence says that a thread's creation and join are not known: no event names the thread.
const noSequence = math.MaxUint64

func (s *survey) threadLife(fields) { s.needs.threads = true }

func lifeOfThread(kind model.Kind) action {
	return func(t *thread, _ fields) {
		if kind == model.ThreadEnd {
			t.end()
		}
		*t.add(kind).Thread() = model.ThreadArgs{Comm: t.reader.allThreads, Sequence: noSequence}
	}
}

func numberComment(format string) action {
	return func(t *thread, f fields) { t.comment(fmt.Appendf(nil, format, f.int())) }
}

func (t *thread) comment(text []byte) { t.reader.out.SetData(t.add(model.Comment), text) }
