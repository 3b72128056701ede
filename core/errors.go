package core

import (
	"errors"
	"fmt"
)

// ErrInterrupted is returned, beside a partial result, when a job's context ends.
var ErrInterrupted = errors.New("interrupted")

// InputError says that the user's description of a job is wrong.
type InputError struct {
	// Key is the place, such as "kernel.args[2].size", or empty if unknown.
	Key   string
	Cause string
}

// BadInput returns an [InputError] at key.
func BadInput(key, format string, args ...any) error {
	return &InputError{Key: key, Cause: fmt.Sprintf(format, args...)}
}

func (e *InputError) Error() string {
	if e.Key == "" {
		return e.Cause
	}
	return e.Key + ": " + e.Cause
}

// UnavailableError says that a compiler, library or device is missing.
type UnavailableError struct {
	Cause string
	// Remedy says what to install.
	Remedy string
}

func (e *UnavailableError) Error() string { return e.Cause + "; " + e.Remedy }
