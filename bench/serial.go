//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/slab"
)

// serial reports the share of a conversion that more processors cannot shorten. It converts with one
// job, so that nothing waits and times are CPU times, and clocks the steps that slabs take one at a
// time. All that a trace of one step takes counts as serial too.
func serial(b *bench) {
	heading("Load", "Output", "CPU time", "Of that, the write", "Serial, of the rest", "Target")
	for _, job := range []struct{ load, output, target string }{
		{"load", "t.vtf", "10%"}, {"load", "t.bvt", "10%"}, {"load", "t.pftrace", "10%"}, {"load", "t.json", "10%"}, {"load", "t.paje", "10%"},
		{"papi-load", "t.pftrace", "-"}, {"attrs-load", "t.pftrace", "-"}, {"samples-load", "t.pftrace", "-"},
	} {
		b.ensureInputs(job.load + " empty-load")
		var meter slab.Meter
		fixed := b.convert(context.Background(), "empty-load", job.output)
		total := b.convert(slab.WithMeter(context.Background(), &meter), job.load, job.output)
		row("`"+job.load+"`", "`"+job.output+"`", fmt.Sprintf("%.2f s", total.Seconds()), percent(meter.Writing, total),
			"**"+percent(fixed+meter.Serial, total-meter.Writing)+"**", job.target)
	}
}

func (b *bench) convert(ctx context.Context, load, output string) time.Duration {
	out := filepath.Join(b.dir, "out")
	check(os.RemoveAll(out))
	start := time.Now()
	must(tracecvt.Convert(ctx, []string{filepath.Join(b.dir, load)}, filepath.Join(out, output), tracecvt.Options{Jobs: 1}))
	return time.Since(start)
}

func percent(part, whole time.Duration) string {
	return fmt.Sprintf("%.1f%%", 100*part.Seconds()/whole.Seconds())
}
