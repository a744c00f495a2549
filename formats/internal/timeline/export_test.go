package timeline

import "testing"

// The limits that tests lower, to spare themselves a gigabyte of output or a million messages.
var (
	ViewerLimit = &viewerLimit
	MostWaiting = &mostWaiting
)

// Lower changes a limit until the end of a test.
func Lower[T any](t *testing.T, limit *T, value T) {
	old := *limit
	*limit = value
	t.Cleanup(func() { *limit = old })
}
