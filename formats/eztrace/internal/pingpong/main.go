// Command pingpong writes the benchmark's EZTrace load: the rank files of two ranks that pass a
// message back and forth, event for event as EZTrace 1.1 records it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
)

func main() {
	dir := flag.String("dir", "ping-pong", "the folder to write")
	events := flag.Int("events", 3_000_000, "how many events both ranks have together")
	flag.Parse()
	if err := errors.Join(os.MkdirAll(*dir, 0o777), writeRank(*dir, 0, *events), writeRank(*dir, 1, *events)); err != nil {
		log.Fatal(err)
	}
}

func writeRank(dir string, rank int32, events int) error {
	const world, self = 0x7f5a154fbce0, 0x7f5a154fbae0
	name := fmt.Sprint("bench_eztrace_log_rank_", rank)
	w, err := litl.NewWriter(filepath.Join(dir, name), 1, 1<<20)
	if err != nil {
		return err
	}
	w.Name = name
	record := func(time uint64, code uint32, data wire.Fields) {
		w.Write(0, litl.Append(nil, &litl.Event{Time: time, Code: code, Type: litl.Packed, Data: data}))
	}
	const start = 2_753_637_583_971
	record(start, wire.CodeInit, ints(rank, 2, wire.AnySource, wire.AnyTag).PutWord(0).PutInt(wire.ProcNull))
	record(start, wire.CodeInitComms, ints().PutWord(world).PutWord(self))
	for message := range events / 4 {
		time := start + 1000*uint64(message+1)
		peer, tag := 1-rank, int32(message/2%7)
		if int32(message%2) == rank {
			record(time+113, wire.CodeSend, ints(64, peer, tag).PutWord(world))
			record(time+471, wire.CodeSend+1, ints(peer, tag).PutWord(world))
		} else {
			record(time+17, wire.CodeRecv, ints(64, peer, tag).PutWord(world))
			record(time+859, wire.CodeRecv+1, ints(0, peer, tag).PutWord(world))
		}
	}
	return w.Close()
}

func ints(values ...int32) (f wire.Fields) {
	for _, v := range values {
		f = f.PutInt(v)
	}
	return f
}
