package convention

import (
	"cmp"
	"fmt"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
)

// The number of a thread has its CPU in the low bits, and its place there in the high ones.
const (
	ThreadShift = 16
	CPUMask     = 1<<ThreadShift - 1
)

// A few bytes can declare any number of CPUs or members, so their limits grow with the file. The
// encoder refuses what the decoder would.

// CheckCPUs returns an error if a file of this size may not declare so many CPUs.
func CheckCPUs(count, size int64) error {
	const base, bytesPerCPU = 1 << 17, 16
	if limit := min(base+size/bytesPerCPU, 1<<30); count > limit {
		return fmt.Errorf("%d CPUs or threads are over the limit of %d for a file of this size", count, limit)
	}
	return nil
}

// MaxMembers returns how many members the communicators and groups in a file of this size may
// have. Communicators with the same [ListKey] count once.
func MaxMembers(size int64) int64 { return 1<<24 + size }

// TooManyMembers is the error for a file that passes MaxMembers.
func TooManyMembers(size int64) error {
	return fmt.Errorf("communicators and groups have more than the %d members allowed in a file of this size", MaxMembers(size))
}

// ListKey is equal for equal lists of triplets.
func ListKey(triplets []int32) string { return fmt.Sprint(triplets) }

// Substance is what a file has of events that are understood, and of others.
type Substance struct {
	HasCalls, HasEvents, HasSymbols bool
	// These are the type of the first event that is not understood, and of one that may hold calls.
	Unread, UnreadCalls string
	latest              string
}

// Check refuses a file that would become a trace without what it is about.
func (s *Substance) Check() error {
	unread := s.UnreadCalls
	if !s.HasEvents {
		unread = cmp.Or(unread, s.Unread)
	}
	if !s.HasCalls && unread != "" && (!s.HasEvents || s.HasSymbols) {
		return fmt.Errorf("no call can be read: the events are in records such as %s, whose spelling is not known", unread)
	}
	return nil
}

// AddUnread notes an event that is not understood.
func (s *Substance) AddUnread(name string, isBinary bool) {
	if s.UnreadCalls == "" && name != s.latest && wire.MayHoldCalls(name, isBinary) {
		s.UnreadCalls = name
	}
	s.Unread = cmp.Or(s.Unread, name)
	s.latest = name
}
