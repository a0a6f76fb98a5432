package diag

import "fmt"

// PosError is an error at a place in the input.
type PosError struct {
	Pos Pos
	Err error
}

// Errorf returns a [*PosError] at pos.
func Errorf(pos Pos, format string, args ...any) error {
	return &PosError{Pos: pos, Err: fmt.Errorf(format, args...)}
}

func (e *PosError) Error() string { return e.Pos.String() + ": " + e.Err.Error() }

func (e *PosError) Unwrap() error { return e.Err }
