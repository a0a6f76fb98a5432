package edit_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/fbc"
)

func TestEditsMakeTheseEdges(t *testing.T) {
	for _, c := range []struct{ name, from, do, want string }{
		{"a new head", "s: 1.0.0", "add 1.1.0 s", "s: 1.0.0; 1.1.0 replaces=1.0.0"},
		{"a version between two", "s: 1.0.0; 1.2.0 replaces=1.0.0", "add 1.1.0 s",
			"s: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0"},
		{"a descending list", "s: 1.2.0 replaces=1.0.0; 1.0.0", "add 2.0.0 s",
			"s: 2.0.0 replaces=1.2.0; 1.2.0 replaces=1.0.0; 1.0.0"},
		{"below a pruned version", "s: 1.2.0 replaces=1.1.0", "add 1.0.0 s", "s: 1.0.0; 1.2.0 replaces=1.0.0 skips=1.1.0"},
		{"a skipped version stays skipped", "s: 1.0.0; 1.2.0 replaces=1.0.0 skips=1.1.0", "add 1.1.0 s",
			"s: 1.0.0; 1.1.0; 1.2.0 replaces=1.0.0 skips=1.1.0"},
		{"a higher release", "s: 1.0.0 range=<1.0.0", "add 1.0.0+1 s", "s: 1.0.0; 1.0.0+1 skips=1.0.0 range=<1.0.0"},
		{"a lower release", "s: 1.0.0+1", "add 1.0.0 s", "s: 1.0.0; 1.0.0+1 skips=1.0.0"},
		{"a new channel's ways in", "s: 1.0.0|t: 1.1.0", "add 2.0.0 u", "s: 1.0.0|t: 1.1.0|u: 2.0.0 replaces=1.1.0 skips=1.0.0"},
		{"a channel without the version keeps its edges", "s: 1.0.0|t: 1.1.0 replaces=1.0.0", "rerelease 1.0.0+1",
			"s: 1.0.0; 1.0.0+1 skips=1.0.0|t: 1.1.0 replaces=1.0.0"},
		{"remove from the chain", "s: 1.0.0; 1.1.0 replaces=1.0.0 skips=1.0.1 range=<1.1.0; 1.2.0 replaces=1.1.0", "remove 1.1.0",
			"s: 1.0.0; 1.2.0 replaces=1.0.0 skips=1.1.0,1.0.1 range=<1.1.0"},
		{"remove within a wider range", "s: 1.1.0 range=<1.1.0; 1.2.0 replaces=1.1.0 range=<1.2.0", "remove 1.1.0",
			"s: 1.2.0 replaces=1.1.0 range=<1.2.0"},
		{"remove a skipped entry", "s: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.0.0 skips=1.1.0", "remove 1.1.0",
			"s: 1.0.0; 1.2.0 replaces=1.0.0 skips=1.1.0"},
		{"remove with its deprecation", "s: 1.0.0 deprecated; 1.1.0 replaces=1.0.0", "remove 1.0.0", "s: 1.1.0 replaces=1.0.0"},
		{"remove a re-release", "s: 1.0.0; 1.1.0; 1.1.0+1 replaces=1.0.0 skips=1.1.0; 1.2.0 replaces=1.1.0+1 skips=1.1.0",
			"remove 1.1.0+1", "s: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0 skips=1.1.0+1"},
		{"remove a head", "s: 1.0.0; 1.1.0 replaces=1.0.0", "remove 1.1.0", "is the head"},
		{"withdraw a head that skips", "s: 1.0.0; 1.0.1; 1.1.0 replaces=1.0.0 skips=1.0.1", "withdraw 1.1.0",
			"s: 1.0.0; 1.0.1 replaces=1.0.0"},
		{"withdraw a channel's only entry", "s: 1.0.0|t: 1.1.0", "withdraw 1.1.0", "s: 1.0.0"},
		{"withdraw the default channel", "s: 1.0.0|t: 1.1.0", "withdraw 1.0.0", "default-channel"},
		{"a deprecated head", "s: 1.0.0|t: 1.1.0 deprecated", "add 1.1.0 s", "could not upgrade to the channel head under OLMv1"},
		{"a misspelt name", "s: 1.0.0", "remove 1.0.1", "did you mean"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &subject{files: catalogtest.Sketch(strings.Split(c.from, "|")...).FS("yaml")}
			words := append(strings.Fields(c.do), "")
			err := s.do(t, step{words[0], catalogtest.Sketched(words[1]).Name, words[2]})
			if refused := !strings.HasPrefix(c.want, "s:"); err != nil || refused {
				if err == nil || !strings.Contains(err.Error(), c.want) {
					t.Fatalf("got %v, want %s", err, c.want)
				}
				return
			}
			want := &subject{files: catalogtest.Sketch(strings.Split(c.want, "|")...).FS("yaml")}
			if printed(s.blobs(t), catalog.JSON) != printed(want.blobs(t), catalog.JSON) {
				t.Errorf("got\n%s", sketch(must(catalog.New(s.blobs(t))).Packages[0]))
			}
		})
	}
}

func TestChannelsOfASubstitutesTemplateCanBeEnteredFromRereleases(t *testing.T) {
	from := catalogtest.Sketch("s: 1.0.0", "t: 1.1.0 replaces=1.0.0").FS("yaml")
	rendered, template := &subject{files: from}, templateOf(from, fbc.SchemaSubstitutes, catalog.YAML)
	for _, text := range []string{"rerelease 1.1.0+1", "rerelease 1.1.0+2", "add 2.0.0 u"} {
		words := append(strings.Fields(text), "")
		do := step{words[0], catalogtest.Sketched(words[1]).Name, words[2]}
		if err := errors.Join(rendered.do(t, do), template.do(t, do)); err != nil {
			t.Fatal(err)
		}
	}
	for _, s := range []*subject{rendered, template} {
		if pkg := must(catalog.New(s.blobs(t))).Packages[0]; len(pkg.Gaps()) > 0 {
			t.Errorf("%v in\n%s", pkg.Gaps(), sketch(pkg))
		}
	}
}
