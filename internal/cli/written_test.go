package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/testenv"
)

const everyProfile = `annotations: {include.release.openshift.io/self-managed-high-availability: "true"}`

func openCRD(group, kind string) string {
	plural := strings.ToLower(kind) + "s"
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s, %[4]s}
spec:
  group: %[2]s
  scope: Cluster
  names: {kind: %[3]s, plural: %[1]s}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, plural, group, kind, everyProfile)
}

func writeManifests(t *testing.T, text string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "0000_50_web_00.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestReportsMatchTheAuditLog(t *testing.T) {
	t.Parallel()
	c := hostedCluster{testenv.StartCluster(t)}
	t.Run("payload bootstrap", func(t *testing.T) {
		c.failEachWrite(t, 7, 3, func() {}, "payload", "bootstrap", filepath.Join(testenv.Root(t), "examples", "hosted-release"))
	})
	t.Run("crds adopt", func(t *testing.T) {
		c.failEachWrite(t, 2, 2, func() {}, "crds", "adopt", writeManifests(t, openCRD("example.com", "Oar")+openCRD("example.com", "Sail")))
	})
	// The Service takes a takeover and an apply, and the ClusterOperator a create and a status.
	t.Run("payload apply", func(t *testing.T) {
		release := writeManifests(t, openCRD("config.openshift.io", "ClusterOperator")+strings.ReplaceAll(`---
apiVersion: v1
kind: Service
metadata: {name: settings, namespace: default, PROFILE}
spec: {ports: [{name: new, port: 81}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: web, PROFILE}
status:
  versions: [{name: operator, version: "1"}]
  relatedObjects: [{resource: namespaces, name: default}]
`, "PROFILE", everyProfile))
		c.failEachWrite(t, 5, 1, func() {
			old := testenv.Object(t, `{apiVersion: v1, kind: Service, metadata: {name: settings, namespace: default},
  spec: {ports: [{name: old, port: 80}]}}`)
			if err := c.Client.Create(t.Context(), old, client.FieldOwner("cluster-version-operator")); err != nil {
				t.Fatal(err)
			}
		}, "payload", "apply", release, "--mode", "reconcile", "--skip-health")
	})
	t.Run("payload apply with a deletion", func(t *testing.T) {
		const old = `{apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: default, ` + everyProfile + `}}`
		marker := strings.Replace(old, `"true"`, `"true", release.openshift.io/delete: "true"`, 1)
		c.failEachWrite(t, 1, 1, func() {
			if err := c.Client.Create(t.Context(), testenv.Object(t, old)); err != nil {
				t.Fatal(err)
			}
		}, "payload", "apply", writeManifests(t, "---\n"+marker), "--mode", "update")
	})
}

// failEachWrite runs a command that makes so many writes once for each failure and each of the writes.
// With a stride, the failures share the writes out.
func (c hostedCluster) failEachWrite(t *testing.T, writes, stride int, arrange func(), args ...string) {
	for i, failure := range testenv.WriteFailures {
		for n := 1 + i%stride; n <= writes; n += stride {
			arrange()
			t.Run(fmt.Sprint(failure.Name, " at write ", n), func(t *testing.T) {
				audit, victim := c.Audit(t, "admin"), make(chan *process, 1)
				proxy := c.Proxy(t, failure.Faults(n, func() { (<-victim).signal(syscall.SIGINT) }))
				p := startCommand(t, proxy.Access, slices.Concat(args, []string{"-o", "json"})...)
				victim <- p
				_ = p.cmd.Wait() // some runs get past their failure
				proxy.Set(nil)
				var report struct{ Objects, CRDs apply.Results }
				if err := json.Unmarshal([]byte(p.stdout.String()), &report); err != nil {
					t.Fatalf("%v\n%s", err, &p.stderr)
				}
				if proxy.Spoilt() == 0 && len(victim) > 0 {
					t.Errorf("the run had no such write: %v", audit.Writes())
				}
				for i := range report.CRDs {
					report.CRDs[i].APIVersion = "apiextensions.k8s.io/v1"
				}
				objects := slices.Concat(report.Objects, report.CRDs)
				var written, unconfirmed []string
				for _, o := range objects {
					switch {
					case o.Written:
						written = append(written, o.Name)
					case o.Unconfirmed:
						unconfirmed = append(unconfirmed, o.Name)
					case o.Wrote():
						t.Errorf("%s is %s, but not written", o.Ref, o.Action)
					}
				}
				failure.Check(t, audit, written, unconfirmed)
				c.clear(t, objects)
			})
		}
	}
}
