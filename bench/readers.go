//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// readers compares the reading of TAU and Paraver with that of OTF, in CPU time for each event.
func readers(b *bench) {
	name := fmt.Sprint("readers-", b.scale)
	b.ensure(name, fmt.Sprintf("mkdir %[1]s && gen-load %[1]s/load 64 %[2]d && tracecvt convert %[1]s/load %[1]s/otf/t.otf && tracecvt convert %[1]s/load %[1]s/paraver/t.prv",
		name, 50_000*b.scale))
	writeTAU(filepath.Join(b.dir, name, "load"), filepath.Join(b.dir, name, "tau"))
	traces := []string{"otf", "tau", "paraver"}
	events := make([]float64, len(traces))
	for i, trace := range traces {
		b.run(fmt.Sprintf("tracecvt info --json %s/%s > out/info.json", name, trace))
		var info struct{ Events float64 }
		check(json.Unmarshal(must(os.ReadFile(filepath.Join(b.dir, "out", "info.json"))), &info))
		events[i] = info.Events
	}
	heading("Job", "OTF", "TAU", "Paraver", "Target")
	for _, job := range []string{"info %s", "stats %s", "convert %s out/t.otf2"} {
		var scripts []string
		for _, trace := range traces {
			scripts = append(scripts, "tracecvt "+fmt.Sprintf(job, name+"/"+trace))
		}
		cells := []any{"`" + fmt.Sprintf(job, "IN") + "`"}
		m := b.inTurn(b.runs, scripts...)
		for i := range traces {
			each := m[i].cpuSeconds / events[i]
			cells = append(cells, fmt.Sprintf("%.0f ns, **%.2fx**", each*1e9, m[0].cpuSeconds/events[0]/each))
		}
		row(append(cells, "0.5x")...)
	}
}

// The ids of TAU's own events, and the first of those that stand for counters.
const (
	tauInit    = 60000
	tauSend    = 60007
	tauRecv    = 60008
	tauCounter = 1000
)

// writeTAU writes a load of one thread a rank as TAU would, without its collective operations.
func writeTAU(load, folder string) {
	check(os.MkdirAll(folder, 0o777))
	trace := must(formats.Open(context.Background(), formats.OpenOptions{}, load))
	defs := trace.Definitions()
	edf := fmt.Appendf(nil, "0 dynamic_trace_events\n%d TRACER 0 \"EV_INIT\" none\n", tauInit)
	edf = fmt.Appendf(edf, "%d TAU_MESSAGE -7 \"MESSAGE_SEND\" par\n%d TAU_MESSAGE -8 \"MESSAGE_RECV\" par\n", tauSend, tauRecv)
	for ref, region := range defs.Regions.All() {
		edf = fmt.Appendf(edf, "%d TAU_DEFAULT 0 %q EntryExit\n", ref, defs.Text(region.Name))
	}
	for ref, counter := range defs.Counters.All() {
		edf = fmt.Appendf(edf, "%d TAUEVENT 0 %q TriggerValue\n", tauCounter+ref, defs.Text(counter.Name))
	}
	for i, stream := range trace.Streams() {
		if len(stream.Locations) == 1 && stream.Locations[0] != 0 {
			rank := uint32(stream.Locations[0] - 1)
			check(os.WriteFile(filepath.Join(folder, fmt.Sprintf("events.%d.edf", rank)), edf, 0o666))
			writeTRC(trace, i, rank, filepath.Join(folder, fmt.Sprintf("tautrace.%d.0.0.trc", rank)))
		}
	}
	check(trace.Close())
}

func writeTRC(source model.Source, stream int, rank uint32, path string) {
	file, defs := must(os.Create(path)), source.Definitions()
	out := bufio.NewWriter(file)
	record := func(id uint32, parameter, tick uint64) {
		le := binary.LittleEndian
		place := le.AppendUint32(le.AppendUint32(out.AvailableBuffer(), id), rank)
		must(out.Write(le.AppendUint64(le.AppendUint64(place, parameter), uint64(defs.Clock.Nanoseconds(tick)/1000))))
	}
	record(tauInit, 3, defs.Clock.Start)
	reader := must(source.Open(stream, model.ReadOptions{Events: 1024, Buffer: 1 << 16, Workers: 1, Ledger: new(model.Ledger), Progress: func(int64) {}}))
	check(scratch.Drain(reader, func(b *model.Batch) error {
		for i := range b.Events {
			switch e := &b.Events[i]; e.Kind {
			case model.Enter:
				record(uint32(e.Call().Region), 1, e.Time)
			case model.Leave:
				record(uint32(e.Call().Region), 1<<64-1, e.Time)
			case model.Send:
				record(tauSend, tauMessage(e.Message()), e.Time)
			case model.Recv:
				record(tauRecv, tauMessage(e.Message()), e.Time)
			case model.MetricSample:
				for j, counter := range defs.Metrics.At(e.Metric().Metric).Counters {
					for _, value := range []uint64{0, uint64(b.Values(e)[j].Float()), 0} {
						record(tauCounter+uint32(counter), value, e.Time)
					}
				}
			}
		}
		return nil
	}))
	check(reader.Close())
	check(out.Flush())
	check(file.Close())
}

// tauMessage packs a message whose tag and rank are below 256.
func tauMessage(m *model.MessageArgs) uint64 {
	return m.Bytes&0xffff | uint64(m.Tag&0xff)<<16 | uint64(m.Rank)<<24 | m.Bytes>>16&0x3ff<<32
}
