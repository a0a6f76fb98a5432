// Package project reads the configuration that says which catalogs an operator's templates are rendered to:
// a purser.yaml, or the ci.yaml of the community and certified repositories.
//
// [Load] gives a [Project], which has a [Target] for each catalog. It reads no template and no catalog.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
)

// The names of the configurations, in order of preference.
const (
	PurserFile = "purser.yaml"
	CIFile     = "ci.yaml"
)

// Project is a configuration. All its paths lead from the working directory.
type Project struct {
	File string
	// Root holds the directories of all targets. It is empty for a ci.yaml that is not in
	// operators/NAME, whose targets have no Directory.
	Root    string
	Targets []Target // as listed; at least one
}

// Target is one catalog, and how it is made.
type Target struct {
	Pos diag.Pos // in the configuration
	// Template is the path of the template, which need not exist.
	Template string
	// Schema is the one that a ci.yaml gives for Template. A purser.yaml gives none.
	Schema string
	// OpenShift is zero for a catalog of a ci.yaml whose name is not of the form vX.Y.
	OpenShift openshift.Version
	// Directory holds the rendered catalog, and need not exist.
	Directory string
	Layout    Layout
	Format    catalog.Format
	Keep      Range
	// DefaultChannel, if set, replaces the template's.
	DefaultChannel string
	Images         Rewrites
}

// Layout says how a catalog is spread over the files of its directory.
type Layout string

// The layouts.
const (
	OneFile Layout = "file"  // catalog.yaml
	Split   Layout = "split" // package.yaml, channels/channel-NAME.yaml and bundles/bundle-vVERSION.yaml
)

// Form returns the form of the target's bundles, which follows from its OpenShift version.
func (t Target) Form() compose.Form {
	if t.OpenShift.Compare(openshift.Version{Major: 4, Minor: 17}) >= 0 {
		return compose.CSVMetadata
	}
	return compose.Objects
}

// ByTemplate groups the targets that share a template, in the order of the configuration.
func (p *Project) ByTemplate() [][]Target {
	var groups [][]Target
	for _, t := range p.Targets {
		i := slices.IndexFunc(groups, func(group []Target) bool { return group[0].Template == t.Template })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], t)
	}
	return groups
}

// Find returns the configuration that path is or, as a directory, holds. It returns "" if there is none.
func Find(path string) string {
	for _, name := range []string{PurserFile, CIFile} {
		for _, file := range []string{filepath.Join(path, name), path} {
			if info, err := os.Stat(file); err == nil && !info.IsDir() && filepath.Base(file) == name {
				return file
			}
		}
	}
	return ""
}

// Load reads the configuration that [Find] finds. If there is none, the error is an [*fs.PathError].
func Load(path string) (*Project, error) {
	file := Find(path)
	if file == "" {
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("there is no %s or %s", PurserFile, CIFile)}
	}
	doc, err := document.ReadOne(file)
	if err != nil {
		return nil, err
	}
	if filepath.Base(file) == CIFile {
		return readCI(file, doc)
	}
	return readPurser(file, doc)
}

// refuse makes an error of each problem: in a configuration, a field that has no effect is a mistake.
func refuse(problems []fbc.Problem, locate fbc.Locator) error {
	var errs []error
	for _, p := range problems {
		if p.Kind != fbc.Malformed {
			p.Message = fmt.Sprintf("unknown field %q", p.Path[len(p.Path)-1])
		}
		errs = append(errs, diag.Errorf(locate(p.Path...), "%s; %s", p.Message, p.Remedy))
	}
	return errors.Join(errs...)
}

func refuseRepeats(doc document.Document) error {
	if repeats := doc.Repeats(); len(repeats) > 0 {
		f := repeats[0].Finding(nil)
		return diag.Errorf(f.Pos, "this key repeats the one at line %d; merge their values", f.Related[0].Line)
	}
	return nil
}
