package adopt

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestManualExplainsEveryRule(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	manual := read("../docs/crds.md")
	rules := regexp.MustCompile(`(?m)^\trule\w+ += "(.*)"`).FindAllStringSubmatch(read("finding.go"), -1)
	if len(rules) == 0 {
		t.Fatal("finding.go declares no rule")
	}
	for _, rule := range rules {
		if !strings.Contains(manual, "| `"+rule[1]+"` |") {
			t.Errorf("docs/crds.md has no row for %s", rule[1])
		}
	}
}
