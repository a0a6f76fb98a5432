package compose

import (
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// draft is a catalog whose channels are being rewired. The changes are made to
// the model, and finish carries them over to the blobs.
type draft struct {
	blobs   []catalog.Blob
	model   *catalog.Catalog
	changed map[*catalog.Channel]bool
	notes   []string
	steps   []Step
}

func newDraft(blobs []catalog.Blob) (*draft, error) {
	model, err := catalog.New(blobs)
	return &draft{blobs: slices.Clone(blobs), model: model, changed: map[*catalog.Channel]bool{}}, err
}

func (d *draft) notef(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// finish returns the new catalog, if it is valid.
func (d *draft) finish() ([]catalog.Blob, error) {
	if err := d.store(); err != nil {
		return nil, err
	}
	return d.blobs, RequireValid(d.blobs)
}

func (d *draft) store() error {
	for i, blob := range d.blobs {
		channel := d.changedChannel(blob)
		if channel == nil {
			continue
		}
		decoded, _ := fbc.DecodeAs[fbc.Channel](blob.JSON)
		decoded.Entries = wireEntries(channel)
		var err error
		d.blobs[i].JSON, err = fbc.Marshal(decoded)
		if err != nil {
			return &diag.PosError{Pos: blob.Pos, Err: err}
		}
	}
	return nil
}

// changedChannel returns the model of blob, if that is a channel that has changed.
func (d *draft) changedChannel(blob catalog.Blob) *catalog.Channel {
	if pkg := d.model.Package(blob.Package); pkg != nil && blob.Schema == fbc.SchemaChannel {
		if channel := pkg.Channel(blob.Name); d.changed[channel] {
			return channel
		}
	}
	return nil
}

func wireEntries(c *catalog.Channel) []fbc.Entry {
	entries := make([]fbc.Entry, len(c.Entries))
	for i, e := range c.Entries {
		entries[i] = fbc.Entry{Name: e.Name, Replaces: e.Replaces, Skips: e.Skips, SkipRange: e.SkipRange}
	}
	return entries
}
