package kit_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/model"
)

func TestFirstPass(t *testing.T) {
	files := make([]int, 100)
	for i := range files {
		files[i] = i
	}
	skim := func(_ context.Context, file int) (int, error) {
		if file%40 == 39 {
			return file, &model.DamageError{Path: fmt.Sprint(file), Err: io.ErrUnexpectedEOF}
		}
		return file, nil
	}
	for _, jobs := range []int{1, 3, 200} {
		var gathered []int
		gather := func(_, found int) error {
			gathered = append(gathered, found)
			return nil
		}
		findings := new(model.Ledger)
		err := kit.FirstPass(t.Context(), model.Input{Jobs: jobs, Salvage: true}, findings, files, skim, gather)
		if err != nil || !slices.Equal(gathered, files) || len(findings.Notes()) != 2 {
			t.Errorf("%d jobs salvage %v with %v and %v", jobs, gathered, findings.Notes(), err)
		}
		err = kit.FirstPass(t.Context(), model.Input{Jobs: jobs}, findings, files, skim, gather)
		if damage, ok := errors.AsType[*model.DamageError](err); !ok || damage.Path != "39" {
			t.Errorf("%d jobs fail with %v, want the first damaged file", jobs, err)
		}
	}
}

func TestFirstPassIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	skim := func(ctx context.Context, _ int) (int, error) {
		cancel()
		<-ctx.Done()
		return 0, nil
	}
	err := kit.FirstPass(ctx, model.Input{Jobs: 2}, nil, make([]int, 100), skim, func(int, int) error { return io.ErrClosedPipe })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
