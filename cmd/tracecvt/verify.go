package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

// verifyFlag is the --verify of convert and batch.
type verifyFlag struct{ verify bool }

func (f *verifyFlag) registerVerify(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.verify, "verify", false, "read the output back, and fail unless it equals the input less what the ledger declares")
}

// checkVerifiable refuses --verify for an output that cannot be read back.
func (f *verifyFlag) checkVerifiable(format *model.Format) error {
	if f.verify && format.Open == nil {
		return usagef("--verify has to read the output back, and the format %s is only written", format.Name)
	}
	return nil
}

// copy is convert.Copy, followed by the verification if that is asked for. An output to a pipe
// must have been created with Hold.
func (f *verifyFlag) copy(ctx context.Context, out *formats.Output, in model.Source, options convert.Options) (*model.Ledger, error) {
	if !f.verify {
		return convert.Copy(ctx, out, in, options)
	}
	verifier := analysis.NewVerifier(out)
	defer verifier.Close()
	ledger, err := convert.Copy(ctx, verifier, in, options)
	if err != nil {
		return ledger, err
	}
	written, err := formats.Open(ctx, formats.OpenOptions{Format: out.Format.Name, Jobs: options.Jobs}, out.Staged())
	if err == nil {
		defer written.Close()
		err = verifier.Verify(ctx, written, options.Jobs)
	}
	if err != nil {
		// The cause is not wrapped: damage in the output is nothing that --salvage could mend.
		cause := strings.ReplaceAll(err.Error(), out.Staged(), out.Path)
		return ledger, fmt.Errorf("%s: not written, because --verify failed: %s", out.Path, cause)
	}
	return ledger, nil
}
