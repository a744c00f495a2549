package fileio

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPatchReachesBothTheFileAndTheBuffer(t *testing.T) {
	a := Appender{Path: filepath.Join(t.TempDir(), "f"), Buffer: []byte("abcd")}
	err := a.Flush()
	a.Buffer = append(a.Buffer, "efgh"...)
	err = errors.Join(err, a.Patch(2, []byte("XYZ")), a.Flush())
	if got, _ := os.ReadFile(a.Path); err != nil || string(got) != "abXYZfgh" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLineBlocksHoldWholeLines(t *testing.T) {
	var blocks []string
	for scanner := LineBlocks(strings.NewReader("\ufeffone\nlonger than a block\nend"), 8); scanner.Scan(); {
		blocks = append(blocks, scanner.Text())
	}
	if got := strings.Join(blocks, "|"); got != "one\n|longer than a block\n|end" {
		t.Errorf("got %q", got)
	}
}

func TestLinesWithNULAreGivenAsOne(t *testing.T) {
	for text, want := range map[string]string{
		"a\nb\x00\x00c\nd\n": "a\n\x00\nd\n",
		"\x00\n\x00x\n":      "\x00\n\x00\n",
		"a\nlong line\x00":   "a\n\x00\n",
		"a" + strings.Repeat("\x00", MaxLine+9) + "b\nend": "\x00\nend",
	} {
		for _, size := range []int{max(len(text)/1000, 1), len(text)} {
			got := ""
			scanner := LineBlocks(strings.NewReader(text), size)
			for scanner.Scan() {
				got += scanner.Text()
			}
			if got != want || scanner.Err() != nil {
				t.Errorf("%.20q in blocks of %d: got %q, %v", text, size, got, scanner.Err())
			}
		}
	}
}

func TestAFileThatExpandsWithoutEndIsRefused(t *testing.T) {
	var packed bytes.Buffer
	_, compression := CutCompression("bomb.ZST")
	w, err := compression.Writer(&packed, 1)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(make([]byte, 1<<20)); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	content, err := Decompress(bytes.NewReader(bytes.Repeat(packed.Bytes(), 100)))
	if err == nil {
		_, err = io.Copy(io.Discard, content)
	}
	if !errors.Is(err, ErrExpansion) {
		t.Errorf("got %v", err)
	}
}
