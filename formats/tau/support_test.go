package tau_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

const epoch = 1_700_000_000_000_000

const edf = `9 dynamic_trace_events
# FunctionId Group Tag "Name Type" Parameters
1 TAU_DEFAULT 0 "main [{a.c} {7,1}-{20,1}] " EntryExit
2 TAUEVENT 0 "load" TriggerValue
3 TAUEVENT 1 "PAPI_TOT_CYC" TriggerValue
4 OTHER 0 "odd" par
60000 TRACER 0 "EV_INIT" none
60001 TRACER 0 "FLUSH" EntryExit
60007 TAU_MESSAGE -7 "MESSAGE_SEND" par
60008 TAU_MESSAGE -8 "MESSAGE_RECV" par
`

type record struct {
	id, node, thread int
	parameter        int64
}

// spell returns a .trc file: EV_INIT at the epoch, and the records a microsecond apart.
func spell(order binary.AppendByteOrder, isWide bool, records ...record) (data []byte) {
	for i, r := range append([]record{{60000, records[0].node, records[0].thread, 3}}, records...) {
		if isWide {
			data = order.AppendUint64(data, uint64(r.id))
		} else {
			data = order.AppendUint32(data, uint32(r.id))
		}
		data = order.AppendUint16(order.AppendUint16(data, uint16(r.node)), uint16(r.thread))
		if isWide {
			data = order.AppendUint32(data, 0)
		}
		data = order.AppendUint64(order.AppendUint64(data, uint64(r.parameter)), epoch+uint64(i))
	}
	return data
}

func trc(records ...record) string { return string(spell(binary.LittleEndian, false, records...)) }

func tryRead(t testing.TB, salvage bool, path string) (*testkit.Trace, *model.Ledger, error) {
	in, err := formats.Open(t.Context(), formats.OpenOptions{Salvage: salvage}, path)
	if err != nil {
		return nil, nil, err
	}
	defer in.Close()
	all := new(testkit.Trace)
	ledger, err := convert.Copy(t.Context(), all.Sink(consume.Everything()), in, convert.Options{Salvage: salvage})
	return all, ledger, err
}

func read(t testing.TB, path string) (*testkit.Trace, *model.Ledger) {
	t.Helper()
	trace, ledger, err := tryRead(t, false, path)
	if err != nil {
		t.Fatal(err)
	}
	return trace, ledger
}

// describe spells each event, with its time from the epoch.
func describe(trace *testkit.Trace) (lines []string) {
	defs := trace.Defs
	for i := range trace.Events {
		e := &trace.Events[i]
		var what any
		switch e.Kind {
		case model.Enter, model.Leave:
			what = naming.Region(defs, e.Call().Region)
		case model.MetricSample:
			counter := defs.Counters.At(defs.Metrics.At(e.Metric().Metric).Counters[0])
			what = fmt.Sprint(defs.Text(counter.Name), "=", int64(trace.Values(e)[0].Bits))
		case model.BufferFlush:
			what = e.Control().Stop - epoch
		default:
			what = fmt.Sprintf("rank %d tag %d bytes %d", e.Message().Rank, e.Message().Tag, e.Message().Bytes)
		}
		lines = append(lines, fmt.Sprint(int64(e.Time-epoch), " @", e.Location, " ", e.Kind, " ", what))
	}
	return lines
}
