package cli

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/purser/purser/internal/testenv"
)

type clusterKey struct{}

// scriptCluster is a script's view of its cluster.
type scriptCluster struct {
	cluster *testenv.Cluster
	access  testenv.Access
	audit   *testenv.Audit
}

var scriptUsers atomic.Int32

// clusterCommand gives scripts a real API server:
//
//	cluster common|own        sets $KUBECONFIG; on the common one, keep to names of your own
//	cluster programs          sets $KUBEBUILDER_ASSETS and $KUBECTL, for a command that starts a server itself
//	cluster kubectl ARGS...   runs kubectl, whose writes are not counted
//	cluster writes            prints "VERB RESOURCE NAME" for each write since it was last called
//	cluster faulty            makes $KUBECONFIG lead through a proxy that spoils every fifth request
//	cluster stalled           likewise, but no write is ever answered
func clusterCommand(ts *testscript.TestScript, negated bool, args []string) {
	t, c := ts.Value(testingKey{}).(testing.TB), ts.Value(clusterKey{}).(*scriptCluster)
	switch args[0] {
	case "common", "own":
		start := map[string]func(testing.TB) *testenv.Cluster{"common": testenv.CommonCluster, "own": testenv.StartCluster}
		cluster, user := start[args[0]](t), fmt.Sprintf("script%d", scriptUsers.Add(1))
		c.access, c.audit = cluster.User(t, user, "system:masters"), cluster.Audit(t, user)
		c.cluster = cluster
		ts.Setenv("KUBECONFIG", c.access.Kubeconfig)
		ts.Setenv("UNAUDITED", cluster.Unaudited.Kubeconfig)
	case "programs":
		ts.Setenv("KUBEBUILDER_ASSETS", filepath.Dir(testenv.ServerPrograms(t).APIServer))
		ts.Setenv("KUBECTL", testenv.Kubectl(t))
	case "kubectl":
		flags := []string{"--kubeconfig", ts.Getenv("UNAUDITED"), "--cache-dir", ts.MkAbs(".kube")}
		if err := ts.Exec(testenv.Kubectl(t), append(flags, args[1:]...)...); (err != nil) != negated {
			ts.Fatalf("kubectl: %v", err)
		}
	case "writes":
		out := ts.Stdout()
		for _, w := range c.audit.Writes() {
			fmt.Fprintln(out, w.Verb, strings.TrimSuffix(w.Resource+"/"+w.Subresource, "/"), w.Name)
		}
		c.audit.Reset()
	case "faulty":
		faults := testenv.EveryNth(5, testenv.TooManyRequests, testenv.ServerError, testenv.Cut, testenv.CutAfter)
		ts.Setenv("KUBECONFIG", c.access.Proxy(t, faults).Kubeconfig)
	case "stalled":
		ts.Setenv("KUBECONFIG", c.access.Proxy(t, func(r *http.Request) testenv.Fault {
			if testenv.IsWrite(r) {
				return testenv.Stall
			}
			return testenv.NoFault
		}).Kubeconfig)
	default:
		ts.Fatalf("unknown form: cluster %s", strings.Join(args, " "))
	}
}
