package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// progress is a line on standard error. For the run proper it is a bar, with the rate and the time
// left. Nobody knows how many first passes come before that, or how far each reads, so for those it
// counts the bytes. A nil progress shows nothing.
type progress struct {
	title       string
	start       time.Time
	readBefore  int64
	done, total atomic.Int64
	stop        func()

	bar   func() *progressbar.ProgressBar // is made when the run proper begins, so that its rate is of that alone
	count *progressbar.ProgressBar

	mutex sync.Mutex               // guards the line
	shown *progressbar.ProgressBar // the bar, the count or nil
}

// newProgress returns nil unless a person is watching. It draws until clear is called.
func newProgress(title string, quiet bool) *progress {
	if quiet || !isTerminal(os.Stderr) {
		return nil
	}
	return startProgress(os.Stderr, title, time.Tick(200*time.Millisecond))
}

func startProgress(out io.Writer, title string, ticks <-chan time.Time) *progress {
	p := &progress{title: title, start: time.Now(), readBefore: fileio.BytesRead()}
	p.count = progressbar.NewOptions64(-1, progressbar.OptionSetWriter(out), progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetElapsedTime(false), progressbar.OptionSetPredictTime(false))
	p.bar = sync.OnceValue(func() *progressbar.ProgressBar {
		bar := progressbar.NewOptions64(1, progressbar.OptionSetWriter(out), progressbar.OptionSetDescription(title),
			progressbar.OptionShowBytes(true), progressbar.OptionSetPredictTime(true), progressbar.OptionFullWidth())
		bar.StartWithoutRender()
		return bar
	})
	ctx, cancel := context.WithCancel(context.Background())
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-ticks:
				p.draw()
			case <-ctx.Done():
				return
			}
		}
	})
	p.stop = func() {
		cancel()
		drawing.Wait()
	}
	return p
}

// follow returns a function for convert.Options.Progress. The totals of several add up.
func (p *progress) follow() func(read, total int64) {
	if p == nil {
		return nil
	}
	var known atomic.Int64
	return func(read, total int64) {
		p.bar()
		p.total.Add(total - known.Swap(total))
		p.done.Add(read)
	}
}

// A line that cannot be drawn is no reason to stop, so the errors of the bars are ignored.

func (p *progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	done, total := p.done.Load(), p.total.Load()
	elapsed := time.Since(p.start).Truncate(time.Second)
	switch {
	case done == 0:
		read := humanize.Bytes(uint64(fileio.BytesRead() - p.readBefore))
		p.describe(fmt.Sprintf("%s: first pass, %s read [%v]", p.title, read, elapsed))
	case done >= total:
		p.describe(fmt.Sprintf("%s: finishing [%v]", p.title, elapsed))
	default:
		p.advance(done, total)
	}
}

func (p *progress) describe(state string) {
	p.show(p.count)
	p.count.Describe(state)
}

func (p *progress) advance(done, total int64) {
	bar := p.bar()
	p.show(bar)
	if bar.GetMax64() != total {
		bar.ChangeMax64(total)
	}
	_ = bar.Set64(done)
	_ = bar.RenderBlank() // the time goes on even if nothing was read
}

func (p *progress) show(next *progressbar.ProgressBar) {
	if p.shown != nil && p.shown != next {
		_ = p.shown.Clear()
	}
	p.shown = next
}

// interrupt wipes the line, and keeps it free until resume is called.
func (p *progress) interrupt() (resume func()) {
	if p == nil {
		return func() {}
	}
	p.mutex.Lock()
	p.show(nil)
	return p.mutex.Unlock
}

// clear wipes the line for good.
func (p *progress) clear() {
	if p != nil {
		p.stop()
		p.show(nil)
	}
}
