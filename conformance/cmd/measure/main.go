//go:build unix

// Measure runs a command and prints its exit code, wall and CPU time in nanoseconds, and
// peak memory in KiB. A child's peak starts at its parent's size, so the large
// benchmark process cannot measure one itself.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	elapsed := time.Since(start)
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		peak >>= 10
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	fmt.Println(cmd.ProcessState.ExitCode(), elapsed.Nanoseconds(), cpu.Nanoseconds(), peak)
}
