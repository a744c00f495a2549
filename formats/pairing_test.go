package formats_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/paraver"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// pairsOf returns each message as "duration sent-bytes received-bytes".
func pairsOf(t *testing.T, source model.Source) (pairs []string, ledger *model.Ledger) {
	t.Helper()
	out := testkit.Must(formats.Create(filepath.Join(t.TempDir(), "t.csv"), formats.CreateOptions{Options: map[string]string{"table": "messages"}}))
	ledger = copyInto(t, out, out, source, 1)
	rows := testkit.Must(csv.NewReader(bytes.NewReader(testkit.Must(os.ReadFile(out.Path)))).ReadAll())
	for _, row := range rows[1:] {
		cell := func(column string) int { return testkit.Must(strconv.Atoi(row[slices.Index(rows[0], column)])) }
		pairs = append(pairs, fmt.Sprint(cell("recv_ns")-cell("send_ns"), cell("bytes"), cell("recv_bytes")))
	}
	return pairs, ledger
}

func TestFormatsThatStorePairsKeepThem(t *testing.T) {
	original := open(t, testkit.Repo(t, "testdata", "cases", "irecv-order"))
	for _, format := range []*model.Format{&paraver.Format, &chrome.Format} {
		path, _ := saveVerified(t, format, original, 1)
		pairs, ledger := pairsOf(t, open(t, path))
		testkit.SameItems(t, format.Name, []string{"300 8 8", "100 8000 8000"}, pairs)
		if testkit.Noted(ledger, "posting-added") != 1 {
			t.Errorf("%s: the notes are %+v", format.Name, ledger.Notes())
		}
	}
}

func TestOvertakingOnClocksThatDisagreeIsALoss(t *testing.T) {
	const prv = "#Paraver (01/02/2020 at 03:04):1000_ns:0:1:2(1:0,1:0)\n" +
		"3:0:1:1:1:100:100:0:1:2:1:900:900:8000:7\n3:0:1:1:1:200:200:0:1:2:1:150:150:8:7\n"
	_, ledger := pairsOf(t, open(t, testkit.Folder(t, "a.prv", prv)))
	if testkit.Noted(ledger, "pairing-lost") != 1 || testkit.Noted(ledger, "posting-added") != 0 {
		t.Errorf("the notes are %+v", ledger.Notes())
	}
}
