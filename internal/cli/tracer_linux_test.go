package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// killAtFileOperation runs purser in dir, and kills it just before its nth system call that
// changes a file. It reports whether the run got that far.
func killAtFileOperation(t *testing.T, dir string, n int, args []string) (killed bool) {
	t.Helper()
	// Only the thread that started a process may trace it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := exec.CommandContext(t.Context(), "purser", args...)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := cmd.Start(); errors.Is(err, syscall.EPERM) {
		t.Skip("this system does not let a test trace its own child process")
	} else if err != nil {
		t.Fatal(err)
	}
	pid := cmd.Process.Pid
	defer cmd.Wait() //nolint:errcheck // the loop below has reaped the process; this only frees its handle
	for started := false; ; started = true {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			t.Fatal(err)
		case !status.Stopped() && thread == pid:
			return status.Signaled()
		case !started:
			if err := unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD); err != nil {
				t.Fatal(err)
			}
		case status.StopSignal() == unix.SIGTRAP|0x80 && changesFile(thread, dir):
			n--
			if n == 0 {
				_ = unix.Kill(pid, unix.SIGKILL)
				continue
			}
		}
		// The only signal that a Go program gets here asks for preemption, and can be dropped.
		_ = unix.PtraceSyscall(thread, 0) // fails for a thread that has ended
	}
}

// changesFile reports whether a stopped thread is about to make a call that changes something under dir.
func changesFile(thread int, dir string) bool {
	var call struct { // struct ptrace_syscall_info
		op     uint8
		_      [23]byte
		number uint64
		args   [6]uint64
	}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread),
		unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0) //nolint:gosec // the kernel fills the struct
	if errno != 0 || call.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return false
	}
	switch call.number {
	case unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_FCHMOD, unix.SYS_FCHMODAT:
		return true
	case unix.SYS_OPENAT:
		return call.args[2]&unix.O_CREAT != 0
	case unix.SYS_WRITE:
		path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, call.args[0]))
		return strings.HasPrefix(path, dir)
	}
	return false
}
