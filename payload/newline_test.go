package payload

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestBlockTextThatEndsAManifestKeepsItsNewline(t *testing.T) {
	const text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: heron}\ndata:\n  motd: |\n    welcome"
	p, err := Load(fstest.MapFS{
		"manifests/0000_00_own_00.yaml":           {Data: []byte(text + " to {{ .ClusterProfile }}")},
		"release-manifests/0000_50_heron_00.yaml": {Data: []byte(text)},
	}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	all, _ := p.Render(Target{})
	if len(all) != 2 {
		t.Fatalf("got %d manifests, want 2", len(all))
	}
	for _, m := range all {
		if !strings.Contains(string(m.JSON()), `\n"}`) {
			t.Errorf("%s lost its newline: %s", m.File, m.JSON())
		}
	}
}
