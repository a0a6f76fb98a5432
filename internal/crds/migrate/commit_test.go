package migrate

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/testenv"
)

func TestCountsMatchTheAuditLog(t *testing.T) {
	t.Parallel()
	const objects = 2
	n := storeNets(t, "audited", objects)
	for _, failure := range testenv.WriteFailures {
		for write := 1; write <= objects+1; write++ {
			t.Run(fmt.Sprint(failure.Name, " at write ", write), func(t *testing.T) {
				n.undoMigration(t)
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				proxy := n.access.Proxy(t, failure.Faults(write, interrupt))
				r := n.run(ctx, proxy.Access, retireV1)
				proxy.Set(nil)
				logged := len(n.audit.Where(func(r testenv.Request) bool { return r.Wrote() && r.Resource == "nets" }))
				shortened := len(n.audit.Writes()) > logged
				inDoubt := errors.Is(r.Err, errUnconfirmed)
				if failure.Reads == testenv.NoFault && (inDoubt || r.Unconfirmed > 0) ||
					logged != r.Rewritten+r.Unconfirmed || shortened != (len(r.StoredVersions) == 1 || inDoubt) {
					t.Errorf("the report is %+v, but the server took %v", r, n.audit.Writes())
				}
			})
		}
	}
}

func TestWriteThatOutlastsTheGracePeriodIsUnconfirmed(t *testing.T) {
	t.Parallel()
	n := storeNets(t, "stalled", 1)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	proxy := n.access.Proxy(t, testenv.WriteFailure{At: testenv.Stall, Interrupt: true}.Faults(1, interrupt))
	if r := n.run(ctx, proxy.Access, retireV1); r.Outcome != Failed || r.Unconfirmed != 1 || r.Rewritten != 0 {
		t.Errorf("got %+v", r)
	}
}

// undoMigration makes the objects and the CRD name v1 again.
func (n *nets) undoMigration(t *testing.T) {
	t.Helper()
	crd := n.cluster.Get(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "nets."+n.group)
	err := n.cluster.Client.Status().Patch(t.Context(), crd,
		client.RawPatch(types.MergePatchType, []byte(`{"status":{"storedVersions":["v1","v2"]}}`)))
	for i := range n.objects {
		err = errors.Join(err, n.apply("v1", i))
	}
	if err != nil {
		t.Fatal(err)
	}
	n.audit.Reset()
}
