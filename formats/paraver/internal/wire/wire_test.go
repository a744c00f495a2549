package wire_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
)

func TestHeaders(t *testing.T) {
	for line, tasks := range map[string][]int{
		"#Paraver (11/09/2024 at 13:33):5_ns:2(4,4):1:2(1:1,1:2),9": {2},
		"#Paraver (11/09/24 at 13:33):5:1:1:1(3:1)":                 {1},
		"#Paraver (x):5_us:1(4):2:1(1:1),2(1:1,1:1),14":             {1, 2},
		"#Paraver (x):5_ms:0:2:1(1:0),3:2(1:0,1:0),0":               {1, 2},
		"#Paraver (x):5:0:2:1(1:0)":                                 nil,
		"#Paraver (x):5:0:1:1(1:0":                                  nil,
	} {
		header, err := wire.ParseHeader(line)
		var got []int
		for _, application := range header.Applications {
			got = append(got, len(application))
		}
		if !slices.Equal(got, tasks) || (err == nil) != (tasks != nil) {
			t.Errorf("%s: tasks %v and %v, want %v", line, got, err, tasks)
		}
	}
}

// FuzzFields wants one answer with text after a line and without, which takes the slow way.
func FuzzFields(f *testing.F) {
	for _, line := range []string{"1:22:333", "1234567:12345678:123456789012345:1234567890123456", "5:-7\r", "5\r", "1::2", "1:", "9:\xfa:1", "18446744073709551615", "12345678901234567:1", "1234567890123456\r", "12345678x"} {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		line, _, _ = bytes.Cut(line, []byte("\n"))
		const after = "1:2:3:4:5:6:7:8:9:10\n"
		want, _, wantOK := wire.Fields(nil, line)
		got, rest, ok := wire.Fields(nil, slices.Concat(line, []byte("\n"+after)))
		if ok != wantOK || !slices.Equal(got, want) || string(rest) != after {
			t.Errorf("got %v, %q, %v; want %v, %v", got, rest, ok, want, wantOK)
		}
	})
}
