package timeline

import "testing"

// SetViewerLimit spares a test the writing of a gigabyte.
func SetViewerLimit(t *testing.T, bytes int64) {
	old := viewerLimit
	viewerLimit = bytes
	t.Cleanup(func() { viewerLimit = old })
}
