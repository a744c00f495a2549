package fileio

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func TestFilesStayOpenUpToALimit(t *testing.T) {
	// Other traces of the process have taken all but three.
	taken := mostHandles() - 3
	handlesKept.Add(taken)
	defer handlesKept.Add(-taken)

	var inputs Inputs
	folder := t.TempDir()
	for i := range 20 {
		path := filepath.Join(folder, strconv.Itoa(i))
		if err := os.WriteFile(path, []byte(path), 0o666); err != nil {
			t.Fatal(err)
		}
		part, err := inputs.stat(path)
		if err != nil || string(Head(part, 999)) != path {
			t.Fatalf("cannot read %s (%v)", path, err)
		}
		handle := inputs.files[path].handle
		if string(Head(part, 999)) != path || handle == nil || inputs.files[path].handle != handle {
			t.Errorf("%s was opened again", path)
		}
		if len(inputs.open) != min(i+1, 3) {
			t.Errorf("%d of %d files are open", len(inputs.open), i+1)
		}
	}
	inputs.Close()
	if kept := handlesKept.Load() - taken; kept != 0 {
		t.Errorf("%d files still count as open", kept)
	}
}
