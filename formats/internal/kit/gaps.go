package kit

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// listedGaps is how many damaged records of a file are reported one by one.
const listedGaps = 20

// Gaps counts the damaged records that a first pass skips in one file.
type Gaps struct {
	Path     string
	Salvage  bool
	Findings *model.Ledger

	Count int64
	First error
}

// Skip returns nil if err is damage that is to be salvaged, and otherwise err.
func (g *Gaps) Skip(err error) error {
	if _, isDamage := errors.AsType[*model.DamageError](err); !isDamage || !g.Salvage {
		return err
	}
	g.Count++
	if g.Count <= listedGaps {
		g.Findings.Miss(err)
	}
	g.First = cmp.Or(g.First, err)
	return nil
}

// Finish reports the gaps that were not listed.
func (g *Gaps) Finish() {
	if g.Count > listedGaps {
		g.Findings.Miss(fmt.Errorf("%s: %d further damaged records", g.Path, g.Count-listedGaps))
	}
}

// Uses lists the ids that a file refers to, in the order of their first use and with its place.
// Their definitions may follow, so those that need a placeholder are known only at the end.
type Uses[K comparable] struct {
	Keys   []K
	Places map[K]string
}

// Add reports whether the key is new. Only then does it ask for the place.
func (u *Uses[K]) Add(key K, in interface{ Place() string }) bool {
	if _, known := u.Places[key]; known {
		return false
	}
	if u.Places == nil {
		u.Places = map[K]string{}
	}
	u.Keys = append(u.Keys, key)
	u.Places[key] = in.Place()
	return true
}

// WarnUndefined says that something which is used at a place has got a placeholder.
func WarnUndefined(findings *model.Ledger, what string, id any, place string) {
	fault.Warn(findings, fault.Undefined, 1, fmt.Sprintf("%s %v at %s", what, id, place))
}
