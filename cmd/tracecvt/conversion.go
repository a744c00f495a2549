package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

// conversion holds the flags that convert and batch share, and converts one trace by them.
type conversion struct {
	inputFlags
	verifyFlag
	cut           cutFlags
	to            string
	force, strict bool
	report        string
	encoder       formatOptions
}

var errLoss = errors.New("not written: --strict forbids losing anything")

func (c *conversion) register(cmd *cobra.Command) {
	c.inputFlags.register(cmd)
	c.registerSalvage(cmd)
	c.cut.register(cmd)
	c.registerVerify(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.to, "to", "", "write this `format`, whatever the output's ending")
	flags.BoolVarP(&c.force, "force", "f", false, "replace an existing output, once the new one is complete")
	flags.BoolVar(&c.strict, "strict", false, "write nothing and exit 3 if anything would be lost")
	flags.StringVar(&c.report, "report", "", "write the whole ledger to this `file` as JSON")
	c.encoder.register(flags, false)
	completeFormats(cmd, "to", func(*model.Format) bool { return true })
}

// run converts the trace at r.Inputs to r.Output, and fills in the rest of r. The keep files are
// never overwritten.
func (c *conversion) run(ctx context.Context, r *report, keep []string, progress func(read, total int64)) error {
	start := time.Now()
	err := c.suggestSalvage(c.write(ctx, r, keep, progress))
	r.Seconds, r.Status = time.Since(start).Seconds(), statusConverted
	if err != nil {
		r.Status, r.Error = statusFailed, err.Error()
	}
	return err
}

func (c *conversion) write(ctx context.Context, r *report, keep []string, progress func(read, total int64)) (err error) {
	// The output comes first, so that a wrong one is refused before a long first pass.
	out, err := formats.Create(r.Output, formats.CreateOptions{
		Format: c.to, Options: c.encoder.given(), Jobs: c.jobs, Force: c.force, Keep: keep, Hold: c.strict || c.verify,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	r.To, r.Output = out.Format.Name, out.Path
	if err := c.checkEncoderFlags(out.Format); err != nil {
		return err
	}
	in, err := c.open(ctx, r.Inputs...)
	if err != nil {
		return err
	}
	defer in.Close()
	r.From = in.Format.Name

	options := convert.Options{Jobs: c.jobs, Salvage: c.salvage, Progress: progress}
	options.Tables, err = c.cut.tables(ctx, in, options)
	if err != nil {
		return err
	}
	ledger, err := c.copy(ctx, out, in, options)
	if err != nil {
		return err
	}
	r.account(ledger)
	if c.strict && ledger.HasLoss() {
		return &exitError{exitNo, fmt.Errorf("%s: %w", out.Path, errLoss)}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return out.Commit()
}

func (c *conversion) checkEncoderFlags(format *model.Format) error {
	for _, flag := range c.encoder {
		if flag.Changed && !slices.ContainsFunc(format.Options, func(o model.Option) bool { return o.Name == flag.Name }) {
			return usagef("--%s does not apply to the format %s", flag.Name, format.Name)
		}
	}
	return c.checkVerifiable(format)
}
