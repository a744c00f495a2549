package formats_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// Far into a file of many blocks, one line is damaged and a later one is out of order.
func TestBlocksKeepLineNumbersAndOrder(t *testing.T) {
	const lines, damaged, early = 40_000, 30_001, 35_000
	for name, spelling := range map[string]struct{ header, enter, leave string }{
		"t.vtf": {"NCPUS 1", `%d EXCHANGE ON CPUID 1 DOWNTO "MPI" 1 CLUSTER 0`, `%d EXCHANGE ON CPUID 1 UPTO "NOACT" -1 CLUSTER 0`},
		"t.prv": {"#Paraver (01/01/2020 at 00:00):99999_ns:1(1):1:1(1:1)", "2:1:1:1:1:%d:50000001:1", "2:1:1:1:1:%d:50000001:0"},
	} {
		text := []byte(spelling.header + "\n")
		for line := 2; line <= lines; line++ {
			time, form := line, []string{spelling.enter, spelling.leave}[line%2]
			if line == early {
				time = 1
			}
			if line == damaged {
				form = strings.Replace(form, "1", "x", 1)
			}
			text = fmt.Appendf(text, form+"\n", time)
		}
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, text, 0o666); err != nil {
			t.Fatal(err)
		}
		var first []byte
		for _, jobs := range []int{1, 4} {
			_, err := formats.Open(t.Context(), formats.OpenOptions{Jobs: jobs}, path)
			if err == nil || !strings.Contains(err.Error(), fmt.Sprint("line ", damaged, ":")) {
				t.Errorf("%s, %d jobs: %v", name, jobs, err)
			}
			in := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{Jobs: jobs, Salvage: true}, path))
			all := new(testkit.Trace)
			ledger := testkit.Must(convert.Copy(t.Context(), all.Sink(consume.Everything()), in, convert.Options{Jobs: jobs, Salvage: true}))
			// Only a file that is out of order has its locations sorted into streams of their own.
			if streams := in.Streams(); streams[len(streams)-1].Size == int64(len(text)) || len(all.Events) < lines-3 {
				t.Errorf("%s, %d jobs: %d events in %v", name, jobs, len(all.Events), streams)
			}
			told := fmt.Append(nil, ledger.Notes())
			for _, e := range all.Events {
				told = fmt.Append(told, e.Time, e.Kind == model.Enter)
			}
			if first == nil {
				first = told
			} else if !bytes.Equal(told, first) {
				t.Errorf("%s: %d jobs read another trace than one", name, jobs)
			}
			if err := in.Close(); err != nil {
				t.Error(err)
			}
		}
	}
}
