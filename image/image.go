// Package image opens a release payload, catalog or bundle image as a read-only file system, which the packages
// payload, catalog and bundle load like a directory. Start with [Open], or with [NewClient] for many images.
//
// Credentials, mirrors, the proxy and the cache come from [Options] and never from the environment. Only the
// system's defaults apply: its trusted CAs, its temporary directory, and its search path for a credential helper.
package image

import (
	"context"
	"errors"
	"io/fs"

	"github.com/purser/purser/internal/oci"
)

// Kind is the type of content that an image holds, as its labels declare it.
type Kind string

// The kinds of content.
const (
	Payload Kind = "release payload"
	Catalog Kind = "catalog"
	Bundle  Kind = "bundle"
)

// ErrContent matches, with [errors.Is], the errors about an image itself: it is malformed, exceeds a limit, or is not
// of an accepted kind. Retrying does not help.
var ErrContent = oci.ErrContent

// Image is the content of a pulled image. Close it when its files have been read.
type Image struct {
	// FS is rooted where a directory of the same Kind would be, and is safe for concurrent use.
	FS     fs.FS
	Kind   Kind
	Labels map[string]string
	// Digest identifies what the reference named: for a multi-platform image, the manifest list.
	Digest string
	// Pinned is the reference with Digest instead of a tag. It names the source even if a mirror served the image.
	Pinned string

	pulled *oci.Image
}

// Close releases the files behind i.FS.
func (i *Image) Close() error {
	if i == nil || i.pulled == nil {
		return nil
	}
	return i.pulled.Close()
}

// Open pulls ref, which must hold one of the accepted kinds; with none given, any. Only a catalog must have a label,
// so an image without one is treated as the first other kind that is accepted, by default a payload.
func Open(ctx context.Context, ref string, opts Options, accept ...Kind) (*Image, error) {
	client, err := NewClient(opts)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.Open(ctx, ref, accept...)
}

// Client opens many images, sharing connections and logins. It is safe for concurrent use.
type Client struct{ registry *oci.Client }

// NewClient validates the options, and touches neither the disk nor the network.
func NewClient(opts Options) (*Client, error) {
	registry, err := oci.NewClient(opts.internal())
	if err != nil {
		return nil, err
	}
	return &Client{registry}, nil
}

func (c *Client) check(ctx context.Context) error {
	if c == nil || c.registry == nil || ctx == nil {
		return errors.New("a context and a client from image.NewClient are required")
	}
	return nil
}

// Open is [Open] with the client's options.
func (c *Client) Open(ctx context.Context, ref string, accept ...Kind) (*Image, error) {
	if err := c.check(ctx); err != nil {
		return nil, err
	}
	kinds := make([]oci.Kind, len(accept))
	for i, kind := range accept {
		kinds[i] = oci.Kind(kind)
	}
	img, err := c.registry.Pull(ctx, ref, kinds...)
	if err != nil {
		return nil, err
	}
	return &Image{img.FS, Kind(img.Kind), img.Labels, img.Digest, img.Pinned, img}, nil
}

// Resolve returns ref with its current digest instead of its tag. It fetches no layer.
func (c *Client) Resolve(ctx context.Context, ref string) (string, error) {
	if err := c.check(ctx); err != nil {
		return "", err
	}
	return c.registry.Resolve(ctx, ref)
}

// Close drops the client's idle connections. Images that it opened stay readable.
func (c *Client) Close() {
	if c != nil && c.registry != nil {
		c.registry.Close()
	}
}
