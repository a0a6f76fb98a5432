package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/purser/purser/"

// domains has the directories of each domain. Every other package is the base, or the root command.
var domains = map[string][]string{
	"payload": {"payload", "internal/payload", "internal/cli/payload"},
	"crds":    {"adopt", "internal/crds", "internal/cli/crds"},
	"olm":     {"catalog", "bundle", "release", "api", "internal/olm", "internal/cli/olm"},
}

// online has the directories whose work needs a cluster or a registry. All others work on files.
var online = []string{
	"cmd", "internal/cli", "internal/apply", "internal/oci", "internal/testenv", "image",
	"adopt", "internal/crds/migrate",
	"payload/bootstrap", "internal/payload/rollout", "internal/payload/rehearsal",
	"internal/olm/extension", "internal/olm/cluster/live",
}

var clients = []string{"k8s.io/client-go/rest", "github.com/google/go-containerregistry/pkg/v1/remote"}

func within(pkg string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return pkg == dir || strings.HasPrefix(pkg, dir+"/") })
}

func domainOf(pkg string) string {
	for name, dirs := range domains {
		if within(pkg, dirs) {
			return name
		}
	}
	return "base"
}

// brokenRule names the rule that pkg breaks by depending on the import path dep, if any.
func brokenRule(pkg, dep string) string {
	ours, isOurs := strings.CutPrefix(dep, module)
	switch {
	case slices.Contains(clients, dep) && !within(pkg, online):
		return "a package that works on files imports no cluster or registry client"
	case !isOurs || pkg == "cmd/purser" || pkg == "internal/cli" || domainOf(ours) == "base" || domainOf(ours) == domainOf(pkg):
		return ""
	case domainOf(pkg) == "base":
		return "the base imports no domain"
	}
	return "no domain imports another"
}

func TestImportsKeepToTheirDomain(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		pkg := strings.TrimPrefix(paths[0], module)
		for _, dep := range paths[1:] {
			if rule := brokenRule(pkg, dep); rule != "" {
				t.Errorf("%s depends on %s, but %s", pkg, dep, rule)
			}
		}
	}
}

func TestEachImportRuleCanFail(t *testing.T) {
	for _, c := range [][3]string{
		{"internal/payload/lint", module + "catalog", "no domain imports another"},
		{"internal/cli/olm", module + "adopt", "no domain imports another"},
		{"internal/apply", module + "payload", "the base imports no domain"},
		{"payload/check", clients[0], "a package that works on files imports no cluster or registry client"},
	} {
		if got := brokenRule(c[0], c[1]); got != c[2] {
			t.Errorf("%s importing %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
