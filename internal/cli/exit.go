package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/report"
)

// The exit codes.
const (
	exitOK         = 0
	exitNo         = 1 // the answer is no
	exitNotStarted = 2 // the work could not be started
)

// errReported ends a command whose output already says why the answer is no.
var errReported = errors.New("the answer is no")

// exitError gives an error its exit code.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return e.err.Error() }
func (e *exitError) Unwrap() error { return e.err }

// notStarted marks err as a reason why the work could not be started: usage, a
// missing path, an unreachable cluster or registry. Any other error that a
// command returns means that the answer is no. A nil error stays nil.
func notStarted(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{exitNotStarted, err}
}

// usagef is [notStarted] for a mistake on the command line.
func usagef(format string, args ...any) error {
	return notStarted(fmt.Errorf(format, args...))
}

// markRunErrors gives every error of a running command an exit code, so that an
// error without one is known to come from parsing the command line.
func markRunErrors(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			err := run(cmd, args)
			if _, marked := errors.AsType[*exitError](err); err == nil || marked {
				return err
			}
			return &exitError{exitNo, err}
		}
	}
	for _, sub := range cmd.Commands() {
		markRunErrors(sub)
	}
}

// exitCode reports err and returns the code to exit with.
func exitCode(cmd *cobra.Command, err error) int {
	if err == nil {
		return exitOK
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(cmd.ErrOrStderr(), "purser:", report.CleanLines(err.Error()))
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	notef(cmd, "Run '%s --help' for usage.", cmd.CommandPath())
	return exitNotStarted
}
