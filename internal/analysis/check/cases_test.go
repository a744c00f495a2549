package check_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

func TestTracesWithKnownAnswers(t *testing.T) {
	for name, want := range map[string]string{
		"kernel-overlap":     "call-not-nested x2",
		"hung-rank":          "call-not-closed x2",
		"open-calls":         "call-not-closed x1",
		"leave-renamed":      "call-renamed x3",
		"stray-leave":        "unreadable x1, call-not-entered x1, call-not-closed x1, no-events x1",
		"task-switch":        "",
		"irecv-order":        "",
		"cancelled-send":     "",
		"intercomm-barrier":  "",
		"intercomm-root":     "",
		"io-other-thread":    "",
		"otf-stream-ranges":  "",
		"wrapped-time-first": "time-backwards x1, outside-range x1, time-far x1",
		"wrapped-time-last":  "time-far x1",
		"time-backwards":     "time-backwards x1",
	} {
		anchors, _ := filepath.Glob(testkit.Repo(t, "testdata", "cases", name, "*.otf*"))
		var got []string
		for _, f := range checkFile(t, anchors[0]).Findings {
			got = append(got, fmt.Sprintf("%s x%d", f.Code, f.Count))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
