package deadlock

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// What says what the process waits for the other to do, such as "to enter MPI_Barrier".
func (w *Wait) What(defs *model.Definitions) string {
	switch m := w.Event.Message(); {
	case w.IsCollective():
		return "to enter " + naming.Collective(defs, w.Event.Collective())
	case relate.IsRecv(w.Event.Kind):
		return fmt.Sprintf("to send %d bytes with tag %d", m.Bytes, m.Tag)
	default:
		return fmt.Sprintf("to receive %d bytes with tag %d", m.Bytes, m.Tag)
	}
}

// Describe puts a chain into one sentence.
func Describe(defs *model.Definitions, chain []Wait) string {
	const mostShown = 8
	var parts []string
	for _, w := range chain[:min(len(chain), mostShown)] {
		parts = append(parts, fmt.Sprintf("rank %d waits for rank %d %s", w.Rank, w.For, w.What(defs)))
	}
	if len(chain) > mostShown {
		parts = append(parts, fmt.Sprintf("and so on through %d more", len(chain)-mostShown))
	}
	last := chain[len(chain)-1].For
	if !slices.ContainsFunc(chain, func(w Wait) bool { return w.Rank == last }) {
		parts = append(parts, fmt.Sprintf("rank %d has ended", last))
	}
	return strings.Join(parts, "; ")
}
