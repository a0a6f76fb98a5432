package edit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/project"
	"github.com/purser/purser/release"
)

// TargetsOf returns a target for each template of a project. Its catalogs are left to be generated.
func TargetsOf(p *project.Project) []Target {
	var targets []Target
	for _, group := range p.ByTemplate() {
		dir, name := filepath.Dir(group[0].Template), filepath.Base(group[0].Template)
		targets = append(targets, Target{FS: os.DirFS(dir), Dir: dir, Template: name, Catalogs: group})
	}
	return targets
}

// blankTemplates are what the community pipeline starts a missing template from.
var blankTemplates = map[string]string{
	fbc.SchemaBasic:  "---\nschema: olm.template.basic\nentries: []\n",
	fbc.SchemaSemver: "---\nSchema: olm.semver\nGenerateMajorChannels: true\nGenerateMinorChannels: true\n",
}

// blank returns the text that a project's missing template starts from. Only a release-config.yaml creates one.
func (t Target) blank() ([]byte, error) {
	if !t.Placement.Literal {
		return nil, &compose.AbsentError{Message: fmt.Sprintf("the template %s does not exist", t)}
	}
	return []byte(blankTemplates[cmp.Or(t.Catalogs[0].Schema, fbc.SchemaBasic)]), nil
}

// keeps reports whether a bundle of version v would be in any catalog.
func (t Target) keeps(v release.Version) bool {
	return len(t.Catalogs) == 0 || slices.ContainsFunc(t.Catalogs, func(c project.Target) bool { return c.Keep.Place(v) == 0 })
}

// judgePruned holds an edit against each catalog that keeps only a range of the template's versions.
// There a bundle can be the head although the template has one that follows it.
func (p *planner) judgePruned(t Target, before, after []catalog.Blob) error {
	for i, c := range t.Catalogs {
		if c.Keep.IsZero() || slices.ContainsFunc(t.Catalogs[:i], func(other project.Target) bool { return other.Keep.Equal(c.Keep) }) {
			continue
		}
		if err := p.judgeRange(compose.Pruning{Place: c.Keep.Place, DefaultChannel: c.DefaultChannel}, before, after); err != nil {
			return fmt.Errorf("in %s, which keeps a range of versions: %w", c.Directory, err)
		}
	}
	return nil
}

func (p *planner) judgeRange(pruning compose.Pruning, before, after []catalog.Blob) error {
	was, err := compose.Prune(before, pruning)
	if err != nil || compose.RequireValid(was.Blobs) != nil {
		return nil //nolint:nilerr // No such catalog can have been published, and generating it says why.
	}
	now, err := compose.Prune(after, pruning)
	if err != nil {
		return err
	}
	c, err := compare(was.Blobs, now.Blobs)
	if err != nil || p.allowHead {
		return err
	}
	for _, pkg := range c.was.Model.Packages {
		left := c.now.Model.Package(pkg.Name)
		for _, channel := range pkg.Channels {
			if head := channel.Graph().Head(); head != nil && left.Bundle(head.Name) == nil {
				return fmt.Errorf("channel %q: %q is the head, so %w", channel.Name, head.Name, compose.ErrHead)
			}
		}
	}
	return nil
}
