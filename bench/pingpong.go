//go:build linux

package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tracecvt/tracecvt/internal/litl"
)

// The events of EZTrace's MPI module that a ping-pong records.
const (
	mpiInit, mpiInitInfo = 0x0a0010, 0x0a0011
	sendEntry, sendExit  = 0x0a0001, 0x0a0002
	recvEntry, recvExit  = 0x0a1003, 0x0a1004
)

// writePingPong writes the rank files of two ranks that pass a message back and forth, event for
// event as EZTrace 1.1 records it.
func writePingPong(dir string, events int) {
	const world, self = uint64(0x7f5a154fbce0), uint64(0x7f5a154fbae0)
	check(os.MkdirAll(dir, 0o777))
	for rank := range int32(2) {
		name := fmt.Sprint("bench_eztrace_log_rank_", rank)
		w := must(litl.NewWriter(filepath.Join(dir, name), 1, 1<<20))
		w.Name = name
		record := func(time uint64, code uint32, fields ...any) {
			e := litl.Event{Time: time, Code: code, Type: litl.Packed}
			for _, field := range fields {
				e.Data = must(binary.Append(e.Data, binary.LittleEndian, field))
			}
			w.Write(0, litl.Append(nil, &e))
		}
		const start = 2_753_637_583_971
		record(start, mpiInit, []int32{rank, 2, -1, -1}, uint64(0), int32(-2))
		record(start, mpiInitInfo, world, self)
		for message := range events / 4 {
			time, peer, tag := start+1000*uint64(message+1), 1-rank, int32(message/2%7)
			if int32(message%2) == rank {
				record(time+113, sendEntry, []int32{64, peer, tag}, world)
				record(time+471, sendExit, []int32{peer, tag}, world)
			} else {
				record(time+17, recvEntry, []int32{64, peer, tag}, world)
				record(time+859, recvExit, []int32{0, peer, tag}, world)
			}
		}
		check(w.Close())
	}
}
