package kinds

import (
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/model"
)

func TestEndIsJustAboveEveryKind(t *testing.T) {
	all := slices.Collect(model.Kinds())
	if slices.Max(all)+1 != End || len(all)+1 != int(End) {
		t.Errorf("there are %d kinds up to %d, and End is %d", len(all), slices.Max(all), End)
	}
	if !slices.Equal(all[:len(Events)], Events) {
		t.Errorf("events do not come first in %v", all)
	}
}
