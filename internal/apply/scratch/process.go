package scratch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// process is a program that runs in the server's directory, with a log file there.
type process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

func (s *Server) run(program string, detach bool, args ...string) error {
	log, err := os.CreateTemp(s.Dir, filepath.Base(program)+"-*.log")
	if err != nil {
		return err
	}
	defer log.Close()
	p := &process{cmd: exec.Command(program, args...), log: log.Name(), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = s.Dir, log, log
	// An etcd too old to know this variable ignores it, whereas it would refuse the flag.
	p.cmd.Env = append(slices.DeleteFunc(os.Environ(), redirects), "ETCD_UNSAFE_NO_FSYNC=true")
	p.cmd.SysProcAttr = attributes(detach)
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the thread ends that started the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // the outcome is in ProcessState
		}
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("start %s: %w", program, err)
	}
	s.processes = append(s.processes, p)
	return nil
}

// redirects picks the environment variables that could lead the programs to other data or another host.
func redirects(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return strings.HasPrefix(name, "ETCD_") && name != "ETCD_UNSUPPORTED_ARCH" ||
		strings.HasPrefix(name, "KUBE") || strings.HasPrefix(name, "OTEL_") || strings.HasSuffix(name, "_PROXY")
}

func (p *process) kill() {
	select {
	case <-p.exited:
	default:
		killGroup(p.cmd.Process)
		<-p.exited
	}
}

// Err returns an error, with the end of its log, if one of the server's processes has ended.
func (s *Server) Err() error {
	for _, p := range s.processes {
		select {
		case <-p.exited:
			text, _ := os.ReadFile(p.log) // without it, the exit status has to do
			lines := strings.Split(strings.TrimSpace(string(text)), "\n")
			last := strings.Join(lines[max(0, len(lines)-3):], "; ")
			return fmt.Errorf("%s ended (%s), and its log ends with: %s", p.cmd.Path, p.cmd.ProcessState, last)
		default:
		}
	}
	return nil
}

// await repeats ready until it succeeds, a process ends, or ctx does.
func (s *Server) await(ctx context.Context, ready func() error) error {
	for {
		err := ready()
		if ended := s.Err(); ended != nil || err == nil {
			return ended
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting for the server to start; last error: %w", ctx.Err(), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
