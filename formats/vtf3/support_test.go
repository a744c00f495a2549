package vtf3_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

var encodings = []model.Format{vtf3.ASCII, vtf3.Binary}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func contents(path string) string { return string(testkit.Must(os.ReadFile(path))) }

func fixture(t testing.TB, name string) string {
	return contents(testkit.Repo(t, "testdata", "vtf3", name))
}

func part(file string) model.Part {
	return model.Part{ReaderAt: strings.NewReader(file), Path: "t", Size: int64(len(file))}
}

func tryOpen(t testing.TB, file string, salvage bool) (model.Source, error) {
	source, err := vtf3.ASCII.Open(t.Context(), model.Input{Parts: []model.Part{part(file)}, Jobs: 2, Salvage: salvage})
	if err == nil {
		t.Cleanup(func() { same(t, "Close", source.Close(), nil) })
	}
	return source, err
}

func open(t testing.TB, file string) model.Source {
	t.Helper()
	source, err := tryOpen(t, file, false)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func encode(t testing.TB, format model.Format, source model.Source, tables ...*convert.Table) (string, *model.Ledger) {
	t.Helper()
	var out bytes.Buffer
	sink := testkit.Must(format.Create(model.Output{Stream: &out, Jobs: 1}))
	ledger, err := convert.Copy(t.Context(), sink, source, convert.Options{Tables: tables})
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), ledger
}

func load(t testing.TB, source model.Source) (*testkit.Trace, *model.Ledger) {
	t.Helper()
	trace := new(testkit.Trace)
	ledger, err := convert.Copy(t.Context(), trace.Sink(consume.Everything()), source, convert.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return trace, ledger
}

// story returns a line for each event: its time, CPU, kind, and what matters of its arguments.
func story(t testing.TB, source model.Source) (told []string) {
	t.Helper()
	trace, _ := load(t, source)
	for i := range trace.Events {
		e := &trace.Events[i]
		line := fmt.Sprintf("%d %d %v %s", e.Time, e.Location, e.Kind, arguments(trace, e))
		for _, attr := range trace.Attrs(e) {
			at := trace.Defs.SourceLines.At(model.Ref[model.SourceLine](attr.Bits))
			line += fmt.Sprintf(" @%s:%d", trace.Defs.Text(at.File), at.Line)
		}
		told = append(told, line)
	}
	return told
}

func arguments(trace *testkit.Trace, e *model.Event) string {
	defs := trace.Defs
	comm := func(ref model.Ref[model.Comm]) string { return defs.Text(defs.Comms.At(ref).Name) }
	switch m, c, io := e.Message(), e.Collective(), e.Io(); e.Kind {
	case model.Enter, model.Leave:
		return naming.Region(defs, e.Call().Region)
	case model.Send, model.Recv:
		return fmt.Sprintf("peer %d rank %d in %s tag %d, %d bytes", m.Peer, int32(m.Rank), comm(m.Comm), m.Tag, m.Bytes)
	case model.Collective:
		return fmt.Sprintf("%v root %d in %s, %d/%d bytes, %d ticks", c.Op, c.Root, comm(c.Comm), c.Sent, c.Received, c.Duration)
	case model.IoOperationBegin, model.IoOperationComplete:
		return fmt.Sprintf("%s mode %d, %d bytes", defs.Text(defs.Handles.At(io.Handle).Name), io.Mode, io.Bytes)
	case model.MetricSample:
		return fmt.Sprint(trace.Values(e)[0].Bits)
	case model.Comment:
		return string(trace.Data(e))
	default:
		return fmt.Sprintf("%s %q", defs.RecordTypes.At(e.Native().Type).Name, trace.Data(e))
	}
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

// eventLines leaves out the definitions of an ASCII file.
func eventLines(file string) (events []string) {
	for _, line := range lines(file) {
		if line[0] >= '0' && line[0] <= '9' {
			events = append(events, line)
		}
	}
	return events
}

// notes returns the ledger's notes with this effect.
func notes(ledger *model.Ledger, effect model.Effect) (found []string) {
	for _, n := range ledger.Notes() {
		if n.Effect == effect {
			found = append(found, strings.TrimSpace(fmt.Sprintf("%v %d× %s", n.Kind, n.Count, n.Reason)))
		}
	}
	return found
}

func hasNote(t testing.TB, ledger *model.Ledger, effect model.Effect, want string) {
	t.Helper()
	if found := strings.Join(notes(ledger, effect), "\n"); !strings.Contains(found, want) {
		t.Errorf("no note %q among those %s:\n%s", want, effect, found)
	}
}

func noLoss(t testing.TB, ledger *model.Ledger) {
	t.Helper()
	if ledger.HasLoss() {
		t.Errorf("unexpected loss: %v", ledger.Notes())
	}
}

const magic = "\x55\xaa\xa5\x5aBPVI"

// frame spells a binary record without the encoder's help. An int takes four bytes.
func frame(code uint16, fields ...any) string {
	var payload []byte
	for _, field := range fields {
		switch v := field.(type) {
		case int:
			field = int32(v)
		case string:
			field = append(binary.LittleEndian.AppendUint16(nil, uint16(len(v))), v...)
		}
		payload = testkit.Must(binary.Append(payload, binary.LittleEndian, field))
	}
	head := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))), code)
	return string(head) + string(payload)
}

// frames splits a binary file into its records.
func frames(file string) (records []string) {
	for rest := file[len(magic):]; rest != ""; {
		size := 6 + binary.LittleEndian.Uint32([]byte(rest[:4]))
		records = append(records, rest[:size])
		rest = rest[size:]
	}
	return records
}

func failsWith(t testing.TB, file string, salvage bool, want string) error {
	t.Helper()
	_, err := tryOpen(t, file, salvage)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
	return err
}
