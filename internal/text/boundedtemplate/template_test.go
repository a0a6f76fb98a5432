package boundedtemplate

import (
	"errors"
	"strings"
	"testing"
)

func run(t *testing.T, text string) (string, error) {
	t.Helper()
	parsed, err := Parse("t", text, 8<<20)
	if err != nil {
		t.Fatal(err)
	}
	out, err := parsed.Execute(map[string]string{"Name": "<x>"})
	return string(out), err
}

func TestOrdinaryTemplatesAreUnchanged(t *testing.T) {
	got, err := run(t, `{{define "d"}}{{.}}{{end}}{{range 2}}{{if .}}a{{else}}b{{end}}{{end}} {{template "d" (html .Name)}} {{printf "%03d" 7}}`)
	if want := "ba &lt;x&gt; 007"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestRunawayTemplatesAreStopped(t *testing.T) {
	for name, text := range map[string]string{
		"endless output":    `{{range 999999999999}}a long line of output{{end}}`,
		"silent loop":       `{{range 999999999999}}{{end}}`,
		"doubling by print": `{{$s := "x"}}{{range 99}}{{$s = print $s $s}}{{end}}`,
		"repeated argument": `{{$s := "x"}}{{range 99}}{{$s = printf "%[1]s%[1]s%[1]s" $s}}{{end}}`,
		"wide padding":      `{{$s := printf "` + strings.Repeat("%999999[1]d", 1000) + `" 1}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := run(t, text); !errors.As(err, new(LimitError)) {
				t.Errorf("got %.200v, want a limit", err)
			}
		})
	}
}

func TestTheLimitIsNamedExactly(t *testing.T) {
	for size, want := range map[int]string{4096: "of 4096 bytes", 1 << 20: "of 1 MiB", 1<<20 + 1: "of 1048577 bytes"} {
		parsed, err := Parse("t", `{{printf "%999999d%999999d" 1 2}}`, size)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := parsed.Execute(nil); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want a limit %s", err, want)
		}
	}
}
