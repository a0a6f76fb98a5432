package edit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/diff"
)

// errStrands heads the errors that comparing the catalogs finds.
var errStrands = errors.New("the edit would break upgrades")

// judge refuses a package that is invalid after an edit, or strands anyone, and records the warnings that are new.
func (o *Outcome) judge(before, after []catalog.Blob) error {
	if err := compose.RequireValid(after); err != nil {
		return err
	}
	was, wasErr := catalog.New(before)
	now, nowErr := catalog.New(after)
	if err := errors.Join(wasErr, nowErr); err != nil {
		return err
	}
	_, found := diff.Compare(was, now)
	var errs []error
	for _, f := range found {
		if f.Severity == diag.Error {
			errs = append(errs, fmt.Errorf("%s [%s]", f.Message, f.Rule))
		}
	}
	if len(errs) > 0 {
		return fmt.Errorf("%w:\n%w", errStrands, errors.Join(errs...))
	}
	known := map[[2]string]bool{}
	for _, f := range catalog.Check(before) {
		known[[2]string{f.Rule, f.Object}] = true
	}
	for _, f := range slices.Concat(found, catalog.Check(after), closedChannels(was, now)) {
		if f.Severity == diag.Warning && !known[[2]string{f.Rule, f.Object}] {
			o.Warnings = append(o.Warnings, f)
		}
	}
	return nil
}

// closedChannels reports the new channels that no cluster can switch to.
func closedChannels(was, now *catalog.Catalog) []diag.Finding {
	var found []diag.Finding
	for _, old := range was.Packages {
		pkg := now.Package(old.Name)
		if pkg == nil || len(old.Channels) == 0 {
			continue
		}
		for _, c := range pkg.Channels {
			if old.Channel(c.Name) != nil || hasWayIn(c, old) {
				continue
			}
			found = append(found, diag.Finding{
				Severity: diag.Warning, Pos: c.Pos,
				Message: fmt.Sprintf("the new channel %q has no way in: no installed bundle can upgrade to it", c.Name),
				Remedy:  "unless it is only for new installs, make its entry replace or skip the head of an older channel",
			})
		}
	}
	return found
}

func hasWayIn(c *catalog.Channel, old *catalog.Package) bool {
	g, members := c.Graph(), map[string]bool{}
	for _, e := range c.Entries {
		members[e.Name] = true
	}
	for _, from := range old.Channels {
		for _, e := range from.Entries {
			if members[e.Name] || g.Next(catalog.OLMv0, e.Bundle) != nil {
				return true
			}
		}
	}
	return false
}
