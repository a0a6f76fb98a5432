package forecast_test

import (
	"strings"
	"testing"
)

type list = []string

const (
	manual  = "installPlanApproval: Manual"
	ownOnly = ` olm.csv.metadata:={"installModes":[{"type":"OwnNamespace","supported":true}]}`
	// anyMode lacks the end of its value, so that fields can be added.
	anyMode = ` olm.csv.metadata:={"installModes":[{"type":"AllNamespaces","supported":true}]`
	ownsCRD = anyMode + `,"crdDescriptions":{"owned":[{"name":"forges.example.com","kind":"Forge"}]}}`
	liveCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: forges.example.com},
  spec: {group: example.com, names: {kind: Forge}, versions: [{name: v1alpha1}, {name: v1, storage: true}]},
  status: {storedVersions: [v1alpha1, v1]}}`
)

func TestSubscriptions(t *testing.T) {
	two := list{"a/s: 1.0.0; 2.0.0"}
	named := subscription("a/s", "", "installedCSV: a.v1.0.0")
	owning := csv("a", "1.0.0", "customresourcedefinitions: {owned: [{name: forges.example.com, kind: Forge}]}", "Succeeded")
	awaiting := subscription("a/s", "", "installedCSV: a.v1.0.0, currentCSV: a.v2.0.0, installPlanRef: {name: install-a}") +
		"\n---\n" + csv("a", "1.0.0", "", "Succeeded")
	pending := object("InstallPlan", "install-a", "status: {phase: RequiresApproval}")
	older := object("InstallPlan", "install-old", "status: {phase: Complete}")
	skipping := "a/s: 1.0.0; 2.0.0; 3.0.0 replaces=1.0.0 skips=2.0.0"
	elsewhere := func(text string) string { return strings.ReplaceAll(text, "namespace: team", "namespace: other") }
	for _, s := range []sketch{
		{name: "two Subscriptions to one channel", today: two,
			objects: list{installed("a/s", "1.0.0"), strings.Replace(subscription("a/s", "", ""), "name: a,", "name: twin,", 1)},
			want:    list{"a upgrades, ends at a.v2.0.0", "twin installs, ends at a.v2.0.0"}},
		{name: "a CSV that is being deleted", objects: list{installed("a/s", "2.0.0"), csv("a", "1.0.0", "", "Deleting")}, today: two,
			want: list{"a up to date"}},
		{name: "an install that will block", objects: list{subscription("a/s", "", "")}, today: list{"a/s: 1.0.0 max=4.20"},
			want: list{"a blocks update", "warning blocks-cluster-update: once OLM has installed it, a.v1.0.0 blocks"}},
		{name: "a dependency that will block", objects: list{installed("a/s", "1.0.0")},
			today: list{"a/s: 1.0.0; 2.0.0 needs=b@1.0.0", "b/s: 1.0.0 max=4.20"},
			want:  list{"a upgrades", "warning blocks-cluster-update: once .* b.v1.0.0 blocks", "note dependency-added"}},
		{name: "a status with a password", today: two,
			objects: list{subscription("a/s", "", `conditions: [{type: BundleUnpackFailed, status: "True", message: "via http://me:p@ss@proxy"}]`)},
			want:    list{"a failed", `error operator-failed: .*\(via http://\*\*\*@proxy\)`}},
		{name: "a deleted InstallPlan", objects: list{awaiting, older}, today: list{skipping},
			want: list{"a held back, ends at a.v1.0.0", "warning operator-missing: .*its InstallPlan install-a is gone"}},
		{name: "a deleted InstallPlan beside an idle operator", objects: list{awaiting, older, installed("b/s", "1.0.0")},
			today: append(two, "b/s: 1.0.0"), want: list{"a held back", "b up to date", "warning operator-missing"}},
		{name: "a neighbour's upgrade makes up for a deleted InstallPlan", objects: list{awaiting, older, installed("b/s", "1.0.0")},
			today: append(two, "b/s: 1.0.0; 2.0.0"), want: list{"a upgrades", "b upgrades"}},
		{name: "a deleted CSV is not replaced by a newer one", today: two, objects: list{elsewhere(csv("b", "1.0.0", "", "")),
			subscription("a/s", "", "installedCSV: a.v1.0.0, currentCSV: a.v1.0.0, installPlanRef: {name: install-old}"), older},
			want: list{"a not installed", "warning csv-without-subscription", "warning operator-missing: .*that CSV is gone"}},
		{name: "a pending InstallPlan outlives a newer bundle", today: list{skipping},
			objects: list{strings.Replace(awaiting, "name: a,", "name: a, "+manual+",", 2), pending},
			want:    list{"a waits for approval, ends at a.v3.0.0", "note waiting-for-approval: .*install a.v2.0.0 => review InstallPlan install-a"}},
		{name: "the OperatorGroup of a running operator was not saved", objects: list{elsewhere(installed("a/s", "1.0.0"))}, today: two,
			want: list{"a does not resolve", "error does-not-resolve: .*0 OperatorGroups.*saved objects do not just lack it"}},
		{name: "an update without the ClusterOperators", update: true, objects: list{installed("a/s", "2.0.0")}, today: two, next: two,
			want: list{"a up to date", "warning not-checked: no ClusterOperator was found"}},
		{name: "all is well", objects: list{installed("a/s", "1.0.0")}, today: two, want: list{"a upgrades, ends at a.v2.0.0"}},
		{name: "no catalog", objects: list{installed("a/s", "1.0.0")},
			want: list{"a unknown, ends at $", "warning not-checked: catalog openshift-marketplace/main was not given"}},
		{name: "a channel that is gone stops the neighbour", objects: list{installed("a/s", "1.0.0"), installed("b/old", "1.0.0")},
			today: append(two, "b/new: 2.0.0 range=<2.0.0"),
			want: list{"a does not resolve, ends at a.v1.0.0", "b does not resolve",
				"error channel-gone: .*stops both.* => move to channel new$"}},
		{name: "a deleted catalog is one finding", today: two,
			objects: list{strings.ReplaceAll(installed("a/s", "1.0.0")+"\n---\n"+installed("b/s", "1.0.0 max=4.20"), "source: main", "source: old")},
			want: list{"a does not resolve", "b does not resolve", "error catalog-gone: .*team/a, team/b",
				"warning blocks-cluster-update: .* => give it a catalog"}},
		{name: "a package that the next catalog lacks", objects: list{installed("a/s", "2.0.0")}, today: two, next: list{"b/s: 1.0.0"},
			want: list{"a does not resolve", "error package-gone: with the next catalogs"}},
		{name: "stranded by the next catalog", objects: list{installed("a/s", "1.0.0", manual)},
			today: list{"a/s: 1.0.0; 2.0.0"}, next: list{"a/s: 2.0.0; 3.0.0"},
			want: list{"a stranded", "note waiting-for-approval",
				"warning operator-stranded: with the next .* => before the catalog changes, upgrade to a.v2.0.0$"}},
		{name: "newer than the catalog", objects: list{installed("a/s", "3.0.0")}, today: two,
			want: list{"a up to date", "note operator-stranded: .*newer than a.v2.0.0"}},
		{name: "held back by a neighbour that has a better channel",
			objects: list{installed("a/s", "1.0.0"), installed("b/one", "1.0.0 needs=a@<2.0.0")},
			today:   append(two, "b/one: 1.0.0 needs=a@<2.0.0", "b/two: 2.0.0 range=<2.0.0"),
			want: list{"a held back", "b up to date",
				"warning operator-held-back: .*b.v1.0.0 requires.* => move Subscription b to channel two and upgrade to a.v2.0.0$"}},
		{name: "a Manual neighbour", objects: list{installed("a/s", "1.0.0"), installed("b/s", "1.0.0", manual)},
			today: append(two, "b/s: 1.0.0"),
			want:  list{"a waits for approval", "b up to date", "warning waiting-for-approval: .*because Subscription b is Manual"}},
		{name: "a higher release that no edge leads to", objects: list{installed("a/s", "1.0.0")},
			today: list{"a/s: 1.0.0", "a/fixes: 1.0.0+1"},
			want:  list{"a up to date", "warning higher-release: a-v1.0.0-1 .*only in channel fixes"}},
		{name: "a higher release on the way", objects: list{installed("a/s", "1.0.0")}, today: list{"a/s: 1.0.0; 1.0.0+1"},
			want: list{"a upgrades", "note higher-release"}},
		{name: "an upgrade that the OperatorGroup does not suit", objects: list{installed("a/s", "1.0.0")},
			today: list{"a/s: 1.0.0; 2.0.0; 3.0.0" + ownOnly + "; 4.0.0"},
			want:  list{"a upgrade fails, ends at a.v2.0.0", "error upgrade-fails: .*mode AllNamespaces"}},
		{name: "an upgrade that drops a stored version", objects: list{named, owning, liveCRD},
			today: list{"a/s: 1.0.0; 2.0.0 api=Forge" + ownsCRD},
			want:  list{"a upgrades", "warning upgrade-fails: .*v1alpha1, which is in its status.storedVersions.*purser crds migrate"}},
		{name: "a version that has been migrated",
			objects: list{named, owning, strings.Replace(liveCRD, "[v1alpha1, v1]", "[v1]", 1)},
			today:   list{"a/s: 1.0.0; 2.0.0 api=Forge" + ownsCRD}, want: list{"a upgrades"}},
		{name: "a CRD that was not saved", objects: list{named, owning}, today: two,
			want: list{"a upgrades", "warning not-checked: .*forges.example.com"}},
		{name: "Kubernetes is too old", objects: list{installed("a/s", "1.0.0")},
			today: list{"a/s: 1.0.0; 2.0.0" + anyMode + `,"minKubeVersion":"1.34.0"}`},
			want:  list{"a upgrade fails", "error upgrade-fails: .*OpenShift 4.20 has 1.33"}},
		{name: "a blocker", objects: list{installed("a/s", "1.0.0 max=4.20")}, today: list{"a/s: 1.0.0; 2.0.0 max=4.20; 3.0.0 max=4.21; 4.0.0"},
			want: list{"a blocks update", "warning blocks-cluster-update: .*a.v3.0.0 is the first version"}},
		{name: "a limit that does not block yet", objects: list{installed("a/s", "2.0.0 max=4.21")}, today: two, want: list{"a up to date"}},
		{name: "a deleted CSV", objects: list{subscription("a/s", "", "installedCSV: a.v2.0.0"), installed("b/s", "1.0.0")},
			today: append(two, "b/s: 1.0.0"), want: list{"a not installed", "b up to date", "warning operator-missing"}},
		{name: "an upgrade under way", today: two,
			objects: list{subscription("a/s", "", "installedCSV: a.v1.0.0, currentCSV: a.v2.0.0"),
				csv("a", "1.0.0", "", "Replacing"), csv("a", "2.0.0", "replaces: a.v1.0.0", "Installing")},
			want: list{"a up to date, ends at a.v2.0.0", "warning operator-failed: .*phase Installing"}},
		{name: "an upgrade that failed", today: two,
			objects: list{subscription("a/s", "", "installedCSV: a.v2.0.0"),
				csv("a", "1.0.0", "", "Replacing"), csv("a", "2.0.0", "replaces: a.v1.0.0", "Failed")},
			want: list{"a failed", "error does-not-resolve: .*both CSVs are still there"}},
		{name: "a bundle that was not unpacked", today: two,
			objects: list{subscription("a/s", "", `conditions: [{type: BundleUnpackFailed, status: "True", message: too slow}]`)},
			want:    list{"a failed", "error operator-failed: .*too slow"}},
		{name: "two OperatorGroups", objects: list{installed("a/s", "1.0.0"), object("OperatorGroup", "second", "")}, today: two,
			want: list{"a does not resolve", "error does-not-resolve: .*2 OperatorGroups"}},
		{name: "an unused catalog that is down", today: two,
			objects: list{installed("a/s", "1.0.0"),
				object("CatalogSource", "down", "status: {connectionState: {lastObservedState: TRANSIENT_FAILURE}}")},
			want: list{"a does not resolve", "error does-not-resolve: OLM cannot reach catalog team/down", "note not-checked"}},
		{name: "rounds without end", objects: list{installed("a/s", "1.0.0")}, today: list{"a/s: 1.0.0 range=>=2.0.0; 2.0.0"},
			want: list{"a never settles, ends at $", "error never-settles"}},
		{name: "chance", objects: list{installed("a/s", "1.0.0"), installed("b/s", "1.0.0")},
			today: list{"a/s: 1.0.0; 2.0.0 api=F", "b/s: 1.0.0; 2.0.0 api=F"},
			want:  list{"a upgrades", "b held back", "warning depends-on-chance", "warning operator-held-back"}},
	} {
		t.Run(s.name, func(t *testing.T) { compare(t, story(s.check(t)), s.want) })
	}
}

func TestClusterExtensions(t *testing.T) {
	two := list{"a/s: 1.0.0; 2.0.0"}
	free := list{extension("")}
	for _, s := range []sketch{
		{name: "all is well", objects: free, today: two, want: list{"a upgrades, ends at a.v2.0.0"}},
		{name: "no catalog", objects: free,
			want: list{"a unknown", "warning not-checked: catalog main was not given", "warning not-checked: .*whether .* blocks"}},
		{name: "pinned", objects: list{extension("version: 1.0.0")}, today: two,
			want: list{"a held back, ends at a.v1.0.0", "note operator-held-back"}},
		{name: "stranded", objects: free, today: list{"a/s: 2.0.0", "a/old: 1.0.0"}, want: list{"a stranded", "warning operator-stranded"}},
		{name: "a successor with dependencies", objects: free, today: list{"a/s: 1.0.0; 2.0.0 needs=b@1.0.0"},
			want: list{"a does not resolve", "error does-not-resolve: .* => pin a version"}},
		{name: "a selector that matches nothing", today: two,
			objects: list{extension("selector: {matchLabels: {tier: lead}}")},
			want:    list{"a stranded", "warning catalog-gone", "warning not-checked"}},
		{name: "its limit comes from the catalog", objects: free, today: list{"a/s: 1.0.0 max=4.20; 2.0.0"},
			want: list{"a blocks update", "warning blocks-cluster-update: .*a.v2.0.0 is the first"}},
		{name: "a limit that only OLMv0 can read", objects: free, today: list{"a/s: 1.0.0 max=v4.22"},
			want: list{"a blocks update", "warning blocks-cluster-update: .*cannot be read"}},
	} {
		t.Run(s.name, func(t *testing.T) { compare(t, story(s.check(t)), s.want) })
	}
}

func TestSteps(t *testing.T) {
	const update = "update the cluster to 4.21"
	pinned := list{"a/one: 1.0.0 max=4.20 needs=b@<2.0.0", "a/two: 2.0.0 range=<2.0.0 needs=b@>=2.0.0",
		"b/one: 1.0.0", "b/two: 2.0.0 range=<2.0.0"}
	needsKubernetes := list{"a/s: 1.0.0; 2.0.0" + anyMode + `,"minKubeVersion":"1.34.0"}`}
	for _, s := range []sketch{
		{name: "nothing to do", objects: list{installed("a/s", "1.0.0")}, today: list{"a/s: 1.0.0; 2.0.0"}, next: list{"a/s: 1.0.0; 2.0.0"},
			want: list{update}},
		{name: "without the next catalogs", objects: list{installed("a/s", "1.0.0 max=4.20", manual)},
			today: list{"a/s: 1.0.0; 2.0.0; 3.0.0"},
			want:  list{"before .*: upgrade to a.v2.0.0 or later, by approving", update + "; without the next catalogs"}},
		{name: "through two channels", objects: list{installed("a/one", "1.0.0")},
			today: list{"a/one: 1.0.0", "a/two: 2.0.0 replaces=1.0.0", "a/three: 3.0.0 replaces=2.0.0"}, next: list{"a/three: 3.0.0; 3.1.0"},
			want: list{"before .*: move to channel two and upgrade to a.v2.0.0$", "before .*: move to channel three", update,
				"after .*: let it upgrade to a.v3.1.0"}},
		{name: "a channel that only the next catalog has", objects: list{installed("a/4.20", "4.20.0")},
			today: list{"a/4.20: 4.20.0"}, next: list{"a/4.21: 4.21.0 range=<4.21.0"},
			want: list{update, "after .*: move to channel 4.21 and upgrade to a.v4.21.0$"}},
		{name: "never to a preview", objects: list{installed("a/s", "1.0.0 max=4.20")}, today: list{"a/s: 1.0.0", "a/beta: 2.0.0 range=<2.0.0"},
			want: list{"before .*: uninstall it, or wait", update}},
		{name: "two operators that must move together", today: pinned,
			objects: list{installed("a/one", "1.0.0 max=4.20 needs=b@<2.0.0"), installed("b/one", "1.0.0")},
			want: list{"before .*team/a: move to channel two$", "before .*team/b: move to channel two, so that a can upgrade to a.v2.0.0",
				update}},
		{name: "approving one operator's upgrades takes an unrelated one along",
			objects: list{installed("a/s", "1.0.0", manual), installed("b/s", "1.0.0 max=4.20", manual)},
			today:   list{"a/s: 1.0.0; 2.0.0; 3.0.0 max=4.20; 4.0.0", "b/s: 1.0.0; 2.0.0 max=4.20; 3.0.0"},
			want:    list{"before .*team/b: upgrade to b.v3.0.0", "before .*team/a: upgrade to a.v4.0.0", update}},
		{name: "an upgrade that would come to block", objects: list{installed("a/s", "1.0.0")}, today: list{"a/s: 1.0.0; 2.0.0 max=4.20"},
			want: list{"before .*: keep it from upgrading", update}},
		{name: "a step that would fail", objects: list{installed("a/s", "1.0.0 max=4.20")}, today: list{"a/s: 1.0.0; 2.0.0" + ownOnly},
			want: list{"before .*: its upgrade to a.v2.0.0 would fail; .*OwnNamespace", "before .*: let it upgrade to a.v2.0.0", update}},
		{name: "an upgrade that needs the update", objects: list{installed("a/s", "1.0.0")}, today: list{"a/s: 1.0.0"}, next: needsKubernetes,
			want: list{update, "after .*: let it upgrade to a.v2.0.0"}},
		{name: "today's catalog is not known", objects: list{installed("a/one", "1.0.0")}, next: list{"a/two: 2.0.0"},
			want: list{"before .*give today's catalog", update}},
		{name: "no catalog is known", objects: list{installed("a/s", "1.0.0")},
			want: list{update + ".*steps may be missing for Subscription team/a"}},
		{name: "a blocker whose InstallPlan failed", today: list{"a/s: 1.0.0; 2.0.0"},
			objects: list{subscription("a/s", "", "installedCSV: a.v1.0.0, currentCSV: a.v2.0.0, installPlanRef: {name: install-a}"),
				csv("a", "1.0.0 max=4.20", "", "Succeeded"), object("InstallPlan", "install-a", "status: {phase: Failed}")},
			want: list{"before .*team/a: repair", "before .*: let it upgrade to a.v2.0.0", update}},
		{name: "the way out brings another blocker", objects: list{installed("a/s", "1.0.0 max=4.20", manual)},
			today: list{"a/s: 1.0.0; 2.0.0 needs=b@1.0.0", "b/s: 1.0.0 max=4.20"},
			want:  list{"before .*: upgrade to a.v2.0.0", "before .*dependency b.v1.0.0, which blocks", update}},
		{name: "a blocker that is being replaced", today: list{"a/s: 1.0.0; 2.0.0"},
			objects: list{subscription("a/s", "", "installedCSV: a.v2.0.0"),
				csv("a", "1.0.0 max=4.20", "", "Replacing"), csv("a", "2.0.0", "replaces: a.v1.0.0", "Installing")},
			want: list{"before .*: let the upgrade that is replacing it finish", update}},
		{name: "a namespace that must resolve for its later steps", today: list{"a/s: 1.0.0"}, next: list{"a/s: 1.0.0; 2.0.0"},
			objects: list{installed("a/s", "1.0.0"), object("OperatorGroup", "second", "")},
			want:    list{"before .*: make it resolve", update, "after .*: let it upgrade"}},
		{name: "the package goes away", objects: list{installed("a/s", "1.0.0")}, today: list{"a/s: 1.0.0"}, next: list{"b/s: 1.0.0"},
			want: list{update, "after .*lacks its package"}},
		{name: "a pinned ClusterExtension", objects: list{extension("version: 1.0.0, channels: [s]")},
			today: list{"a/s: 1.0.0 max=4.20; 2.0.0"}, next: list{"a/s: 2.0.0; 3.0.0"},
			want: list{"before .*ClusterExtension a: move to channel s with no version limit and upgrade to a.v2.0.0", update,
				"after .*: let it upgrade to a.v3.0.0"}},
		{name: "a CSV with no Subscription, and a ClusterOperator", today: list{"a/s: 1.0.0"},
			objects: list{csv("a", "1.0.0 max=4.19", "", "Succeeded"), `{apiVersion: config.openshift.io/v1, kind: ClusterOperator,
  metadata: {name: etcd}, status: {conditions: [{type: Upgradeable, status: "False"}]}}`},
			want: list{"before .*team/a.v1.0.0: delete the CSV", "before .*ClusterOperator etcd", update}},
	} {
		t.Run(s.name, func(t *testing.T) {
			s.update = true
			var got []string
			for _, step := range s.check(t).Steps {
				got = append(got, step.String())
			}
			compare(t, got, s.want)
		})
	}
}

func TestWhetherOLMv1CouldInstall(t *testing.T) {
	for entry, want := range map[string]string{
		"1.0.0":                                 "unknown",
		"1.0.0" + anyMode + "}":                 "yes",
		"1.0.0 needs-label=hot" + anyMode + "}": "yes",
		"1.0.0 needs-api=F":                     "no dependencies are not supported",
		"1.0.0" + ownOnly:                       "no .*install mode AllNamespaces",
		"1.0.0" + anyMode + `,"apiServiceDefinitions":{"owned":[{"name":"x"}]}}`: "no .*(?i)API ?service",
	} {
		verdict := sketch{objects: list{installed("a/s", "1.0.0")}, today: list{"a/s: " + entry}}.check(t).Operators[0].OLMv1
		compare(t, list{verdict.String() + " " + strings.Join(verdict.Reasons, "; ")}, list{want})
	}
}
