package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestDocumentedModuleVersionsAreThoseRequired(t *testing.T) {
	page, err := os.ReadFile("../../docs/library.md")
	if err != nil {
		t.Fatal(err)
	}
	required, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| `(\\S+)` \\| (v\\d\\S+) \\|$").FindAllStringSubmatch(string(page), -1)
	if len(rows) == 0 {
		t.Error("docs/library.md lists no module")
	}
	for _, row := range rows {
		if !strings.Contains(string(required), "\t"+row[1]+" "+row[2]+"\n") {
			t.Errorf("docs/library.md gives %s %s, which go.mod does not require", row[1], row[2])
		}
	}
}
