package main

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/purser/purser/"

var (
	onlyForTests = []string{"internal/testenv", "internal/testenv/standin", "internal/olm/catalogtest", "internal/testenv/seeded"}
	clients      = []string{"k8s.io/client-go/rest", "github.com/google/go-containerregistry/pkg/v1/remote"}
)

// documentedRows gives each package's row in the table of docs/architecture.md.
func documentedRows(t *testing.T) map[string]int {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| package | job |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := map[string]int{}
	for row, line := range strings.Split(table, "\n")[2:] {
		for _, name := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(strings.Split(line, "|")[1], -1) {
			rows[name[1]] = row
		}
	}
	return rows
}

func TestImportsPointOnlyDown(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	rows := documentedRows(t)
	// A package's own internal packages share its row.
	owner := func(path string) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, module), "/internal/")
		return name
	}
	seen := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name := owner(paths[0])
		if slices.Contains(onlyForTests, name) {
			continue
		}
		row, documented := rows[name]
		if seen[name] = true; !documented {
			t.Errorf("%s is not in docs/architecture.md", name)
		}
		for _, dep := range paths[1:] {
			switch {
			case strings.HasPrefix(dep, module) && owner(dep) != name && rows[owner(dep)] <= row,
				slices.Contains(clients, dep) && row > rows["internal/oci"],
				strings.Contains(dep, "k8s.io/") && name == "release":
				t.Errorf("%s must not depend on %s", name, dep)
			}
		}
	}
	if len(seen) != len(rows) {
		t.Errorf("docs/architecture.md lists %d packages, and there are %d", len(rows), len(seen))
	}
}
