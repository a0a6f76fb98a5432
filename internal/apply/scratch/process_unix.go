//go:build unix

package scratch

import (
	"os"
	"syscall"
)

// killGroup also reaches the real program behind a wrapper script.
func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // it fails only if they have ended
}
