package fileio

import (
	"bufio"
	"bytes"
	"sync"
)

const (
	// mostParsers is more than it takes to keep busy the one who takes the blocks.
	mostParsers = 8
	// blockSize lets a block's text and what is parsed from it share a processor's cache.
	blockSize = 128 << 10
	// blocksPerParser lets the parsers go on while a block before theirs is late.
	blocksPerParser = 3
)

// Block is whole lines of a file, and what a parser has made of them.
type Block[T any] struct {
	Text   []byte
	Parsed T
	// Err is the scanner's error by the time that it gave the text. It may have cut the last line short.
	Err error

	isPastEnd bool
	done      chan struct{}
}

// BlockParser overwrites parsed with what it makes of a block's text. It sees only some of the blocks,
// so it has to leave what depends on earlier lines to the one who takes them in order.
type BlockParser[T any] func(parsed *T, text []byte)

// Blocks parses the lines of a file on several goroutines, and gives the results in the file's order.
type Blocks[T any] struct {
	parse         BlockParser[T] // the caller's own
	current       *Block[T]
	free, ordered chan *Block[T]
	closed        chan struct{}
	running       sync.WaitGroup

	reading sync.Mutex
	lines   *bufio.Scanner
	unread  []byte // of the scanner's latest text
	isEnded bool
}

// ParseBlocks parses what a scanner from [LineBlocks] gives. Each of the workers gets a parser, and
// the caller of Next is one of them. Any of them may read from the scanner, until Close.
func ParseBlocks[T any](lines *bufio.Scanner, workers int, newParser func() BlockParser[T]) *Blocks[T] {
	others := min(max(workers, 1), mostParsers) - 1
	count := 1
	if others > 0 {
		count = (others + 1) * blocksPerParser
	}
	b := &Blocks[T]{
		parse: newParser(), lines: lines, closed: make(chan struct{}),
		free: make(chan *Block[T], count), ordered: make(chan *Block[T], count),
	}
	for range count {
		b.free <- &Block[T]{done: make(chan struct{}, 1)}
	}
	for range others {
		parse := newParser()
		b.running.Go(func() { await(b, b.closed, parse) })
	}
	return b
}

// await receives from a channel, and fills the free blocks for as long as that has nothing.
func await[T, V any](b *Blocks[T], c chan V, parse BlockParser[T]) V {
	for len(c) == 0 {
		select {
		case value := <-c:
			return value
		case block := <-b.free:
			b.read(block)
			parse(&block.Parsed, block.Text)
			block.done <- struct{}{}
		}
	}
	return <-c
}

// read gives a block the next text, and its place in the order.
func (b *Blocks[T]) read(block *Block[T]) {
	b.reading.Lock()
	defer b.reading.Unlock()
	for len(b.unread) == 0 && !b.isEnded {
		b.isEnded = !b.lines.Scan()
		if !b.isEnded {
			b.unread = b.lines.Bytes()
		}
	}
	// The scanner's texts are longer, and after one long line much longer.
	_, rest, _ := bytes.Cut(b.unread[min(blockSize, len(b.unread)):], []byte{'\n'})
	text := b.unread[:len(b.unread)-len(rest)]
	if cap(block.Text) > 4*blockSize {
		block.Text = nil
	}
	block.Text = append(block.Text[:0], text...)
	block.Err = b.lines.Err()
	block.isPastEnd = b.isEnded
	b.unread = rest
	b.ordered <- block
}

// Next returns the next block, which lasts until the next call. After the last it returns one that
// has only the scanner's error, and false.
func (b *Blocks[T]) Next() (*Block[T], bool) {
	if b.current != nil {
		b.free <- b.current
	}
	b.current = await(b, b.ordered, b.parse)
	await(b, b.current.done, b.parse)
	return b.current, !b.current.isPastEnd
}

// Close waits for the goroutines to end. It must be called once.
func (b *Blocks[T]) Close() {
	close(b.closed)
	b.running.Wait()
}
