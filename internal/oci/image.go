// Package oci turns an image reference into a read-only file system.
//
// An image holds one [Kind] of content, in directories that the kind decides. [Client.Pull] reads the layers from the
// top down, keeps only what is in those directories, and stacks it as a container runtime would.
//
// The name of a layer's entry never becomes a name on disk. What is kept of a layer goes into one file named after the
// layer's digest, and links are followed in memory, within the image.
package oci

import (
	"errors"
	"fmt"
	"io/fs"
)

// The limits on an image, counted over every entry of every layer that is read.
const (
	MaxBytes = 8 << 30
	MaxFiles = 200_000
)

// Image is the content of a pulled image. The public package image documents its fields.
type Image struct {
	FS             fs.FS // shows a link as the file or directory that it leads to
	Kind           Kind
	Labels         map[string]string
	Digest, Pinned string

	layers []*layer
}

// Close releases the files behind i.FS.
func (i *Image) Close() error {
	var errs []error
	for _, l := range i.layers {
		errs = append(errs, l.close())
	}
	return errors.Join(errs...)
}

// ErrContent matches the errors about an image itself: it is malformed, exceeds a limit, or is of another kind than
// was asked for. Neither a retry nor a mirror helps.
var ErrContent = errors.New("invalid image content")

type contentError struct{ error }

func (e contentError) Unwrap() []error { return []error{e.error, ErrContent} }

func contentErrorf(format string, args ...any) error {
	return contentError{fmt.Errorf(format, args...)}
}

func isContentError(err error) bool { return errors.Is(err, ErrContent) }
