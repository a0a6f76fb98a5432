package cluster_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/internal/olm/cluster"
)

func subscription(metadata, channel string) string {
	return "apiVersion: operators.coreos.com/v1alpha1\nkind: Subscription\nmetadata: {name: anvil, namespace: team" + metadata +
		"}\nspec: {name: anvil, channel: " + channel + "}\n"
}

func csv(name, rest string) string {
	return "---\napiVersion: operators.coreos.com/v1alpha1\nkind: ClusterServiceVersion\nmetadata:\n  name: " + name +
		"\n  namespace: team\n" + rest + "\n"
}

const listEnd = "kind: List\nmetadata:\n  resourceVersion: \"\"\n"

// asList writes objects as kubectl does.
func asList(objects ...string) string {
	text := "apiVersion: v1\nitems:\n"
	for _, object := range objects {
		text += "- " + strings.ReplaceAll(strings.TrimSpace(object), "\n", "\n  ") + "\n"
	}
	return text + listEnd
}

func TestListsAreReadItemByItem(t *testing.T) {
	const note = "- not an item\n\nkind: List\n"
	noted := csv("noted", "  annotations:\n    note: |\n      - not an item\n\n      kind: List\n    end: here")[len("---\n"):]
	anchored := strings.Replace(subscription("", "a"), "team", "&ns team", 1)
	for name, text := range map[string]string{
		"one List":          asList(subscription("", "a"), noted),
		"CRLF":              strings.ReplaceAll(asList(subscription("", "a"), noted), "\n", "\r\n"),
		"appended outputs":  asList(subscription("", "a")) + "apiVersion: v1\nitems: []\n" + listEnd + asList(noted),
		"a shared anchor":   asList(anchored, strings.Replace(noted, "team", "*ns", 1)),
		"a List and others": asList(noted) + "---\n" + subscription("", "a"),
	} {
		state, err := read(t, map[string]string{"dump.yaml": text})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := state.CSV("team", "noted"); len(state.Subscriptions) != 1 || got == nil || got.Annotations["note"] != note {
			t.Errorf("%s: got %v and %+v", name, state.Subscriptions, got)
		}
	}
}

func read(t *testing.T, files map[string]string) (*cluster.State, error) {
	t.Helper()
	fsys, dir := fstest.MapFS{}, t.TempDir()
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, fsys); err != nil {
		t.Fatal(err)
	}
	return cluster.Read(nil, dir)
}

const gathered = "namespaces/team/operators.coreos.com/"

func TestAMustGatherIsReadByKind(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(csv("kept", ""), ""), "\x00") + "\x00"
	state, err := read(t, map[string]string{
		"a/old.yaml":                            subscription(`, resourceVersion: "9"`, "old"),
		"b/new.yml":                             subscription(`, resourceVersion: "10"`, "new"),
		"b/acm.yaml":                            strings.Replace(subscription("", "other"), "operators.coreos.com", "apps.open-cluster-management.io", 1),
		"c/list.json":                           `{"kind":"List","items":[{"apiVersion":"operators.coreos.com/v1","kind":"OperatorGroup","metadata":{"name":"g","namespace":"team"}}]}`,
		"c/empty.yaml":                          "apiVersion: operators.coreos.com/v1alpha1\nitems: null\nkind: InstallPlanList\nmetadata: {}\n",
		"c/utf16.yaml":                          utf16,
		"etcd/log.json":                         "not JSON: [",
		"apis.json":                             `{"kind":"APIResourceList","apiVersion":"v1","resources":[{"kind":"Subscription"}]}`,
		"catalog.yaml":                          "schema: olm.bundle\nproperties:\n- value: {kind: Subscription}\n",
		"saved.txt":                             csv("in-text", ""),
		"warned.txt":                            "Warning: an API is deprecated\n" + asList(csv("in-warned", "")[4:]),
		"namespaces/team/core/events.yaml":      "items:\n- involvedObject:\n    kind: Subscription\n  message: 'cut sh",
		gathered + "subscriptions/._anvil.yaml": "\x00\x05\x16\x07",
		gathered + "installplans.yaml":          "apiVersion: v1\nitems: []\n" + listEnd,
		"notes.txt":                             "The object of kind: Subscription [",
		"copies.yaml": csv("a", "  labels: {olm.copiedFrom: x}") + csv("b", "status: {reason: Copied}") +
			csv("c", "  annotations: {olm.operatorNamespace: elsewhere}"),
	})
	switch {
	case err != nil:
		t.Fatal(err)
	case len(state.Subscriptions) != 1 || state.Subscriptions[0].Spec.Channel != "new":
		t.Errorf("want only the later revision of OLM's Subscription, got %v", state.Subscriptions)
	case len(state.CSVs) != 3 || state.CSV("team", "in-text") == nil || state.CSV("team", "kept") == nil:
		t.Errorf("want no copies, got %v", state.CSVs)
	case !state.Knows(cluster.OperatorGroups) || state.Knows(cluster.CatalogSources):
		t.Error("only a kind that has an object is known")
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	version := func(uid string) string {
		return "apiVersion: config.openshift.io/v1\nkind: ClusterVersion\nmetadata: {name: version, uid: " + uid + "}\n"
	}
	for want, files := range map[string]map[string]string{
		"a.yaml:4: spec.channel is a number":  {"a.yaml": subscription("", "4.20")},
		"a.yaml:":                             {"a.yaml": subscription("", "[")},
		"b.yaml:11: spec.channel is a number": {"b.yaml": asList(csv("a", "")[4:], subscription("", "4.20"))},
		"anvil.yaml: the file is empty":       {gathered + "subscriptions/anvil.yaml": "", "a.yaml": csv("a", "")},
		"this is an archive":                  {gathered + "subscriptions.yaml.gz": "\x1f\x8b\x08", "a.yaml": csv("a", "")},
		"has no kind":                         {"a.yaml": strings.TrimSuffix(asList(subscription("", "a")), listEnd)},
		"has no apiVersion":                   {"a.yaml": "kind: Subscription\nmetadata: {name: anvil, namespace: team}\n"},
		"no resourceVersion says":             {"a.yaml": subscription("", "a"), "b.yaml": subscription("", "b")},
		"belong to different clusters":        {"a.yaml": version("a"), "b.yaml": version("b")},
		"---":                                 {"a.yaml": subscription("", "a") + strings.ReplaceAll(subscription("", "a"), "anvil", "bellows")},
		"has no metadata.namespace":           {"a.yaml": strings.Replace(subscription("", "a"), ", namespace: team", "", 1)},
	} {
		if _, err := read(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := read(t, map[string]string{"a.yaml": version("a")}); !errors.Is(err, cluster.ErrNoOLM) {
		t.Errorf("got %v for files without operators", err)
	}
	archive := filepath.Join(t.TempDir(), "must-gather.tar.gz")
	if err := os.WriteFile(archive, []byte("\x1f\x8b\x08"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := cluster.Read(nil, archive); err == nil || !strings.Contains(err.Error(), "extract it") {
		t.Errorf("got %v for an archive", err)
	}
}
