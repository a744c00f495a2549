package fileio_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

func TestBlocksComeInOrderAndThenTheError(t *testing.T) {
	text := bytes.Repeat([]byte("long"), 200_000)
	for i := range 300_000 {
		text = fmt.Appendln(text, "line", i)
	}
	newParser := func() fileio.BlockParser[[]byte] {
		return func(parsed *[]byte, text []byte) { *parsed = bytes.ToUpper(text) }
	}
	for _, workers := range []int{1, 2, 100} {
		in := io.MultiReader(bytes.NewReader(text), iotest.ErrReader(io.ErrNoProgress))
		blocks := fileio.ParseBlocks(fileio.LineBlocks(in, 4<<10), workers, newParser)
		var got []byte
		block, hasText := blocks.Next()
		for ; hasText; block, hasText = blocks.Next() {
			got = append(got, block.Parsed...)
			if got[len(got)-1] != '\n' {
				t.Fatalf("%d workers: a block ends inside a line", workers)
			}
		}
		if !bytes.Equal(got, bytes.ToUpper(text)) || !errors.Is(block.Err, io.ErrNoProgress) {
			t.Errorf("%d workers: %d of %d bytes, then %v", workers, len(got), len(text), block.Err)
		}
		blocks.Close()
	}
}

func TestBlocksReadOnlyALittleAhead(t *testing.T) {
	var parsed atomic.Int64
	lines := fileio.LineBlocks(strings.NewReader(strings.Repeat("line\n", 100_000)), 100)
	blocks := fileio.ParseBlocks(lines, 4, func() fileio.BlockParser[int] { return func(*int, []byte) { parsed.Add(1) } })
	blocks.Next()
	blocks.Close()
	if n := parsed.Load(); n < 1 || n > 12 {
		t.Errorf("%d blocks were parsed for the first", n)
	}
}
