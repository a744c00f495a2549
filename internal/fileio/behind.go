package fileio

import "io"

const behindBlock = 256 << 10

// Behind is a buffered writer whose system calls run on a goroutine of their own, beside the
// formatting of the next block. An error shows at a later Write, or at Close.
type Behind struct {
	block      []byte
	full, free chan []byte
	done       chan struct{}
	err        error // set before done is closed
}

// WriteBehind starts a Behind, which must be closed.
func WriteBehind(w io.Writer) *Behind {
	const blocks = 4
	b := &Behind{full: make(chan []byte, blocks), free: make(chan []byte, blocks), done: make(chan struct{})}
	for range blocks - 1 {
		b.free <- nil
	}
	go func() {
		defer close(b.done)
		for block := range b.full {
			if _, b.err = w.Write(block); b.err != nil {
				return
			}
			b.free <- block[:0]
		}
	}()
	return b
}

func (b *Behind) Write(data []byte) (int, error) {
	if b.block = append(b.block, data...); len(b.block) < behindBlock {
		return len(data), nil
	}
	select {
	case next := <-b.free:
		b.full <- b.block
		b.block = next
		return len(data), nil
	case <-b.done:
		b.block = b.block[:0]
		return 0, b.err
	}
}

// Close writes the rest. It does not close the underlying writer.
func (b *Behind) Close() error {
	if len(b.block) > 0 {
		b.full <- b.block
	}
	close(b.full)
	<-b.done
	return b.err
}
