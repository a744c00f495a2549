package tracecvt

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

// checkSalvaged refuses to call it a success that no event was read of a damaged trace with an
// anchor, while files of events lie in its folder.
func checkSalvaged(in *formats.Trace, account *Account) error {
	notes := account.Notes
	isDamaged := len(notes) > 0 && notes[0].Effect == model.Missing
	if !isDamaged || account.EventsRead > 0 || in.Format.AnchorOf == nil {
		return nil
	}
	if slices.ContainsFunc(in.Streams(), func(s model.Stream) bool { return s.Size > 0 }) {
		return fmt.Errorf("%s: not one event could be salvaged: %s", in.Name, notes[0].Reason)
	}
	for _, other := range formats.FindUnfinished(filepath.Dir(in.Name)) {
		if other.Name != in.Name {
			return fmt.Errorf("%s: not one event could be salvaged; the files beside it belong to %s, so name that instead, or rename this anchor to that", in.Name, other.Name)
		}
	}
	return nil
}
