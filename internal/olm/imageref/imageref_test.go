package imageref

import (
	"slices"
	"strings"
	"testing"
)

var digests = strings.NewReplacer("$A", "sha256:"+strings.Repeat("a", 64), "$B", "sha256:"+strings.Repeat("b", 64))

func parse(t *testing.T, text string) Ref {
	t.Helper()
	r, err := Parse(digests.Replace(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestCovers(t *testing.T) {
	const yes, no, maybe = "yes", "no", "maybe"
	for _, c := range []struct{ asked, named, want string }{
		{"q.io/app@$A", "mirror.io/other@$A", yes},
		{"$A", "q.io/app:1@$A", yes},
		{strings.Repeat("a", 64), "q.io/app@$A", yes},
		{"$A", "q.io/app:1", no},
		{"q.io/app:1@$A", "q.io/app:1@$B", no},
		{"q.io/app:1@$A", "q.io/app:1", yes},
		{"q.io/app:1", "q.io/app:1@$B", yes},
		{"q.io/app:1", "q.io/app:2@$B", no},
		{"q.io/app:1", "q.io/app:10", no},
		{"q.io/app:1", "mirror.io/app:1", no},
		{"q.io/app:1", "q.io/app@$A", maybe},
		{"q.io/app@$A", "q.io/app:1", maybe},
		{"q.io/app@$A", "q.io/app", maybe},
		{"q.io/app:latest", "q.io/app", yes},
		{"q.io/app", "q.io/app@$A", yes},
		{"q.io/app", "q.io/app-operator:1", no},
		{"docker://nginx:1", "docker.io/library/nginx:1", yes},
	} {
		asked, named := parse(t, c.asked), parse(t, c.named)
		if asked.Covers(named) != (c.want == yes) || asked.MayCover(named) != (c.want == maybe) {
			t.Errorf("%v: Covers is %t, and MayCover %t", c, asked.Covers(named), asked.MayCover(named))
		}
	}
}

func TestParseRefusesADigestThatIsCutShort(t *testing.T) {
	for _, text := range []string{"sha256:abcdef", "q.io/app@sha256:abcdef", "", "q.io/App"} {
		if r, err := Parse(text); err == nil {
			t.Errorf("%q is read as %#v", text, r)
		}
	}
}

func TestFindRelated(t *testing.T) {
	for text, want := range map[string][]string{
		`--image=q.io/app:1,q.io/app:10`:                   {"q.io/app:1", "q.io/app:10"},
		`"{\"image\":\"q.io/app:1\"}\nq.io/app:2"`:         {"q.io/app:1", "q.io/app:2"},
		`Runs q.io/app:1. Pull docker://mirror.io/b:2@$A`:  {"q.io/app:1", "mirror.io/b:2@$A"},
		`${IMAGE:-q.io/app:1} $(REPOSITORY)@$A`:            {"q.io/app:1", "$A"},
		`https://q.io/app my.q.io/app:1 q.io/app-two:1 $B`: nil,
		`\`: nil,
	} {
		text = digests.Replace(text)
		var got []string
		for _, o := range parse(t, "q.io/app@$A").FindRelated(text) {
			got = append(got, text[o.Start:o.End])
		}
		if !slices.EqualFunc(got, want, func(got, want string) bool { return got == digests.Replace(want) }) {
			t.Errorf("%s has %q", text, got)
		}
	}
}
