package conformance

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/purser/purser/internal/testenv"
)

// programs is where this run's programs are built.
var programs string

func TestMain(m *testing.M) {
	var err error
	if programs, err = os.MkdirTemp("", "purser-conformance-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(programs)
	defer testenv.StopCommonCluster()
	m.Run()
}

// build returns the program in a directory of the checkout, building it once.
func build(tb testing.TB, dir string) string {
	tb.Helper()
	program := filepath.Join(programs, path.Base(dir))
	if _, err := os.Stat(program); err != nil {
		cmd := exec.Command("go", "build", "-o", program, ".")
		cmd.Dir = filepath.Join(testenv.Root(tb), dir)
		if out, err := cmd.CombinedOutput(); err != nil {
			tb.Fatalf("build %s: %v\n%s", dir, err, out)
		}
	}
	return program
}

// process is a command to time. Its output is discarded.
type process struct {
	args []string
	// exit is the code that it must end with.
	exit int
	// before, if set, runs untimed before each run.
	before func()
}

// purser returns a run of the real binary.
func purser(tb testing.TB, args ...string) process {
	return process{args: append([]string{build(tb, "cmd/purser")}, args...)}
}

// sample is what one run took.
type sample struct {
	wall, cpu time.Duration
	peakKiB   int
}

func (p process) run(tb testing.TB) sample {
	tb.Helper()
	if p.before != nil {
		p.before()
	}
	var stderr bytes.Buffer
	cmd := exec.Command(build(tb, "conformance/cmd/measure"), p.args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	var s sample
	var exit int
	if err == nil {
		_, err = fmt.Sscan(string(out), &exit, &s.wall, &s.cpu, &s.peakKiB)
	}
	if err != nil || exit != p.exit {
		tb.Fatalf("%q: exit code %d, want %d: %v\n%s", p.args, exit, p.exit, err, &stderr)
	}
	return s
}

// race runs two processes in turn, and reports their median times and peak
// memory, and how many times as fast ours is.
func race(b *testing.B, ours, theirs process) {
	ms := measure(b, map[string]process{"purser": ours, "upstream": theirs})
	b.ReportMetric(ms["upstream"]/ms["purser"], "times-as-fast")
}

// measure runs the processes in turn, reports the medians of each under its
// name, and returns the times in milliseconds.
func measure(b *testing.B, processes map[string]process) map[string]float64 {
	return measureBy(b, processes, "ms", func(s sample) time.Duration { return s.wall })
}

func measureBy(b *testing.B, processes map[string]process, unit string, clock func(sample) time.Duration) map[string]float64 {
	samples := map[string][]sample{}
	for b.Loop() {
		for name, p := range processes {
			samples[name] = append(samples[name], p.run(b))
		}
	}
	b.ReportMetric(0, "ns/op")
	ms := map[string]float64{}
	for name, runs := range samples {
		ms[name] = median(runs, func(s sample) float64 { return clock(s).Seconds() * 1000 })
		b.ReportMetric(ms[name], name+"-"+unit)
		b.ReportMetric(median(runs, func(s sample) float64 { return s.cpu.Seconds() * 1000 }), name+"-cpu-ms")
		b.ReportMetric(median(runs, func(s sample) float64 { return float64(s.peakKiB) / 1024 }), name+"-MiB")
	}
	return ms
}

func median(runs []sample, of func(sample) float64) float64 {
	slices.SortFunc(runs, func(a, b sample) int { return cmp.Compare(of(a), of(b)) })
	return of(runs[len(runs)/2])
}

// scale reports how many times the CPU time large takes of usual, whose input is a tenth of the size.
func scale(b *testing.B, usual, large process) {
	ms := measureBy(b, map[string]process{"1x": usual, "10x": large}, "cpu-ms", func(s sample) time.Duration { return s.cpu })
	b.ReportMetric(ms["10x"]/ms["1x"], "times-as-long")
}

func writeFile(tb testing.TB, name string, data []byte) {
	tb.Helper()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, data, 0o644)); err != nil {
		tb.Fatal(err)
	}
}
