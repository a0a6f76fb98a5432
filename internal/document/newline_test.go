package document

import (
	"strings"
	"testing"
)

func TestBlockTextOnAnUnendedLastLine(t *testing.T) {
	for text, want := range map[string]string{
		"a: |\n  x":   `{"a":"x\n"}`,
		"a: |\r\n  x": `{"a":"x\n"}`,
		"a: >\n  x":   `{"a":"x\n"}`,
		"a: |+\n  x":  `{"a":"x\n"}`,
		"a: |-\n  x":  `{"a":"x"}`,
		"a: x":        `{"a":"x"}`,
	} {
		doc, err := One("a.yaml", strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := doc.JSON(); err != nil || string(got) != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestEmbeddedTextGainsNoNewline(t *testing.T) {
	if got, err := EmbeddedJSON([]byte("a: |\n  x")); err != nil || string(got) != `{"a":"x"}` {
		t.Errorf("got %s, %v", got, err)
	}
}
