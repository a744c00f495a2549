package fileio

import (
	"fmt"
	"os"
)

// StagingSuffix ends the name of the hidden folder in which an output is built.
const StagingSuffix = ".tracecvt-tmp"

// Temp is a scratch file that disappears when it is closed.
type Temp struct {
	*os.File
	linked bool
}

// NewTemp makes a scratch file in the system's temporary folder. Where the system allows it, the
// file loses its name at once, so that even a killed process leaves nothing behind.
func NewTemp() (*Temp, error) {
	f, err := os.CreateTemp("", "tracecvt-")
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
	return fmt.Errorf("scratch file in %s: %w (TMPDIR chooses the folder)", os.TempDir(), Cause(err))
}
