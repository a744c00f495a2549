package paraver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/analysis/diff"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func content(path string) string { return string(testkit.Must(os.ReadFile(path))) }

// sample returns a file of the bundled trace.
func sample(t testing.TB, ending string) string {
	return content(testkit.Repo(t, "testdata", "paraver", "two-ranks", "run"+ending))
}

func tryRead(t testing.TB, options formats.OpenOptions, path string) (*testkit.Trace, *model.Ledger, error) {
	in, err := formats.Open(t.Context(), options, path)
	if err != nil {
		return nil, nil, err
	}
	defer in.Close()
	all := new(testkit.Trace)
	ledger, err := convert.Copy(t.Context(), all.Sink(consume.Everything()), in, convert.Options{Salvage: options.Salvage})
	return all, ledger, err
}

func read(t testing.TB, path string) (*testkit.Trace, *model.Ledger) {
	t.Helper()
	trace, ledger, err := tryRead(t, formats.OpenOptions{}, path)
	testkit.NoError(t, err)
	return trace, ledger
}

// write converts to Paraver, verifies the result and returns its path.
func write(t testing.TB, source model.Source) (string, *model.Ledger) {
	t.Helper()
	out := testkit.Must(formats.Create(filepath.Join(t.TempDir(), "out.prv"), formats.CreateOptions{}))
	defer out.Close()
	verifier := diff.NewVerifier(t.Context(), out)
	defer verifier.Close()
	ledger, err := convert.Copy(t.Context(), verifier, source, convert.Options{})
	testkit.NoError(t, err)
	testkit.NoError(t, out.Commit())
	back, err := formats.Open(t.Context(), formats.OpenOptions{}, out.Path)
	testkit.NoError(t, err)
	defer back.Close()
	testkit.NoError(t, verifier.Verify(t.Context(), back, 1))
	return out.Path, ledger
}

func describe(trace *testkit.Trace) (lines []string) {
	defs := trace.Defs
	for i := range trace.Events {
		e := &trace.Events[i]
		line := fmt.Sprint(e.Time, " @", e.Location, " ", e.Kind)
		switch e.Kind {
		case model.Enter, model.Leave:
			line += " " + naming.Region(defs, e.Call().Region)
		case model.MetricSample:
			counter := defs.Counters.At(defs.Metrics.At(e.Metric().Metric).Counters[0])
			line += fmt.Sprint(" ", defs.Text(counter.Name), "=", relate.Scaled(counter, trace.Values(e)[0]).Float(), " ", counter.Mode)
		case model.BufferFlush:
			line += fmt.Sprint(" ", e.Control().Stop)
		case model.Send, model.Recv:
			line += fmt.Sprintf(" rank %d tag %d bytes %d", e.Message().Rank, e.Message().Tag, e.Message().Bytes)
		case model.CollectiveEnd:
			c := e.Collective()
			line += fmt.Sprintf(" %v root %d bytes %d %d", c.Op, c.Rank, c.Sent, c.Received)
		}
		for _, attr := range trace.Attrs(e) {
			line += fmt.Sprint(", ", defs.Text(defs.Attributes.At(attr.Key).Name), "=", defs.Text(model.Ref[model.String](attr.Bits)))
		}
		lines = append(lines, line)
	}
	return lines
}

func wantEvents(t *testing.T, trace *testkit.Trace, want ...string) {
	t.Helper()
	if d := cmp.Diff(want, describe(trace)); d != "" {
		t.Error(d)
	}
}
