package catalog_test

import (
	"bytes"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/purser/purser/catalog"
)

func rerender(t *testing.T, text string, format catalog.Format) string {
	t.Helper()
	blobs, _, err := catalog.Read(fstest.MapFS{"catalog.yaml": {Data: []byte(text)}})
	var out bytes.Buffer
	if err == nil {
		err = catalog.Write(&out, blobs, format)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestUntidyFilesRenderAsCleanOnes(t *testing.T) {
	for _, format := range []catalog.Format{catalog.JSON, catalog.YAML} {
		clean := rerender(t, validDemo, format)
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		for name, text := range map[string]string{
			"byte order mark": "\ufeff" + clean,
			"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
			"UTF-16":          utf16,
			"header":          "# generated\n\n" + clean,
			"empty documents": "---\n---\n" + clean + "---\n# the end\n",
			"list":            "[" + strings.ReplaceAll(rerender(t, validDemo, catalog.JSON), "}\n{", "},\n{") + "]",
		} {
			if got := rerender(t, text, format); got != clean {
				t.Errorf("%s with %s gives\n%s", format, name, got)
			}
		}
	}
}

func TestLongIntegersKeepTheirDigits(t *testing.T) {
	for _, n := range []string{"9007199254740993", "18446744073709551615", "-9223372036854775809", "123456789012345678901234567890"} {
		want := "---\nids:\n- " + n + "\nschema: custom\ntext: integer0z\n"
		if got := rerender(t, rerender(t, want, catalog.JSON), catalog.YAML); got != want {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestBlobsWithoutAPackageComeLast(t *testing.T) {
	got := rerender(t, `{"schema": "olm.channel", "name": "lost"} {"schema": "olm.package", "name": "demo"}`, catalog.YAML)
	if want := "---\ndefaultChannel: \"\"\nname: demo\nschema: olm.package\n---\nentries: null\nname: lost\npackage: \"\"\nschema: olm.channel\n"; got != want {
		t.Errorf("got\n%s", got)
	}
}
