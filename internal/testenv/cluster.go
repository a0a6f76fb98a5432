package testenv

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/purser/purser/internal/apply/scratch"
)

// Access is one way into a cluster, for the code under test.
type Access struct {
	Config     *rest.Config
	Kubeconfig string // path of a file that says the same as Config
}

// Cluster is a real kube-apiserver and etcd on loopback. It has no
// controllers: nothing collects garbage, runs pods or finishes deleting a
// namespace.
type Cluster struct {
	// Access is that of the administrator "admin".
	Access
	// Client is for arranging and inspecting. Its requests, and all others
	// made with Unaudited, stay out of the audit log.
	Client    client.WithWatch
	Unaudited Access

	server *scratch.Server
	dir    string
}

// StartCluster starts a cluster that is stopped when the test ends.
func StartCluster(t testing.TB) *Cluster {
	t.Helper()
	c, err := startCluster(ServerPrograms(t))
	if err != nil {
		t.Fatalf("start a cluster: %v", err)
	}
	t.Cleanup(func() {
		if err := c.stop(); err != nil {
			t.Errorf("stop the cluster: %v", err)
		}
	})
	return c
}

var common struct {
	sync.Mutex
	cluster *Cluster
}

// CommonCluster returns the one cluster that all tests of a package may use,
// starting it if need be. The package's TestMain must call StopCommonCluster.
func CommonCluster(t testing.TB) *Cluster {
	t.Helper()
	common.Lock()
	defer common.Unlock()
	if common.cluster == nil {
		c, err := startCluster(ServerPrograms(t))
		if err != nil {
			t.Fatalf("start a cluster: %v", err)
		}
		common.cluster = c
	}
	return common.cluster
}

// StopCommonCluster stops the cluster of CommonCluster, if one was started.
func StopCommonCluster() {
	common.Lock()
	defer common.Unlock()
	if common.cluster != nil {
		_ = common.cluster.stop() // no test is left to fail
		common.cluster = nil
	}
}

var silenceLogs = sync.OnceFunc(func() { log.SetLogger(logr.Discard()) })

// ServerPrograms returns a real kube-apiserver and etcd, which are in one directory.
func ServerPrograms(t testing.TB) scratch.Programs {
	t.Helper()
	programs, err := scratch.Find(filepath.Dir(program(t, "kube-apiserver")))
	if err != nil {
		t.Fatal(err)
	}
	return programs
}

func startCluster(programs scratch.Programs) (_ *Cluster, err error) {
	silenceLogs()
	dir, err := os.MkdirTemp("", "purser-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.stop())
		}
	}()
	policy := filepath.Join(dir, "audit-policy.yaml")
	if err := os.WriteFile(policy, []byte(auditPolicy), 0o600); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	c.server, err = scratch.Start(ctx, scratch.Options{Programs: programs, Flags: []string{
		"--audit-policy-file=" + policy, "--audit-log-path=" + c.auditLog(), "--audit-log-maxsize=0",
	}})
	if err != nil {
		return nil, err
	}
	if c.Access, err = c.addUser("admin", "system:masters"); err != nil {
		return nil, err
	}
	if c.Unaudited, err = c.addUser(unauditedUser, "system:masters"); err != nil {
		return nil, err
	}
	c.Client, err = client.NewWithWatch(c.Unaudited.Config, client.Options{})
	return c, err
}

func (c *Cluster) stop() error {
	var err error
	if c.server != nil {
		err = c.server.Stop()
	}
	return errors.Join(err, os.RemoveAll(c.dir))
}

// User returns access as a new user. With the group "system:masters" it is an
// administrator whose requests can be told from those of other tests.
func (c *Cluster) User(t testing.TB, name string, groups ...string) Access {
	t.Helper()
	access, err := c.addUser(name, groups...)
	if err != nil {
		t.Fatalf("add user %s: %v", name, err)
	}
	return access
}

func (c *Cluster) addUser(name string, groups ...string) (Access, error) {
	config, err := c.server.User(name, groups...)
	if err != nil {
		return Access{}, err
	}
	return newAccess(c.dir, config)
}

// newAccess writes config as a new kubeconfig file in dir.
func newAccess(dir string, config *rest.Config) (Access, error) {
	dir, err := os.MkdirTemp(dir, "access-")
	if err != nil {
		return Access{}, err
	}
	path := filepath.Join(dir, "kubeconfig")
	return Access{Config: config, Kubeconfig: path}, scratch.WriteKubeconfig(path, config)
}
