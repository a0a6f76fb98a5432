package conformance

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/testenv"
)

const netsCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Net, plural: nets}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// BenchmarkMigrate has both sides store 5,000 objects in another version. The storage version changes before each run.
func BenchmarkMigrate(b *testing.B) {
	cluster, crd := testenv.StartCluster(b), testenv.Object(b, netsCRD)
	if err := cluster.Client.Create(b.Context(), crd); err != nil {
		b.Fatal(err)
	}
	create := func(i int) error {
		return cluster.Client.Create(b.Context(), testenv.Object(b, fmt.Sprintf(`{apiVersion: example.com/v1, kind: Net,
  metadata: {namespace: default, name: net-%d, labels: {fleet: north}}, spec: {mesh: 40, knots: [reef, sheet]}}`, i)))
	}
	testenv.Eventually(b, func() error { return create(0) })
	var group errgroup.Group
	group.SetLimit(8)
	for i := 1; i < 5000; i++ {
		group.Go(func() error { return create(i) })
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	storesV1 := true
	switchStorage := func() {
		storesV1 = !storesV1
		patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/versions/0/storage","value":%t},
			{"op":"replace","path":"/spec/versions/1/storage","value":%t}]`, storesV1, !storesV1)
		if err := cluster.Client.Patch(b.Context(), crd, client.RawPatch(types.JSONPatchType, patch)); err != nil {
			b.Fatal(err)
		}
		time.Sleep(7 * time.Second) // the wait that purser would otherwise make, and kubectl would not
	}
	ours := purser(b, "crds", "migrate", "nets.example.com", "--kubeconfig", cluster.Kubeconfig)
	kubectl := []string{"sh", "-c", `"$@" get nets.example.com -A -o json | "$@" replace -f -`, "sh",
		testenv.Kubectl(b), "--kubeconfig", cluster.Kubeconfig, "--cache-dir", b.TempDir()}
	race(b, process{args: ours.args, before: switchStorage}, process{args: kubectl, before: switchStorage})
}
