package generate

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/purser/purser/internal/testenv"
)

func copyPipeline(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(testenv.Shared(t, "operators/pipelines/"+name))); err != nil {
		t.Fatal(err)
	}
	return dir
}

// requireRestored makes each edit to a file in turn, and wants generating to undo it.
func requireRestored(t *testing.T, dir, file string, edits ...[2]string) {
	t.Helper()
	original := string(must(os.ReadFile(file)))
	for _, edit := range edits {
		edited := regexp.MustCompile(edit[0]).ReplaceAllString(original, edit[1])
		if edited == original {
			t.Fatalf("%s does not match %s", file, edit[0])
		}
		write(t, file, edited)
		result := offline(t, dir)
		apply(t, result)
		if len(result.Changes) != 1 || string(must(os.ReadFile(file))) != original {
			t.Errorf("after replacing %s: %v", edit[0], result.Drift())
			write(t, file, original)
		}
	}
}

func TestTheCommunityPipelines(t *testing.T) {
	for _, name := range []string{
		"aws-neuron-operator", "dotvirt-operator", "multicluster-global-hub-operator", "project-onboarding-operator",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := copyPipeline(t, name)
			dir := filepath.Join(root, "operators", name)
			if count := requireCurrent(t, dir).Count; count.Reused == 0 {
				t.Errorf("%+v", count)
			}
			file := filepath.Join(root, "catalogs", "v4.22", name, "catalog.yaml")
			requireRestored(t, dir, file,
				[2]string{`(?m)^defaultChannel: .*`, "defaultChannel: other # by hand"},
				[2]string{`(?m)^name: .*\nschema: olm.package`, "name: other\nschema: olm.package"},
				[2]string{`(?s)^.*?schema: olm.package\n`, ""},
				[2]string{`(?m)^entries:`, "<<<<<<< HEAD\nentries:"},
				[2]string{`(?m)^entries:`, "entries:\n- name: extra.v9.9.9"})
			if name == "dotvirt-operator" {
				requireRestored(t, dir, file, [2]string{`base64data: .*`, "base64data: AAAA"})
			}
		})
	}
}

const gatekeeper = `version: 1
defaults:
  template: catalog-template-v3.yaml
  layout: split
  images:
  - from: quay.io/redhat-user-workloads/gatekeeper-tenant/gatekeeper-operator-3-19/gatekeeper-operator-bundle-3-19
    to: registry.redhat.io/gatekeeper/gatekeeper-operator-bundle
targets:
- {openshift: 4.20, directory: catalog-4-20, minVersion: 3.15}
- {openshift: 4.21, directory: catalog-4-21, minVersion: 3.16}
- {openshift: 4.22, directory: catalog-4-22, minVersion: 3.19}
`

func TestGatekeeper(t *testing.T) {
	dir := copyPipeline(t, "gatekeeper")
	write(t, filepath.Join(dir, "purser.yaml"), gatekeeper)
	requireCurrent(t, dir)
	requireRestored(t, dir, filepath.Join(dir, "catalog-4-21/channels/channel-stable.yaml"), [2]string{`<3.19.0`, "<3.18.0"})

	// The oldest catalog is then the only one with the bundles of 3.15.
	write(t, filepath.Join(dir, "purser.yaml"), strings.Replace(gatekeeper, "- {openshift: 4.20", "#", 1))
	if count := requireCurrent(t, dir).Count; count != (Count{Reused: 11, Unread: 7}) {
		t.Errorf("%+v", count)
	}
}
