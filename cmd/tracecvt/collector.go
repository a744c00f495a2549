package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// tuneCollector allows 16 MiB of garbage, or a quarter of the live heap if that is more, and
// runs again after each collection. By default a small heap is collected every few buffers,
// which slows the fast loops, and a wide trace takes twice the memory it needs.
func tuneCollector() {
	const allowance, smallestHeap = 16 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(100*allowance/max(live[0].Value.Uint64(), smallestHeap), 25)))
	runtime.AddCleanup(new(*byte), func(struct{}) { tuneCollector() }, struct{}{})
}
