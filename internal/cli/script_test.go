package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/purser/purser/internal/testenv"
)

// TestMain puts this test binary on the PATH as "purser", so that any test here
// can run the real command without building it.
func TestMain(m *testing.M) {
	run := func() { os.Exit(Main()) }
	testscript.Main(stoppingCluster{m}, map[string]func(){"purser": run, "kubectl_complete-purser": run})
}

// stoppingCluster cleans up inside Run, because testscript.Main does not return.
type stoppingCluster struct{ *testing.M }

func (m stoppingCluster) Run() int {
	defer testenv.StopCommonCluster()
	return m.M.Run()
}

// TestScript runs testdata/script/GROUP/*.txtar. Beside testscript's own
// commands, a script has $REPO (this checkout) and:
//
//	exits CODE PROGRAM ARGS...   like exec, but wants that exit code
//	shared                       sets $SHARED to the real data, or skips
func TestScript(t *testing.T) {
	groups, err := filepath.Glob("testdata/script/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		t.Run(filepath.Base(group), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Dir:                 group,
				RequireExplicitExec: true,
				Setup: func(env *testscript.Env) error {
					env.Setenv("REPO", testenv.Root(t))
					env.Values[testingKey{}] = env.T()
					env.Values[registryKey{}] = new(*testenv.Registry)
					env.Values[clusterKey{}] = new(scriptCluster)
					return nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"exits": exits, "shared": shared, "registry": registryCommand, "cluster": clusterCommand, "ccapio": ccapioCommand,
					"replace": replaceCommand,
				},
			})
		})
	}
}

type testingKey struct{}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func shared(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Setenv("SHARED", testenv.Shared(ts.Value(testingKey{}).(testscript.T), ""))
}

// replaceCommand edits a file in which the old text stands exactly once.
func replaceCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: replace FILE OLD NEW")
	}
	text := ts.ReadFile(args[0])
	if n := strings.Count(text, args[1]); n != 1 {
		ts.Fatalf("%s has %q %d times", args[0], args[1], n)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o600))
}
