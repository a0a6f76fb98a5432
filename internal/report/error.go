package report

import "strings"

// CleanError is [Clean] for an error. Only a line break directly before a wrapped
// error is our own, as those of errors.Join are; any other came with a name.
func CleanError(err error) string {
	var b strings.Builder
	rest := err.Error()
	for _, cause := range causes(err) {
		if cause == nil {
			continue
		}
		before, after, found := strings.Cut(rest, cause.Error())
		if !found {
			continue
		}
		before, ownLine := strings.CutSuffix(before, "\n")
		b.WriteString(Clean(before))
		if ownLine {
			b.WriteByte('\n')
		}
		b.WriteString(CleanError(cause))
		rest = after
	}
	return b.String() + Clean(rest)
}

func causes(err error) []error {
	switch err := err.(type) { //nolint:errorlint // one level at a time
	case interface{ Unwrap() error }:
		return []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		return err.Unwrap()
	}
	return nil
}
