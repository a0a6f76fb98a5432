package compose

import (
	"errors"
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// ErrNeedsRelease says that a bundle has no release, or one that is already published.
var ErrNeedsRelease = errors.New("give the bundle a new release")

// AbsentError says that a catalog lacks the package, version or bundle that a change is about.
type AbsentError struct{ Message string }

func (e *AbsentError) Error() string { return e.Message }

func absentf(format string, args ...any) error { return &AbsentError{fmt.Sprintf(format, args...)} }

// Change is a package after [Add], [Remove] or [Rerelease]. Blobs that did not change keep
// their JSON and their order, and new ones come last. The package need not be valid.
type Change struct {
	Result
	Steps []Step
}

// Step is what happened in one channel.
type Step struct {
	Channel string
	Base    string // the bundle that a re-release supersedes
	Text    string // a sentence about the bundle
}

func (d *draft) stepf(c *catalog.Channel, format string, args ...any) {
	d.steps, d.changed[c] = append(d.steps, Step{Channel: c.Name, Text: fmt.Sprintf(format, args...)}), true
}

func (d *draft) change() (*Change, error) {
	err := d.store()
	return &Change{Result{d.blobs, d.notes}, d.steps}, err
}

// Published returns the bundle of blobs that has the name of blob, if any. It fails if that has other content.
func Published(blobs []catalog.Blob, blob catalog.Blob) (*fbc.Bundle, error) {
	i := slices.IndexFunc(blobs, func(b catalog.Blob) bool {
		return b.Schema == fbc.SchemaBundle && b.Package == blob.Package && b.Name == blob.Name
	})
	if i < 0 {
		return nil, nil
	}
	published := bundleOf(blobs[i])
	if !sameContent(published.Image, bundleOf(blob).Image) {
		return nil, diag.Errorf(blobs[i].Pos, "%q is already published as %s, and must not change; %w",
			blob.Name, published.Image, ErrNeedsRelease)
	}
	return published, nil
}

// withBundle returns blobs with blob among them.
func withBundle(blobs []catalog.Blob, blob catalog.Blob) ([]catalog.Blob, error) {
	if _, err := ModelOf(blob); err != nil {
		return nil, err
	}
	if published, err := Published(blobs, blob); published != nil || err != nil {
		return blobs, err
	}
	return append(slices.Clip(blobs), blob), nil
}
