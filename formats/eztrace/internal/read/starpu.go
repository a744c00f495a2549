package read

import (
	"strings"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// starPUCalls lists the entry code, the name and the payload's length, whose fields are unknown.
var starPUCalls = []struct {
	code uint32
	name string
	size int
}{
	// Runtime.
	{0x0029, "cublas_init", 0}, {0x002b, "cublas_shutdown", 0}, {0x002f, "init", 8}, {0x0031, "pause", 0},
	{0x0033, "resume", 0}, {0x0035, "shutdown", 0},
	// Data.
	{0x004f, "data_unregister", 8}, {0x0051, "data_unregister_no_coherency", 8},
	{0x0053, "data_unregister_submit", 8}, {0x0055, "data_invalidate", 8}, {0x0057, "data_invalidate_submit", 8},
	{0x005b, "data_acquire", 12}, {0x005d, "data_acquire_on_node", 16}, {0x005f, "data_acquire_cb", 28},
	{0x0061, "data_acquire_on_node_cb", 32}, {0x0063, "data_release", 8}, {0x0065, "data_release_on_node", 12},
	{0x0069, "data_request_allocation", 12}, {0x0169, "mpi_data_register", 0}, {0x02b9, "data_cpy", 20},
	// Memory.
	{0x00b7, "malloc_on_node", 12}, {0x00b9, "free_on_node", 20}, {0x0209, "malloc", 16}, {0x020b, "free", 8},
	{0x020d, "malloc_flags", 20}, {0x020f, "free_flags", 20},
	// Contexts.
	{0x019b, "sched_ctx_add_workers", 16}, {0x019d, "sched_ctx_remove_workers", 16},
	{0x019f, "sched_ctx_delete", 4}, {0x01a1, "sched_ctx_set_inheritor", 8}, {0x01a3, "sched_ctx_set_context", 8},
	{0x01a5, "sched_ctx_get_context", 0}, {0x01a7, "sched_ctx_stop_task_submission", 0},
	{0x01a9, "sched_ctx_finished_submit", 4}, {0x01cd, "sched_ctx_create_worker_collection", 8},
	{0x01cf, "sched_ctx_delete_worker_collection", 4}, {0x01d1, "sched_ctx_get_worker_collection", 4},
	// Tasks.
	{0x01ef, "prefetch_task_input_on_node", 12}, {0x0219, "tag_wait", 8}, {0x021b, "tag_wait_array", 12},
	{0x021d, "tag_notify_from_apps", 8}, {0x0223, "task_init", 8}, {0x0225, "task_clean", 8},
	{0x0227, "task_create", 0}, {0x0229, "task_destroy", 8}, {0x022b, "task_submit", 8},
	{0x022d, "task_submit_to_ctx", 12}, {0x022f, "task_wait", 8}, {0x0231, "task_wait_for_all", 0},
	{0x0233, "task_wait_for_all_in_ctx", 4}, {0x0235, "task_wait_for_no_ready", 0}, {0x0237, "task_nready", 0},
	{0x0239, "task_nsubmitted", 0}, {0x0245, "task_dup", 8}, {0x024b, "task_bundle_create", 8},
	{0x024d, "task_bundle_insert", 16}, {0x024f, "task_bundle_remove", 16}, {0x0251, "task_bundle_close", 8},
	{0x0253, "create_sync_task", 20}, {0x02b3, "execute_on_each_worker", 4},
	{0x02b5, "execute_on_each_worker_ex", 12}, {0x02b7, "execute_on_specific_workers", 20},
}

// cpuMigration shares StarPU's module. LiTL loses the number of the CPU.
var cpuMigration = newCall("CPU migration", model.ParadigmMeasurement, model.RoleArtificial)

func starPURules() []rule {
	table := newCall("StarPU job", model.ParadigmUnknown, model.RoleTask).
		between(half{code: wire.ModuleStarPU | 0x0002}, half{code: wire.ModuleStarPU | 0x0004})
	for _, c := range starPUCalls {
		function := newCall("starpu_"+c.name, model.ParadigmUnknown, model.RoleWrapper)
		table = append(table, function.from(wire.ModuleStarPU|c.code, strings.Repeat("i", c.size/4))...)
	}
	return append(table, rule{code: wire.ModuleStarPU | 0x0001, call: cpuMigration, emit: func(t *thread, _ fields) {
		t.add(model.Point).Call().Region = t.reader.regions[cpuMigration.index]
	}})
}
