package fileio

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestTreeIsAFileSystem(t *testing.T) {
	var tree Tree
	for _, c := range []struct {
		name string
		fits bool
	}{{"a/b/c", true}, {"a/d", true}, {"e", true}, {"e", true}, {"a/b", false}, {"e/f", false}, {".", false}} {
		if tree.Add(c.name, strings.NewReader(c.name), int64(len(c.name))) != c.fits {
			t.Errorf("adding %s did not report %v", c.name, c.fits)
		}
	}
	if err := fstest.TestFS(&tree, "a/b/c", "a/d", "e"); err != nil {
		t.Error(err)
	}
}
