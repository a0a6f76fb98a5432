package oci

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// fetch returns what read keeps of a blob, from the cache if it can. Nothing is cached before its digest is verified.
func (c *Client) fetch(
	ctx context.Context, repo name.Repository, d v1.Descriptor, dirs []string, read func(*layer, *download, io.Writer) error,
) (l *layer, err error) {
	l = c.cache().load(d.Digest, dirs)
	if l != nil {
		return l, nil
	}
	err = c.retry(ctx, func() error {
		remoteLayer, err := c.puller.Layer(ctx, repo.Digest(d.Digest.String()))
		if err != nil {
			return err
		}
		body, err := remoteLayer.Compressed()
		if err != nil {
			return err
		}
		defer body.Close()
		blob := &download{body: body, left: d.Size}
		l, err = c.cache().store(d.Digest, dirs, func(l *layer, w io.Writer) error { return blob.finish(read(l, blob, w)) })
		return err
	})
	return l, err
}

// download remembers a failure of the transfer, so that it is not mistaken for a malformed archive.
type download struct {
	body io.Reader // verifies the digest at its end
	left int64
	err  error

	progress Progress // may be nil
}

func (d *download) Read(p []byte) (n int, err error) {
	if d.err != nil {
		return 0, d.err
	}
	n, d.err = d.body.Read(p)
	if d.progress != nil {
		d.progress.Add(int64(n))
	}
	d.left -= int64(n)
	if d.left < 0 {
		d.err = errors.New("the registry sent more than the manifest declares")
	}
	return n, d.err
}

// finish classifies err, the result of reading the download, as a transfer or a content error.
func (d *download) finish(err error) error {
	if d.progress != nil {
		defer d.progress.Done()
	}
	if _, disk := errors.AsType[*fs.PathError](err); disk || isContentError(err) || errors.Is(err, errImplausible) {
		return err
	}
	if _, broken := io.Copy(io.Discard, d); broken != nil {
		return &transientError{broken}
	}
	if err != nil {
		return contentErrorf("not a valid tar archive: %w", err)
	}
	return nil
}

// errImplausible says that a layer is within the limits, but has to be read again because not all of it was kept.
var errImplausible = errors.New("the layer is larger than its compressed size suggests")

// plausibleSize is more than real content of that compressed size unpacks to.
func plausibleSize(compressed int64) int64 { return 64<<20 + 100*min(compressed, MaxBytes) }

// unpackWithin is unpack, but past the allowance it only counts. A layer that unpacks without end so reaches the limit
// at the speed of decompression, and does not fill the disk on the way.
func (l *layer) unpackWithin(allowance int64, blob io.Reader, dirs []string, spent usage, w io.Writer) error {
	capped := &cappedWriter{w, allowance}
	err := l.unpack(blob, dirs, spent, capped)
	if err == nil && capped.left < 0 {
		return errImplausible
	}
	return err
}

type cappedWriter struct {
	w    io.Writer
	left int64
}

func (c *cappedWriter) Write(p []byte) (int, error) {
	c.left -= int64(len(p))
	if c.left < 0 {
		return len(p), nil
	}
	return c.w.Write(p)
}
