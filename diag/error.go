package diag

import "fmt"

// PosError is an error at a location in the input.
type PosError struct {
	Pos Pos
	Err error
}

// Errorf returns a [*PosError] at pos.
func Errorf(pos Pos, format string, args ...any) error {
	return &PosError{Pos: pos, Err: fmt.Errorf(format, args...)}
}

func (e *PosError) Error() string {
	if e == nil {
		return "<nil>"
	}
	return fmt.Sprintf("%s: %v", e.Pos, e.Err)
}

func (e *PosError) Unwrap() error {
	if e == nil {
		return nil
	}
	return e.Err
}
