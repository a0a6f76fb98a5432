package oci

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/distribution/reference"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/purser/purser/internal/text/phrase"
)

// Options configure a Client. The public package image documents those that it shares.
type Options struct {
	PullSecret []byte
	AuthFiles  []string
	Mirrors    []Mirror
	Platform   string
	CacheDir   string
	Proxy      func(*http.Request) (*url.URL, error)
	RootCAs    *x509.CertPool
	Insecure   bool
	Progress   func(title string, size int64) Progress
	Hints      phrase.Hints
	// Stall is how long a registry may send nothing before the request is made again. Zero means 20 seconds.
	Stall time.Duration
	// Backoff is the pause before the first retry, which then doubles. Zero means 200 ms.
	Backoff time.Duration
}

// Progress follows one download.
type Progress interface {
	Add(bytes int64)
	Done()
}

// Client pulls images. It is safe for concurrent use, and logs in once for each repository.
type Client struct {
	opts     Options
	platform *regexp.Regexp
	keychain keychain
	network  *http.Transport
	puller   *remote.Puller
	cache    func() cache
}

// NewClient checks the options, and touches neither the disk nor the network.
func NewClient(opts Options) (*Client, error) {
	opts.Stall = cmp.Or(opts.Stall, 20*time.Second)
	opts.Backoff = cmp.Or(opts.Backoff, 200*time.Millisecond)
	c := &Client{
		opts:     opts,
		keychain: keychain{files: opts.AuthFiles},
		network:  newTransport(opts),
		cache:    sync.OnceValue(func() cache { return openCache(opts.CacheDir) }),
	}
	for _, mirror := range opts.Mirrors {
		if err := mirror.validate(); err != nil {
			return nil, fmt.Errorf("mirrors of %q: %w", mirror.Source, err)
		}
	}
	var err error
	if len(opts.PullSecret) > 0 {
		c.keychain.secret, err = decodeAuth(pullSecret, bytes.NewReader(opts.PullSecret))
		if err := cmp.Or(err, c.keychain.secret.checkKind(pullSecret)); err != nil {
			return nil, err
		}
		// A pull secret may be a tenant's, and must not run a program or get at this machine's credentials.
		c.keychain.secret.CredHelpers, c.keychain.secret.CredsStore = nil, ""
	}
	if opts.Platform != "" {
		c.platform, err = regexp.Compile(opts.Platform)
		if err != nil {
			return nil, fmt.Errorf("platform filter: %w", err)
		}
	}
	c.puller, err = remote.NewPuller(
		remote.WithAuthFromKeychain(c.keychain),
		remote.WithTransport(&guardedTransport{c.network, opts.Insecure, opts.Stall}),
		remote.WithUserAgent("purser"),
		remote.WithJobs(8),
		// Client.retry does it instead, because it also covers a body that breaks off.
		remote.WithRetryBackoff(remote.Backoff{Steps: 1}),
		remote.WithRetryStatusCodes(),
	)
	return c, err
}

// Close drops the client's idle connections. Images that it pulled stay readable.
func (c *Client) Close() { c.network.CloseIdleConnections() }

// IsReference reports whether s is meant as an image and not as a path: it is a valid reference that starts with a
// registry's host name, or has a tag or digest.
func IsReference(s string) bool {
	s, explicit := strings.CutPrefix(s, "docker://")
	if explicit {
		return true
	}
	if _, err := reference.ParseNormalizedNamed(s); err != nil {
		return false
	}
	host, _, hasPath := strings.Cut(s, "/")
	if strings.ContainsAny(s, ":@") {
		return hasPath
	}
	// "ocp-4.18/manifests" is a path: no top-level domain has a digit.
	dot := strings.LastIndexByte(host, '.')
	return hasPath && (host == "localhost" || dot > 0 && !strings.ContainsAny(host[dot:], "0123456789"))
}

// Resolve returns ref with the digest that it names now in place of its tag. It fetches no layer.
func (c *Client) Resolve(ctx context.Context, ref string) (pinned string, err error) {
	err = c.atEachLocation(ctx, ref, func(source reference.Named, at name.Reference) error {
		top, err := c.manifest(ctx, at)
		if err == nil {
			pinned = source.Name() + "@" + top.Digest.String()
		}
		return err
	})
	return pinned, err
}

// Pull fetches the content of ref, which must be of one of the accepted kinds, by default any.
// An error about the image itself matches [ErrContent].
func (c *Client) Pull(ctx context.Context, ref string, accept ...Kind) (img *Image, err error) {
	if len(accept) == 0 {
		accept = allKinds
	}
	for _, kind := range accept {
		if !slices.Contains(allKinds, kind) {
			return nil, fmt.Errorf("unknown kind of image %q", kind)
		}
	}
	err = c.atEachLocation(ctx, ref, func(source reference.Named, at name.Reference) error {
		img, err = c.pull(ctx, at, accept)
		if err == nil {
			img.Pinned = source.Name() + "@" + img.Digest
		}
		return err
	})
	return img, err
}

// atEachLocation tries the mirrors of ref, and then ref itself, until one serves it.
func (c *Client) atEachLocation(ctx context.Context, ref string, try func(reference.Named, name.Reference) error) error {
	source, err := reference.ParseDockerRef(strings.TrimPrefix(ref, "docker://"))
	if err != nil {
		return fmt.Errorf("%q is not an image reference: %w", ref, err)
	}
	var nameOpts []name.Option
	if c.opts.Insecure {
		nameOpts = append(nameOpts, name.Insecure)
	}
	candidates, hint := locations(source, c.opts.Mirrors)
	var errs []error
	for _, location := range candidates {
		at, err := name.ParseReference(location, nameOpts...)
		if err == nil {
			err = try(source, at)
			if err == nil {
				return nil
			}
			err = c.explain(err, at.Context())
		}
		if isContentError(err) || ctx.Err() != nil {
			return fmt.Errorf("pull %s: %w", ref, err)
		}
		if location != source.String() {
			err = fmt.Errorf("mirror %s: %w", location, err)
		}
		errs = append(errs, err)
	}
	return fmt.Errorf("pull %s: %w", ref, errors.Join(append(errs, hint)...))
}
