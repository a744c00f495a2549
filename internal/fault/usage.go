package fault

import (
	"errors"
	"fmt"
)

// ErrUsage is formats.ErrUsage.
var ErrUsage = errors.New("formats: wrong usage")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func (e usageError) Unwrap() error { return e.error }

// Usagef returns an error that is a mistake of the caller's, and of no file.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
