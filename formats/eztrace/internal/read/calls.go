package read

import (
	"fmt"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// An exit has only a code, and none of the arguments that its records need. So each thread keeps
// its open calls, under the call whose exit they wait for. It does not make them nest.

// frame is an open call, with what its exit needs to know.
type frame struct {
	region  model.Ref[model.Region]
	comm    model.Ref[model.Comm]
	file    model.Ref[model.Handle]
	id      uint64
	receive *receive
}

// key stands for the call on a stack.
func (c *call) key() relate.Region { return relate.Region(c.index + 1) }

func (t *thread) top() *frame { return &t.stack.Frames[t.stack.Depth()-1].Value }

func (t *thread) isIn(c *call) bool { return t.stack.IsInnermost(c.key()) }

// enter opens the call c, which the exit of endsAs ends.
func (t *thread) enter(c, endsAs *call) *frame {
	return t.enterRegion(t.reader.regions[c.index], endsAs)
}

func (t *thread) enterRegion(region model.Ref[model.Region], endsAs *call) *frame {
	t.add(model.Enter).Call().Region = region
	return t.push(region, endsAs)
}

func (t *thread) push(region model.Ref[model.Region], endsAs *call) *frame {
	if t.stack.Depth() == relate.MaxDepth {
		t.reader.fail(&model.DamageError{Path: t.part.Path, Err: fmt.Errorf("thread %d: %w", t.number, relate.ErrTooDeep)})
	}
	t.stack.Enter(endsAs.key(), frame{region: region})
	return t.top()
}

// exit moves the latest open c to t.exiting, and reports whether there is one.
func (t *thread) exit(c *call) bool {
	if t.isIn(c) {
		t.exiting = t.stack.Pop().Value
		return true
	}
	depth := t.stack.Find(c.key())
	if depth < 0 {
		t.warn(exitWithoutEntry)
		return false
	}
	t.exiting = t.stack.Remove(depth).Value
	return true
}

// leave makes the record that ends t.exiting.
func (t *thread) leave() { t.add(model.Leave).Call().Region = t.exiting.region }
