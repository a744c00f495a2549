package fileio

import "io/fs"

// ExistsError refuses to replace the file at Path. It matches fs.ErrExist.
type ExistsError struct{ Path string }

func (e *ExistsError) Error() string {
	return e.Path + ": " + fs.ErrExist.Error() + " (--force replaces it)"
}

func (*ExistsError) Unwrap() error { return fs.ErrExist }
