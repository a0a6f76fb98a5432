package cli

import (
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/purser/purser/internal/testenv"
)

// registryCommand gives scripts a registry on loopback:
//
//	registry                                    starts one, and sets $REGISTRY to its host
//	registry login USER PASSWORD FILE           makes it demand that login, and writes it to FILE
//	registry push payload|catalog|bundle REPO:TAG DIR   sets $PUSHED to the reference by digest
//	registry expand FILE...                     replaces $VARIABLES in the files
func registryCommand(ts *testscript.TestScript, negated bool, args []string) {
	current := ts.Value(registryKey{}).(**testenv.Registry)
	switch r := *current; {
	case negated:
		ts.Fatalf("registry cannot be negated")
	case len(args) == 0:
		*current = testenv.NewRegistry(ts.Value(testingKey{}).(testscript.T))
		ts.Defer((*current).Close)
		ts.Setenv("REGISTRY", (*current).Host)
		ts.Setenv("PURSER_CACHE_DIR", ts.MkAbs(".cache"))
	case args[0] == "login" && len(args) == 4:
		ts.Check(os.WriteFile(ts.MkAbs(args[3]), r.RequireLogin(args[1], args[2]), 0o600))
	case args[0] == "push" && len(args) == 4:
		push := map[string]func(string, string) string{"payload": r.PushPayload, "catalog": r.PushCatalog, "bundle": r.PushBundle}
		ts.Setenv("PUSHED", push[args[1]](args[2], ts.MkAbs(args[3])))
	case args[0] == "expand":
		for _, file := range args[1:] {
			ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o600))
		}
	default:
		ts.Fatalf("unknown form: registry %s", strings.Join(args, " "))
	}
}

type registryKey struct{}
