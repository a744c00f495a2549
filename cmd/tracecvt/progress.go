package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// progress is a bar on standard error, with the rate and the time left. A nil progress shows nothing.
type progress struct{ bar *progressbar.ProgressBar }

// newProgress returns nil unless a person is watching. The total comes from the run.
func newProgress(title string, quiet bool) *progress {
	if quiet || !isTerminal(os.Stderr) {
		return nil
	}
	return &progress{progressbar.NewOptions64(1,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(title),
		progressbar.OptionShowBytes(true), progressbar.OptionSetPredictTime(true), progressbar.OptionFullWidth(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())}
}

// follow returns a function for convert.Options.Progress.
func (p *progress) follow() func(read, total int64) {
	if p == nil {
		return nil
	}
	return func(read, total int64) {
		if total > 0 && p.bar.GetMax64() != total {
			p.bar.ChangeMax64(total)
		}
		p.add(read)
	}
}

// A bar that cannot be drawn is no reason to stop, so its errors are ignored.

func (p *progress) add(bytes int64) {
	if p != nil {
		_ = p.bar.Add64(bytes)
	}
}

// clear wipes the bar off the line. It comes back with the next amount.
func (p *progress) clear() {
	if p != nil {
		_ = p.bar.Clear()
	}
}
