package eztrace_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// A point is written as a call, so it too can pass the decoder's limit.
func TestCallsPastTheDepthLimitAreRefused(t *testing.T) {
	for _, last := range []model.Kind{model.Enter, model.Point} {
		trace := testkit.NewTrace(1)
		trace.Call(model.Enter, 1, 0, "f")
		trace.Events = slices.Repeat(trace.Events, relate.MaxDepth+1)
		trace.Events[relate.MaxDepth].Kind = last
		out := testkit.Must(formats.Create(filepath.Join(t.TempDir(), "t.litl"), formats.CreateOptions{}))
		_, err := convert.Copy(t.Context(), out, trace, convert.Options{})
		succeed(t, out.Close())
		if !errors.Is(err, relate.ErrTooDeep) {
			t.Errorf("%v: got the error %v", last, err)
		}
	}
}
