package litl_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

// list reads a file as the corpus's events.tsv shows it.
func list(data []byte) (lines []string, damage []error, f *litl.File) {
	f, err := litl.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, []error{err}, nil
	}
	for i, p := range f.Processes {
		p.Scan(context.Background(), func(int, *litl.Event) {})
		for _, d := range p.Damage {
			damage = append(damage, d)
		}
		for j := range p.Threads {
			r, e := p.Reader(j, 64), litl.Event{}
			for r.Next(&e) == nil {
				if e.Type == litl.Regular && f.Layout.Word == 4 {
					var narrow []byte
					for word := range slices.Chunk(e.Data, 8) {
						narrow = append(narrow, word[:4]...)
					}
					e.Data = narrow
				}
				lines = append(lines, fmt.Sprintf("%d\t%d\t%d\t%d\t%x\t%x", i, j, e.Time, e.Type, e.Code, e.Data))
			}
		}
	}
	return lines, damage, f
}

func TestCorpusGivesExpectedEvents(t *testing.T) {
	for _, expected := range testkit.Corpus(t, "eztrace/litl-*/expected/*events.tsv*") {
		prefix, _, _ := strings.Cut(filepath.Base(expected), "events.tsv")
		paths := testkit.Must(filepath.Glob(filepath.Join(expected, "..", "..", strings.TrimSuffix(prefix, ".")+"*")))
		paths = slices.DeleteFunc(paths, func(path string) bool { return filepath.Base(path) == "expected" })
		want := testkit.Must(os.ReadFile(expected))
		if strings.HasSuffix(expected, ".gz") {
			want = testkit.Must(io.ReadAll(testkit.Must(gzip.NewReader(bytes.NewReader(want)))))
		}
		got, damage, _ := list(testkit.Must(os.ReadFile(paths[0])))
		if diff := cmp.Diff(strings.Split(strings.TrimSuffix(string(want), "\n"), "\n")[1:], got); diff != "" || damage != nil {
			t.Errorf("%s: %v\n%.2000s", paths[0], damage, diff)
		}
	}
}

func TestOverrunLosesOneThread(t *testing.T) {
	got, damage, _ := list(testkit.Must(os.ReadFile(testkit.Corpus(t, "eztrace/litl-overrun/burst")[0])))
	if len(damage) != 1 || !strings.Contains(damage[0].Error(), "overwrote") || len(got) != 980 {
		t.Errorf("%d events, damage %v", len(got), damage)
	}
}

// sample writes a process with two threads of several chunks, and an idle thread.
func sample(t *testing.T) (*litl.Writer, string, []string) {
	path := filepath.Join(t.TempDir(), "trace")
	w := testkit.Must(litl.NewWriter(path, 3, 100))
	w.Name, w.System, w.MaxChunk = "sample", "Linux host", 250
	var lines [2][]string
	for i := range 40 {
		e := litl.Event{Time: uint64(1000 + i), Code: uint32(0x100 + i), Type: litl.Type(i / 2 % 3), Data: []byte("1234567\x00")}
		w.Write(i%2, litl.Append(nil, &e))
		lines[i%2] = append(lines[i%2], fmt.Sprintf("0\t%d\t%d\t%d\t%x\t%x", i%2, e.Time, e.Type, e.Code, e.Data))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return w, path, slices.Concat(lines[:]...)
}

func TestWrittenFilesReadBack(t *testing.T) {
	w, path, want := sample(t)
	got, damage, f := list(testkit.Must(os.ReadFile(path)))
	if diff := cmp.Diff(want, got); diff != "" || damage != nil || f.System != "Linux host" || f.Processes[0].Name != "sample" {
		t.Fatalf("%+v %v\n%s", f, damage, diff)
	}
	var archive bytes.Buffer
	if err := litl.Merge(&archive, []*litl.Writer{w, w}); err != nil {
		t.Fatal(err)
	}
	for _, line := range want {
		want = append(want, "1"+line[1:])
	}
	got, damage, _ = list(archive.Bytes())
	if !slices.Equal(got, want) || damage != nil {
		t.Errorf("archive: %v\n%s", damage, cmp.Diff(want, got))
	}
}

func TestLitlPrintReadsWrittenFiles(t *testing.T) {
	_, path, want := sample(t)
	if got := strings.Count(testkit.Run(t, "litl_print", "-f", path), "\n10"); got != len(want) {
		t.Errorf("litl_print shows %d events, want %d", got, len(want))
	}
}

func TestTruncationIsNeverSilent(t *testing.T) {
	_, path, all := sample(t)
	data := testkit.Must(os.ReadFile(path))
	for size := range len(data) {
		got, damage, _ := list(data[:size])
		if len(damage) == 0 || !errors.Is(damage[0], io.ErrUnexpectedEOF) {
			t.Fatalf("cut at %d: %v", size, damage)
		}
		for _, line := range got {
			if !slices.Contains(all, line) {
				t.Fatalf("cut at %d: made up %q", size, line)
			}
		}
	}
}

// build lays out a file by hand. An int is a word, counted in words if it is an offset.
func build(version string, word int, order binary.AppendByteOrder, fields ...any) []byte {
	data := append([]byte(version), make([]byte, 136-len(version))...)
	data = append(order.AppendUint16(data, 1), make([]byte, 264)...)
	for _, field := range append([]any{0, 138 + 264 + 2*word}, fields...) {
		switch field := field.(type) {
		case uint32:
			data = order.AppendUint32(data, field)
		case string:
			data = append(data, field...)
		case int:
			if word == 4 {
				data = order.AppendUint32(data, uint32(field))
			} else {
				data = order.AppendUint64(data, uint64(field))
			}
		}
	}
	return data
}

func TestLayoutsAndDamage(t *testing.T) {
	const code, link = uint32(0x100), uint32(litl.LinkCode)
	little, big := binary.LittleEndian, binary.BigEndian
	for name, c := range map[string]struct {
		data         []byte
		want, damage string
	}{
		"big-endian": {data: build("0.1.9", 8, big, 7, 32, 0, 0, 5, code, "\x00\x01", 9, 0, link, "\x00\x01", 0),
			want: "0 0 5 0 100 0900000000000000"},
		"32-bit time wraps": {data: build("0.1.9", 4, little, 7, 16, 0, 0, -1, code, "\x00\x00", 1, code, "\x00\x00"),
			want: "0 0 4294967295 0 100 |0 0 4294967297 0 100 "},
		"0.1.6": {data: build("0.1.6", 8, little, 7, 32, 0, 0, 1, code, "\x01", uint32(2), "a\x00....", 2, code, "\x02\x01b"),
			want: "0 0 1 1 100 6100|0 0 2 2 100 62"},
		"0.1.7": {data: build("0.1.7", 8, little, 7, 32, 0, 0, 1, code, "\x01", uint32(4), "a", 2, code, "\x02\xf3b"),
			want: "0 0 1 1 100 61020000|0 0 2 2 100 62"},
		"chunk without link": {data: build("0.1.9", 8, little, 7, 48, 7, 62, 0, 0, 1, code, "\x00\x00", 2, code, "\x00\x00"),
			want: "0 0 1 0 100 |0 1 2 0 100 "},
		"chained table": {data: build("0.1.9", 8, little, 7, 0, 0, 32, 8, 64, 0, 0, 1, code, "\x00\x00"), want: "0 1 1 0 100 "},
		"chunk cycle":   {data: build("0.1.9", 8, little, 7, 32, 0, 0, 0, link, "\x00\x01", 32), damage: "links backwards"},
		"table cycle":   {data: build("0.1.9", 8, little, 7, 0, 0, 16), damage: "links backwards"},
		"shared chunk":  {data: build("0.1.9", 8, little, 7, 48, 8, 48, 0, 0, 0, link, "\x00\x01", 0), damage: "another thread"},
		"unknown type":  {data: build("0.1.9", 8, little, 7, 32, 0, 0, 1, code, "\x09\x00"), damage: "unknown type 9"},
		"huge length":   {data: build("0.1.9", 8, little, 7, 32, 0, 0, 1, code, "\x02", uint32(1<<31)), damage: "over the limit"},
	} {
		lines, damage, _ := list(c.data)
		got := strings.ReplaceAll(strings.Join(lines, "|"), "\t", " ")
		if got != c.want || (damage == nil) != (c.damage == "") || !strings.Contains(fmt.Sprint(damage), c.damage) {
			t.Errorf("%s: got %q and %v, want %q and %q", name, got, damage, c.want, c.damage)
		}
	}
}
