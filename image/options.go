package image

import (
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/purser/purser/internal/oci"
)

// Options say how to reach a registry. The zero value pulls anonymously, without a proxy, and caches nothing.
type Options struct {
	// PullSecret is the .dockerconfigjson of a pull secret. It is searched for credentials before AuthFiles.
	// Credential helpers that it names are not run.
	PullSecret []byte
	// AuthFiles, in Podman's or Docker's format, are searched in order. Missing ones are skipped.
	AuthFiles []string
	// Mirrors work as on a cluster: those of the most specific source are tried in order, and then the source.
	Mirrors []Mirror
	// Platform is a regular expression on os/architecture[/variant] that picks one image of a manifest list.
	// Empty means Linux on this machine's architecture or, failing that, on any.
	Platform string
	// CacheDir is where layers are kept. If it is empty or not writable, they last until [Image.Close].
	CacheDir string

	// Proxy is as in [http.Transport]; [http.ProxyFromEnvironment] is the usual value.
	Proxy func(*http.Request) (*url.URL, error)
	// RootCAs, if set, replaces the system's trusted CAs.
	RootCAs *x509.CertPool
	// Insecure allows plain HTTP and unverified certificates. Loopback may use plain HTTP without it.
	Insecure bool

	// Progress, if set, is called as the download of a layer of size bytes begins. It may return nil.
	Progress func(title string, size int64) Progress
	// Hints says how your users set these options, by field name: {"Insecure": "--insecure"}. An error that
	// recommends an option adds its hint.
	Hints map[string]string
}

// Progress follows one download.
type Progress interface {
	Add(bytes int64)
	Done()
}

// Mirror is one entry of an ImageDigestMirrorSet or ImageTagMirrorSet.
type Mirror struct {
	// Source is a host, a namespace or a repository; or "*.example.com" for every host in a domain.
	Source  string
	Mirrors []string
	// Policy is empty, "AllowContactingSource" or "NeverContactSource".
	Policy string
	// ForTags makes the mirrors serve references by tag. Otherwise they serve those by digest.
	ForTags bool
}

// ReadMirrors reads ImageDigestMirrorSets, ImageTagMirrorSets and ImageContentSourcePolicies. Errors call r by name.
func ReadMirrors(name string, r io.Reader) ([]Mirror, error) {
	if r == nil {
		return nil, errors.New("read mirrors: the reader is nil")
	}
	read, err := oci.ReadMirrors(name, r)
	var mirrors []Mirror
	for _, m := range read {
		mirrors = append(mirrors, Mirror(m))
	}
	return mirrors, err
}

// DefaultAuthFiles lists where Podman and Docker keep credentials, in Podman's order. Pass [os.Getenv].
func DefaultAuthFiles(getenv func(string) string) []string {
	if getenv == nil {
		return nil
	}
	return oci.DefaultAuthFiles(getenv)
}

func (o Options) internal() oci.Options {
	opts := oci.Options{
		PullSecret: o.PullSecret, AuthFiles: o.AuthFiles, Platform: o.Platform, CacheDir: o.CacheDir,
		Proxy: o.Proxy, RootCAs: o.RootCAs, Insecure: o.Insecure, Hints: o.Hints,
	}
	for _, m := range o.Mirrors {
		opts.Mirrors = append(opts.Mirrors, oci.Mirror(m))
	}
	if o.Progress != nil {
		opts.Progress = func(title string, size int64) oci.Progress { return o.Progress(title, size) }
	}
	return opts
}
