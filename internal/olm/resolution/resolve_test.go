package resolution_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/internal/olm/resolution"
)

func market(t testing.TB, name string, channels ...string) *resolution.Catalog {
	t.Helper()
	c, err := catalog.Load(catalogtest.Market(channels...))
	if err != nil {
		t.Fatal(err)
	}
	return &resolution.Catalog{Namespace: "global", Name: name, Content: resolution.NewContent(c)}
}

// namespace takes words such as "anvil/stable" for a Subscription to the first catalog, "anvil/stable@1.0.0"
// for one with that version installed, and "anvil@1.0.0" for a CSV that has none.
func namespace(words string, catalogs ...*resolution.Catalog) resolution.Namespace {
	ns := resolution.Namespace{Name: "team", Catalogs: catalogs}
	for word := range strings.FieldsSeq(words) {
		wanted, version, _ := strings.Cut(word, "@")
		pkg, channel, subscribed := strings.Cut(wanted, "/")
		sub := resolution.Subscription{Name: pkg, Package: pkg, Channel: channel, Source: catalogs[0].Name, SourceNamespace: "global"}
		if version != "" {
			b := catalogs[0].Content.Package(pkg).Bundle(pkg + ".v" + version)
			ns.Installed = append(ns.Installed, &resolution.Operator{Bundle: b, Properties: requirement.Parse(b.Properties())})
			sub.Installed = b.Name
		}
		if subscribed {
			ns.Subscriptions = append(ns.Subscriptions, sub)
		}
	}
	return ns
}

// story is an outcome on one line.
func story(o *resolution.Outcome) string {
	var parts []string
	for _, plan := range o.Plans {
		var names []string
		for _, step := range plan {
			names = append(names, step.Name)
		}
		parts = append(parts, strings.Join(names, "+"))
	}
	for _, f := range o.Failures {
		parts = append(parts, string(f.Cause)+": "+f.Message)
	}
	for _, h := range o.Held {
		parts = append(parts, "held from "+h.Wanted.Name+": "+h.Message)
	}
	for _, step := range o.Missing {
		parts = append(parts, "missing "+step.Name)
	}
	if o.Unknown != nil {
		parts = append(parts, "unknown: "+o.Unknown.Message)
	}
	if o.Loop != nil {
		parts = append(parts, "loop")
	}
	if o.Chance != nil {
		parts = append(parts, o.Chance.String())
	}
	return strings.Join(parts, " | ")
}

func TestResolve(t *testing.T) {
	for _, c := range []struct {
		name, namespace, want string
		channels              []string
	}{
		{"each round moves one edge", "a/s@1.0.0", "a.v1.1.0 | a.v1.2.0", []string{"a/s: 1.0.0; 1.1.0; 1.2.0"}},
		{"a head whose range contains itself stays", "a/s@1.1.0", "", []string{"a/s: 1.0.0; 1.1.0 range=<=1.1.0"}},
		{"a dependency comes along, and then upgrades", "a/s", "a.v1.0.0+b.v1.0.0 | held from b.v2.0.0: a.v1.0.0 requires",
			[]string{"a/s: 1.0.0 needs=b@<2.0.0", "b/s: 1.0.0; 2.0.0"}},
		{"a label is provided", "a/s", "a.v1.0.0+b.v1.0.0", []string{"a/s: 1.0.0 needs-label=hot", "b/s: 1.0.0 label=hot"}},
		{"default channels come before package names", "a/s", "a.v1.0.0+c.v1.0.0",
			[]string{"a/s: 1.0.0 needs-api=F", "b/s: 1.0.0", "b/fast: 2.0.0 api=F", "c/s: 1.0.0 api=F"}},
		{"an install slides down the channel", "a/s", "a.v1.0.0 | held from a.v2.0.0: a.v2.0.0 requires API F",
			[]string{"a/s: 1.0.0; 2.0.0 needs-api=F"}},
		{"an upgrade takes a lower successor", "a/s@1.0.0", "a.v1.1.0 | held from a.v2.0.0",
			[]string{"a/s: 1.0.0; 1.1.0; 2.0.0 range=<2.0.0 needs-api=F"}},
		{"two operators upgrade in step", "a/s@1.0.0 b/s@1.0.0", "a.v2.0.0+b.v2.0.0",
			[]string{"a/s: 1.0.0 needs=b@1.0.0; 2.0.0 needs=b@2.0.0", "b/s: 1.0.0; 2.0.0"}},
		{"a missing dependency alone makes no plan", "a/s@1.0.0", "missing b.v1.0.0", []string{"a/s: 1.0.0 needs=b@1.0.0", "b/s: 1.0.0"}},
		{"an install cannot move another operator two edges", "a/s b/s@1.0.0", `Conflict: a.v1.0.0 requires package "b"`,
			[]string{"a/s: 1.0.0 needs=b@3.0.0", "b/s: 1.0.0; 2.0.0; 3.0.0"}},
		{"a CSV that lost its Subscription", "a/s a@1.0.0", "LostSubscription: the CSV a.v1.0.0", []string{"a/s: 1.0.0"}},
		{"every cause is named", "a/gone@1.0.0 b/s", "ChannelGone: ... | UnmetRequirement: b.v1.0.0",
			[]string{"a/s: 1.0.0", "b/s: 1.0.0 needs-api=F"}},
		{"a range that does not parse fails even a bundle that would not be chosen", "a/s", "InvalidRequirement: a.v1.0.0",
			[]string{"a/s: 1.0.0 needs=b@^1.0; 2.0.0"}},
		{"a later round fails", "a/s@1.0.0", "a.v2.0.0 | InvalidRequirement: a.v3.0.0", []string{"a/s: 1.0.0; 2.0.0; 3.0.0 needs=b@*"}},
		{"a repeated API", "a/s", "Conflict: a.v1.0.0 (for Subscription a) lists API F", []string{"a/s: 1.0.0 api=F api=F"}},
		{"an installed bundle with olm.deprecated", "a/s@1.0.0", "Deprecated: a.v1.0.0", []string{"a/s: 1.0.0 olm.deprecated:={}"}},
		{"a channel with nothing else", "a/s", "Deprecated: Subscription a has nothing", []string{"a/s: 1.0.0 olm.deprecated:={}"}},
		{"a provider's channel has two heads", "a/s", "InvalidChannel: channel s of package b",
			[]string{"a/s: 1.0.0 needs=b@1.0.0", "b/s: 1.0.0; 2.0.0 replaces="}},
		{"a cycle below the head", "a/s", "InvalidChannel: ... has a cycle", []string{"a/s: 1.0.0 replaces=2.0.0; 2.0.0; 3.0.0"}},
		{"a range that leads down", "a/s@1.0.0", "a.v2.0.0 | a.v1.0.0 | loop", []string{"a/s: 1.0.0 range=>=2.0.0; 2.0.0"}},
		{"two Subscriptions compete", "a/s@1.0.0 b/s@1.0.0", "a.v2.0.0 | held ... either a.v2.0.0 and b.v1.0.0, or a.v1.0.0 and b.v2.0.0",
			[]string{"a/s: 1.0.0; 2.0.0 api=F", "b/s: 1.0.0; 2.0.0 api=F"}},
		{"a CSV with no Subscription may keep its dependency from upgrading", "a@1.0.0 b/s@1.0.0", "b.v2.0.0 | OLM's answer depends on chance",
			[]string{"a/s: 1.0.0 needs=b@>=1.0.0", "b/s: 1.0.0; 2.0.0"}},
		{"a candidate that fails late may cost a bystander its first", "a/s z/s",
			"a.v1.0.0+z.v2.0.0 | held from a.v2.0.0 ... either z.v2.0.0, or z.v1.0.0",
			[]string{"a/s: 1.0.0; 2.0.0 needs=b@>=1.0.0 needs=c@>=1.0.0", "b/s: 1.0.0 api=F; 2.0.0 api=F", "c/s: 1.0.0 api=F; 2.0.0 api=F",
				"z/s: 1.0.0; 2.0.0"}},
		{"one that fails at once does not", "a/s z/s", `a.v1.0.0+z.v2.0.0 | held from a.v2.0.0`,
			[]string{"a/s: 1.0.0; 2.0.0 needs=b@1.0.0 needs=c@>=1.0.0", "b/s: 1.0.0 api=F", "c/s: 1.0.0 api=F; 2.0.0 api=F",
				"z/s: 1.0.0; 2.0.0"}},
		{"CEL decides", "a/s", "unknown: a.v1.0.0 requires CEL", []string{`a/s: 1.0.0 olm.constraint:={"cel":{"rule":"true"}}`}},
		{"CEL in a bundle that is not reached", "a/s", "a.v2.0.0", []string{`a/s: 1.0.0 olm.constraint:={"cel":{"rule":"true"}}; 2.0.0`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := story(resolution.Resolve(namespace(c.namespace, market(t, "main", c.channels...))))
			rest, ok := got, strings.Count(got, " | ") >= strings.Count(c.want, " | ")
			for i, part := range strings.Split(c.want, " ... ") {
				before, after, found := strings.Cut(rest, part)
				rest, ok = after, ok && found && (i > 0 || before == "")
			}
			if !ok || strings.Contains(rest, " | ") || c.want == "" && got != "" {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestCatalogsInOrderOfPreference(t *testing.T) {
	provider := func(namespace, name string, priority int) *resolution.Catalog {
		c := market(t, name, name+"/s: 1.0.0 api=F")
		c.Namespace, c.Priority = namespace, priority
		return c
	}
	main := market(t, "main", "a/s: 1.0.0 needs-api=F")
	ranked := []*resolution.Catalog{provider("global", "z", 1), provider("team", "y", 0), provider("global", "w", 0), provider("global", "x", 0)}
	for i, best := range ranked {
		others := slices.Clone(ranked[i:])
		slices.Reverse(others)
		if got, want := story(resolution.Resolve(namespace("a/s", append([]*resolution.Catalog{main}, others...)...))),
			"a.v1.0.0+"+best.Name+".v1.0.0"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	api := requirement.Parse(main.Content.Package("a").Bundles[0].Properties()).Requires[0]
	providers, evaluated := resolution.Providers(api, ranked[3], ranked)
	if !evaluated || len(providers) != 4 || providers[0].Name != "x.v1.0.0" || providers[1].Name != "z.v1.0.0" {
		t.Errorf("the requirer's own catalog and then the highest priority must come first: %v", providers)
	}
}

func TestACatalogThatWasNotGivenMattersOnlyWhereOLMWouldLook(t *testing.T) {
	main := market(t, "main", "a/s: 1.0.0 needs=b@<2.0.0", "b/s: 1.0.0; 2.0.0", "c/s: 1.0.0 needs-api=F")
	for words, known := range map[string]bool{"a/s@1.0.0 b/s@1.0.0": true, "c/s": false, "c/s b/gone": true} {
		o := resolution.Resolve(namespace(words, main, &resolution.Catalog{Namespace: "global", Name: "other"}))
		if (o.Resolves() != nil) != known {
			t.Errorf("%s: %s", words, story(o))
		}
	}
}

func TestBystandersDoNotMultiplyTheWork(t *testing.T) {
	channels, words := []string{"base/s: 1.0.0", "zz/s: 1.0.0 needs=base@1.0.0 needs-api=Absent"}, ""
	for i := range 60 {
		channels = append(channels, fmt.Sprintf("p%d/s: 1.0.0 needs=base@1.0.0; 2.0.0 needs=base@1.0.0", i))
		words += fmt.Sprintf("p%d/s ", i)
	}
	if got := story(resolution.Resolve(namespace(words+"zz/s", market(t, "main", channels...)))); !strings.HasPrefix(got, "UnmetRequirement") {
		t.Error(got)
	}
}

func TestAnExplodingSearchIsRefused(t *testing.T) {
	const holes = 14 // each of one more packages needs an API of its own
	channels, needs := []string{}, ""
	for pigeon := range holes + 1 {
		var entries []string
		for hole := range holes {
			entries = append(entries, fmt.Sprintf("1.%d.0 api=Hole%d", hole, hole))
		}
		channels = append(channels, fmt.Sprintf("p%d/s: %s", pigeon, strings.Join(entries, ";")))
		needs += fmt.Sprintf(" needs=p%d@>=1.0.0", pigeon)
	}
	o := resolution.Resolve(namespace("a/s", market(t, "main", append(channels, "a/s: 1.0.0"+needs)...)))
	if o.Unknown == nil || !o.Unknown.Limit || o.Resolves() != nil {
		t.Error(story(o))
	}
}
