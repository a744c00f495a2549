package read

import (
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

func memoryRules() []rule {
	const m = wire.ModuleMemory
	function := func(name string, role model.Role, code uint32, layout string, emit action) []rule {
		return scanned((*firstPass).memory, newCall(name, model.ParadigmUnknown, role).at(code, layout, emit))
	}
	return slices.Concat(
		function("malloc", model.RoleAllocate, m|0x01, "pp", func(t *thread, f fields) { t.resize(0, f.Word()) }),
		function("realloc", model.RoleReallocate, m|0x03, "ppp", func(t *thread, f fields) { t.resize(f.Word(), f.Word()) }),
		function("free", model.RoleDeallocate, m|0x10, "pp", func(t *thread, f fields) { t.resize(f.Word(), 0) }),
	)
}

func (s *firstPass) memory(fields) { s.needs.memory = true }

func (s *source) defineMemory() {
	s.memory = s.addMetric(model.Counter{
		Name: s.defs.Intern("Memory used"), Unit: s.defs.Intern("bytes"), Mode: model.CounterAbsolute | model.CounterUntilNext,
	})
}

// resize samples the memory of the process, which may free what it got before the recording began.
func (t *thread) resize(from, to uint64) {
	t.heap += to
	t.heap -= min(from, t.heap)
	t.sample(t.reader.memory, t.heap)
}
