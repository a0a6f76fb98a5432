// Package scratch runs a throwaway etcd and kube-apiserver on loopback, for
// rehearsals and for tests. Start with [Start].
//
// It does not use controller-runtime's envtest, which cannot be interrupted, leaves
// files in the user's cache, and panics as soon as it is imported on a read-only file system.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const loopback = "127.0.0.1"

// Options say which server to start.
type Options struct {
	Programs Programs
	// Flags are added to those of kube-apiserver.
	Flags []string
	// Detach lets the server outlive this process. Otherwise, on Linux, it ends even if this process is killed.
	Detach bool
}

// Server is an API server with no controllers: nothing collects garbage, runs
// pods or finishes deleting a namespace.
type Server struct {
	// Dir holds all of the server's files.
	Dir     string
	Version *version.Info

	host      string
	authority *authority
	processes []*process
}

// Start returns a server that is ready. If it fails, or ctx ends first, it leaves nothing behind.
func Start(ctx context.Context, opts Options) (*Server, error) {
	for tries := 1; ; tries++ {
		dir, err := os.MkdirTemp("", "purser-server-")
		if err != nil {
			return nil, err
		}
		s := &Server{Dir: dir}
		if err = s.start(ctx, opts); err == nil {
			return s, nil
		}
		// Another program can take a port between our choice of it and the server's start.
		if err = errors.Join(err, s.Stop()); tries == 3 || !strings.Contains(err.Error(), "address already in use") {
			return nil, err
		}
	}
}

func (s *Server) start(ctx context.Context, opts Options) (err error) {
	if s.Dir, err = filepath.Abs(s.Dir); err != nil {
		return err
	}
	if s.authority, err = newAuthority(); err != nil {
		return err
	}
	serving, err := s.authority.issue("purser-server", nil)
	if err != nil {
		return err
	}
	for name, data := range map[string][]byte{"ca.crt": s.authority.certPEM, "tls.crt": serving.certPEM, "tls.key": serving.keyPEM} {
		if err := os.WriteFile(filepath.Join(s.Dir, name), data, 0o600); err != nil {
			return err
		}
	}
	etcd, err := s.startEtcd(ctx, opts)
	if err != nil {
		return err
	}
	return s.startAPIServer(ctx, opts, etcd)
}

// startEtcd returns etcd's URL. Certificates keep other users of the machine out, and us out of their etcd.
func (s *Server) startEtcd(ctx context.Context, opts Options) (string, error) {
	port, err := freePort()
	if err != nil {
		return "", err
	}
	address := net.JoinHostPort(loopback, port)
	url := "https://" + address
	err = s.run(opts.Programs.Etcd, opts.Detach,
		"--data-dir=etcd", "--listen-peer-urls=http://"+loopback+":0", "--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--cert-file=tls.crt", "--key-file=tls.key", "--trusted-ca-file=ca.crt", "--client-cert-auth")
	if err != nil {
		return "", err
	}
	return url, s.await(ctx, func() error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (s *Server) startAPIServer(ctx context.Context, opts Options, etcd string) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	s.host = "https://" + net.JoinHostPort(loopback, port)
	err = s.run(opts.Programs.APIServer, opts.Detach, append([]string{
		"--bind-address=" + loopback, "--secure-port=" + port,
		// With these three, a webhook's Service is never dialled.
		"--enable-aggregator-routing=true", "--advertise-address=" + loopback, "--endpoint-reconciler-type=none",
		"--etcd-servers=" + etcd, "--etcd-cafile=ca.crt", "--etcd-certfile=tls.crt", "--etcd-keyfile=tls.key",
		"--cert-dir=.", "--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key", "--client-ca-file=ca.crt",
		"--service-account-issuer=" + s.host, "--service-account-key-file=tls.key", "--service-account-signing-key-file=tls.key",
		"--authorization-mode=RBAC", "--allow-privileged=true", "--service-cluster-ip-range=172.30.0.0/16",
		// No controller makes a namespace's default ServiceAccount.
		"--disable-admission-plugins=ServiceAccount",
	}, opts.Flags...)...)
	if err != nil {
		return err
	}
	config, err := s.User("system:apiserver", "system:masters")
	if err != nil {
		return err
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	// The server may call itself ready before it has made its namespaces.
	for _, path := range []string{"/readyz", "/api/v1/namespaces/kube-system", "/api/v1/namespaces/default"} {
		err := s.await(ctx, func() error { return client.RESTClient().Get().AbsPath(path).MaxRetries(0).Do(ctx).Error() })
		if err != nil {
			return err
		}
	}
	s.Version, err = client.ServerVersion()
	return err
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", fmt.Errorf("find a free port: %w", err)
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

// User returns access as a new user. With the group "system:masters" it is an administrator.
func (s *Server) User(name string, groups ...string) (*rest.Config, error) {
	pair, err := s.authority.issue(name, groups)
	if err != nil {
		return nil, err
	}
	return &rest.Config{
		Host: s.host, QPS: -1, WarningHandler: rest.NoWarnings{},
		TLSClientConfig: rest.TLSClientConfig{CAData: s.authority.certPEM, CertData: pair.certPEM, KeyData: pair.keyPEM},
	}, nil
}

// WriteKubeconfig writes a file that says the same as config.
func WriteKubeconfig(path string, config *rest.Config) error {
	const name = "scratch"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken,
		}},
	}, path)
}

// PIDs returns the ids of the server's processes.
func (s *Server) PIDs() []int {
	var pids []int
	for _, p := range s.processes {
		pids = append(pids, p.cmd.Process.Pid)
	}
	return pids
}

// Stop kills the server, since it has nothing to save, and removes its files.
func (s *Server) Stop() error {
	for _, p := range s.processes {
		p.kill()
	}
	return os.RemoveAll(s.Dir)
}
