package fileio

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// StagingSuffix ends the name of the hidden folder in which an output is built.
const StagingSuffix = ".tracecvt-tmp"

// Temp is a scratch file that disappears when it is closed.
type Temp struct {
	*os.File
	linked bool
}

// NewTemp makes a scratch file in a folder, or for "" in the system's temporary folder. Where the
// system allows it, the file loses its name at once, so that even a killed process leaves nothing behind.
func NewTemp(folder string) (*Temp, error) {
	f, err := os.CreateTemp(folder, "tracecvt-")
	if err != nil {
		return nil, err
	}
	return &Temp{f, os.Remove(f.Name()) != nil}, nil
}

// Close closes and removes the file.
func (t *Temp) Close() error {
	err := t.File.Close()
	if t.linked {
		return os.Remove(t.Name())
	}
	return err
}

// ScratchError explains a failure to make or write a scratch file.
func ScratchError(err error) error {
	folder := os.TempDir()
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		// The user knows the output's folder, and not the hidden one in it.
		if hidden := strings.LastIndex(failure.Path, StagingSuffix); hidden >= 0 {
			folder = filepath.Dir(failure.Path[:hidden])
		}
	}
	return fmt.Errorf("scratch file in %s: %w (TMPDIR chooses the folder)", folder, Cause(err))
}
