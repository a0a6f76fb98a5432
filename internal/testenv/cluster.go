package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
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

	env *envtest.Environment
	dir string
}

// StartCluster starts a cluster that is stopped when the test ends.
func StartCluster(t testing.TB) *Cluster {
	t.Helper()
	c, err := startCluster(program(t, "kube-apiserver"), program(t, "etcd"))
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
		c, err := startCluster(program(t, "kube-apiserver"), program(t, "etcd"))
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

func startCluster(apiServer, etcd string) (_ *Cluster, err error) {
	silenceLogs()
	dir, err := os.MkdirTemp("", "purser-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir, env: &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.stop())
		}
	}()
	policy := filepath.Join(dir, "audit-policy.yaml")
	if err := os.WriteFile(policy, []byte(auditPolicy), 0o600); err != nil {
		return nil, err
	}
	c.env.ControlPlane.Etcd = &envtest.Etcd{Path: etcd}
	server := c.env.ControlPlane.GetAPIServer()
	server.Path = apiServer
	server.Configure().
		// With these three, a webhook's Service is never dialled.
		Set("enable-aggregator-routing", "true").
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "172.30.0.0/16").
		Set("shutdown-watch-termination-grace-period", "1s").
		Set("audit-policy-file", policy).
		Set("audit-log-path", c.auditLog()).
		Set("audit-log-maxsize", "0")
	config, err := c.env.Start()
	if err != nil {
		return nil, err
	}
	if c.Access, err = newAccess(dir, config); err != nil {
		return nil, err
	}
	if c.Unaudited, err = c.addUser(unauditedUser, "system:masters"); err != nil {
		return nil, err
	}
	c.Client, err = client.NewWithWatch(c.Unaudited.Config, client.Options{})
	return c, err
}

func (c *Cluster) stop() error {
	return errors.Join(c.env.Stop(), os.RemoveAll(c.dir))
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

// Issuing a certificate advances a serial number that envtest does not guard.
var issuing sync.Mutex

func (c *Cluster) addUser(name string, groups ...string) (Access, error) {
	issuing.Lock()
	defer issuing.Unlock()
	user, err := c.env.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1, WarningHandler: rest.NoWarnings{}})
	if err != nil {
		return Access{}, err
	}
	return newAccess(c.dir, user.Config())
}

// newAccess writes config as a new kubeconfig file in dir.
func newAccess(dir string, config *rest.Config) (Access, error) {
	dir, err := os.MkdirTemp(dir, "access-")
	if err != nil {
		return Access{}, err
	}
	path := filepath.Join(dir, "kubeconfig")
	return Access{Config: config, Kubeconfig: path}, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "test",
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"test": {
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken,
		}},
	}, path)
}
