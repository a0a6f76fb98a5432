package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/diff"
	"github.com/purser/purser/internal/olm/edge"
)

// errStrands heads the errors that comparing the catalogs finds.
var errStrands = errors.New("the edit would break upgrades")

// unreachable is the rule by which both validation and comparison report a channel that clusters cannot switch to.
const unreachable = "channel-unreachable"

// comparison is a package before and after an edit.
type comparison struct {
	was, now edge.Catalog
	found    []diag.Finding
}

// compare refuses a package that is invalid after an edit, or strands anyone.
func compare(before, after []catalog.Blob) (*comparison, error) {
	if err := compose.RequireValid(after); err != nil {
		return nil, err
	}
	was, wasErr := catalog.New(before)
	now, nowErr := catalog.New(after)
	if err := errors.Join(wasErr, nowErr); err != nil {
		return nil, err
	}
	_, found := diff.Compare(was, now)
	var errs []error
	for _, f := range found {
		if f.Severity == diag.Error {
			errs = append(errs, fmt.Errorf("%s [%s]", f.Message, f.Rule))
		}
	}
	if len(errs) > 0 {
		return nil, fmt.Errorf("%w:\n%w", errStrands, errors.Join(errs...))
	}
	return &comparison{edge.Catalog{Model: was, Blobs: before}, edge.Catalog{Model: now, Blobs: after}, found}, nil
}

// judge is [compare] that records the warnings that are new. What is wrong between the two bundles
// of a new edge is only a warning here, since no other edit of the catalog would fix it.
func (p *planner) judge(ctx context.Context, o *Outcome, before, after []catalog.Blob) error {
	c, err := compare(before, after)
	if err != nil || differenceOf(before, after).empty() {
		return err
	}
	known := map[[2]string]bool{}
	for _, f := range catalog.Check(before) {
		known[[2]string{f.Rule, f.Object}] = true
	}
	added := slices.DeleteFunc(catalog.Check(after), func(f diag.Finding) bool {
		return f.Rule == unreachable || known[[2]string{f.Rule, f.Object}]
	})
	ofEdges, _, err := edge.CheckNew(ctx, c.was, c.now, edge.Images{Dirs: p.bundles.Dirs})
	if err != nil {
		o.Notes = append(o.Notes, fmt.Sprintf("the bundles of the new edges were not compared: %v", err))
	}
	for _, f := range slices.Concat(c.found, added, ofEdges) {
		if name := c.newChannelOf(f); name != "" && f.Rule == unreachable {
			f.Message = fmt.Sprintf("the new channel %q has no way in from the one before it: %s", name, f.Message)
		}
		if f.Severity != diag.Note {
			o.Warnings = append(o.Warnings, f)
		}
	}
	return nil
}

// newChannelOf returns the name of the channel that a finding of the comparison is about, if the edit makes it.
func (c *comparison) newChannelOf(f diag.Finding) string {
	for _, pkg := range c.now.Model.Packages {
		for _, channel := range pkg.Channels {
			if f.Object == pkg.Name+"/"+channel.Name && c.was.Model.Package(pkg.Name).Channel(channel.Name) == nil {
				return channel.Name
			}
		}
	}
	return ""
}
