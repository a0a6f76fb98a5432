package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/testenv"
)

// process is a run of purser, for the tests that a script cannot express.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// startPayloadCommand starts "purser payload ARGS" against a cluster.
func startPayloadCommand(t *testing.T, access testenv.Access, args ...string) *process {
	t.Helper()
	return startCommand(t, access, append([]string{"payload"}, args...)...)
}

func startCommand(t *testing.T, access testenv.Access, args ...string) *process {
	t.Helper()
	p := &process{t: t}
	p.cmd = exec.CommandContext(t.Context(), "purser", slices.Concat(args, []string{"--kubeconfig", access.Kubeconfig})...)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

// awaitStderr returns once stderr has text.
func (p *process) awaitStderr(text string) {
	p.t.Helper()
	testenv.Eventually(p.t, func() error {
		if log := p.stderr.String(); !strings.Contains(log, text) {
			return fmt.Errorf("no %q in:\n%s", text, log)
		}
		return nil
	})
}

func (p *process) signal(s syscall.Signal) *process {
	p.t.Helper()
	if err := p.cmd.Process.Signal(s); err != nil {
		p.t.Errorf("signal purser: %v\n%s", err, &p.stderr)
	}
	return p
}

// exits waits for the end, and wants that exit code.
func (p *process) exits(code int) *process {
	p.t.Helper()
	if err := p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("%v: %v, want exit code %d\n%s", p.cmd.Args, err, code, &p.stderr)
	}
	return p
}

// objects reads the output of -o json.
func (p *process) objects() apply.Results {
	p.t.Helper()
	var o struct{ Objects apply.Results }
	if err := json.Unmarshal([]byte(p.stdout.String()), &o); err != nil {
		p.t.Fatal(err)
	}
	return o.Objects
}
