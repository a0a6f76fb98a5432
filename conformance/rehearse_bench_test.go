package conformance

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/purser/purser/internal/apply/scratch"
	"github.com/purser/purser/internal/testenv"
)

// BenchmarkRehearse has purser install 4.20, update to 4.21 and reconcile, and kubectl apply the two
// selections once each. Each side gets a new server for each run, whose start is not counted.
func BenchmarkRehearse(b *testing.B) {
	releases := []string{testenv.Shared(b, "release-4.20"), testenv.Shared(b, "release-4.21")}
	programs := testenv.ServerPrograms(b)
	var selections []string
	for _, release := range releases {
		dir := filepath.Join(b.TempDir(), "selection")
		purser(b, "payload", "select", release, "--to", dir, "--release-image", "release.invalid/bench:1").run(b)
		selections = append(selections, dir)
	}
	ours := purser(b, "payload", "rehearse", releases[0], releases[1], "--server-bin", filepath.Dir(programs.APIServer))

	var rehearsals, applies []sample
	for b.Loop() {
		rehearsals = append(rehearsals, sample{wall: timeRehearsal(b, ours)})
		applies = append(applies, sample{wall: timeKubectl(b, programs, selections)})
	}
	milliseconds := func(s sample) float64 { return s.wall.Seconds() * 1000 }
	purserMS, kubectlMS := median(rehearsals, milliseconds), median(applies, milliseconds)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(purserMS, "purser-ms")
	b.ReportMetric(kubectlMS, "upstream-ms")
	b.ReportMetric(purserMS/kubectlMS, "times-as-long")
}

// timeRehearsal leaves out the time from the progress line for the server's start to the next.
func timeRehearsal(b *testing.B, p process) time.Duration {
	cmd := exec.Command(p.args[0], p.args[1:]...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		b.Fatal(err)
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	var said bytes.Buffer
	var starting time.Time
	var start time.Duration
	for lines := bufio.NewScanner(io.TeeReader(stderr, &said)); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "starting a server") {
			starting = time.Now()
		} else if start == 0 && !starting.IsZero() {
			start = time.Since(starting)
		}
	}
	if err := cmd.Wait(); err != nil || start == 0 {
		b.Fatalf("%q: %v\n%s", p.args, err, &said)
	}
	return time.Since(began) - start
}

// timeKubectl goes on past the objects that are refused for want of a namespace or an API, as kubectl does.
func timeKubectl(b *testing.B, programs scratch.Programs, selections []string) time.Duration {
	// As in a rehearsal, the releases' webhooks are not called.
	server, err := scratch.Start(b.Context(), scratch.Options{Programs: programs, Flags: []string{
		"--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
	}})
	if err != nil {
		b.Fatal(err)
	}
	defer func() {
		if err := server.Stop(); err != nil {
			b.Error(err)
		}
	}()
	kubeconfig := filepath.Join(server.Dir, "kubeconfig")
	config, err := server.User("admin", "system:masters")
	if err == nil {
		err = scratch.WriteKubeconfig(kubeconfig, config)
	}
	if err != nil {
		b.Fatal(err)
	}
	kubectl, began := testenv.Kubectl(b), time.Now()
	for _, selection := range selections {
		out, err := exec.Command(kubectl, "--kubeconfig", kubeconfig, "--cache-dir", filepath.Join(server.Dir, "cache"),
			"apply", "--server-side", "--force-conflicts", "--filename", selection).CombinedOutput()
		files, _ := os.ReadDir(selection) // kubectl has said so if it cannot be read
		if applied := bytes.Count(out, []byte(" serverside-applied\n")); applied <= len(files)/2 {
			b.Fatalf("kubectl applied only %d objects: %v\n%s", applied, err, out)
		}
	}
	return time.Since(began)
}
