package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/report"
)

// The exit codes.
const (
	ExitOK         = 0
	ExitNo         = 1 // the answer is no
	ExitNotStarted = 2 // the work could not be started
)

// ErrReported ends a command whose output already says why the answer is no.
var ErrReported = errors.New("the answer is no")

// exitError gives an error its exit code.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return e.err.Error() }
func (e *exitError) Unwrap() error { return e.err }

// NotStarted marks err as a reason why the work could not be started: usage, a
// missing path, an unreachable cluster or registry. Any other error that a
// command returns means that the answer is no. A nil error stays nil.
func NotStarted(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{ExitNotStarted, err}
}

// Usagef is [NotStarted] for a mistake on the command line.
func Usagef(format string, args ...any) error {
	return NotStarted(fmt.Errorf(format, args...))
}

// MarkRunErrors gives every error of a running command an exit code, so that an
// error without one is known to come from parsing the command line.
func MarkRunErrors(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			err := run(cmd, args)
			if _, marked := errors.AsType[*exitError](err); err == nil || marked {
				return err
			}
			return &exitError{ExitNo, err}
		}
	}
	for _, sub := range cmd.Commands() {
		MarkRunErrors(sub)
	}
}

// errorText escapes err, except for the commands that cobra suggests after a misspelt one.
func errorText(err error) string {
	const suggestions = "\n\nDid you mean this?\n"
	if _, marked := errors.AsType[*exitError](err); !marked && strings.Contains(err.Error(), suggestions) {
		return report.CleanLines(err.Error())
	}
	return report.CleanError(err)
}

// ExitCode reports err and returns the code to exit with.
func ExitCode(cmd *cobra.Command, err error) int {
	if err == nil {
		return ExitOK
	}
	if !errors.Is(err, ErrReported) {
		fmt.Fprintln(cmd.ErrOrStderr(), "purser:", errorText(err))
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	Notef(cmd, "Run '%s --help' for usage.", cmd.CommandPath())
	return ExitNotStarted
}
