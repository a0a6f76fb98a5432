package bundle

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/rule"
)

// Rules lists what [Validate] checks.
var Rules = []diag.Rule{
	malformedBundle, ignoredManifest, untidyFile, document.RepeatedKey,
	invalidVersion, invalidRelease, releaseName, invalidName, annotationConflict,
}

var (
	malformedBundle = diag.Rule{ID: "malformed-bundle", Severity: diag.Error,
		Doc: "The bundle cannot be rendered for a catalog. It lacks a ClusterServiceVersion, a package name or " +
			"a CRD that it owns, or a field has the wrong type, such as an unquoted release."}
	ignoredManifest = diag.Rule{ID: "ignored-manifest", Severity: diag.Warning,
		Doc: "Something in `manifests` is left out of the catalog. opm ignores subdirectories, files that it " +
			"cannot read, a second ClusterServiceVersion and every document after the first in a file."}
	untidyFile = diag.Rule{ID: "untidy-file", Severity: diag.Error,
		Doc: "opm would ignore or misread a file that purser can read. " +
			"The usual causes are a comment above the first `---`, UTF-16 and a List."}
	invalidVersion = diag.Rule{ID: "invalid-version", Severity: diag.Error,
		Doc: "`spec.version` is not a valid semantic version. It needs three numbers and no leading `v`."}
	invalidRelease = diag.Rule{ID: "invalid-release", Severity: diag.Error,
		Doc: "`spec.release` is empty, has invalid syntax, or is combined with build metadata in the version."}
	releaseName = diag.Rule{ID: "release-name", Severity: diag.Error,
		Doc: "A bundle with a release is not named `<package>-v<version>-<release>`. " +
			"A bundle that has such a name and no release is a warning."}
	invalidName = diag.Rule{ID: "invalid-name", Severity: diag.Error,
		Doc: "The ClusterServiceVersion or the package has a name that the API server or opm rejects."}
	annotationConflict = diag.Rule{ID: "annotation-conflict", Severity: diag.Error,
		Doc: "An annotation contradicts the version or release. `olm.substitutesFor` cannot be combined with " +
			"`spec.release`, and an `olm.package` in `olm.properties` overrides both fields."}
)

type check struct {
	*Bundle
	found rule.Findings
}

// Validate reports the problems of the bundle at the root of fsys.
func Validate(fsys fs.FS) []diag.Finding {
	b, err := Load(fsys)
	c := check{Bundle: b}
	if err == nil {
		_, err = b.Blob("")
		if err == nil {
			err = decode(b.CSV, new(fbc.CSV)) // as migrating it would
		}
		c.checkFiles()
		c.checkIdentity()
		c.checkAnnotations()
	}
	for _, problem := range LocatedErrors(".", err) {
		c.add(malformedBundle, problem.Pos, problem.Err.Error(),
			"fix the file; until then the bundle cannot be added to a catalog")
	}
	diag.Sort(c.found)
	return c.found
}

func (c *check) add(r diag.Rule, pos diag.Pos, message, remedy string) *diag.Finding {
	return c.found.Add(r, pos, pos.File, message, remedy)
}

func (c *check) checkFiles() {
	c.found = append(c.found, c.repeatedKeys...)
	for _, ignored := range c.LeftOut() {
		c.add(ignoredManifest, ignored.Pos, ignored.Err.Error(),
			"keep one valid manifest in each file, directly in "+manifestsDir)
	}
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		if err := fbc.CheckFirstDocument(c.files[name]); err != nil {
			c.add(untidyFile, diag.Pos{File: name, Line: 1}, "opm does not read this file: "+err.Error(),
				`save it as UTF-8 with one object in it, and nothing above its first "---"`)
		}
	}
}

func (c *check) checkIdentity() {
	// Locating a field parses the whole CSV again, so it waits for a finding.
	at := c.CSV.Locate
	if len(content.IsDNS1123Subdomain(c.Name)) > 0 {
		c.add(invalidName, at("metadata", "name"), fmt.Sprintf("%q is not a valid object name", c.Name),
			"use only lowercase letters, digits, hyphens and dots, in the release too")
	}
	if len(content.IsDNS1123Label(c.Package)) > 0 {
		c.add(invalidName, diag.Pos{File: metadataDir}, fmt.Sprintf("%q is not a valid package name", c.Package),
			"use at most 63 lowercase letters, digits and hyphens in "+packageAnnotation)
	}
	problems := fbc.CheckNaming(c.Package, c.Name, c.Version, c.Release)
	for _, p := range problems {
		switch p.Kind {
		case fbc.InvalidVersion:
			c.add(invalidVersion, at("spec", "version"), p.Message, p.Remedy)
		case fbc.InvalidRelease:
			c.add(invalidRelease, at("spec", "release"), p.Message, p.Remedy)
		case fbc.ReleaseAndBuild:
			c.add(invalidRelease, at("spec", "version"), p.Message, p.Remedy)
		case fbc.WrongReleaseName:
			c.add(releaseName, at("metadata", "name"), p.Message, p.Remedy)
		}
	}
	switch implied, named := strings.CutPrefix(c.Name, c.Package+"-v"+c.Version+"-"); {
	case c.Release != "":
	case c.hasRelease:
		c.add(invalidRelease, at("spec", "release"), "the API server rejects an empty spec.release", "remove the field")
	case named && len(problems) == 0:
		c.add(releaseName, at("metadata", "name"),
			fmt.Sprintf("%q is named like a re-release, but has no spec.release", c.Name),
			fmt.Sprintf("add release: %q to the spec", implied)).Severity = diag.Warning
	}
}

func (c *check) checkAnnotations() {
	if c.Release != "" && c.CSV.Annotations[fbc.SubstitutesFor] != "" {
		c.add(annotationConflict, c.CSV.Locate("metadata", "annotations", fbc.SubstitutesFor),
			"the annotation "+fbc.SubstitutesFor+" cannot be combined with spec.release",
			"remove the annotation; the catalog's edges say what a release supersedes")
	}
	annotated, _ := c.annotatedProperties() // rendering reports any error
	for _, p := range annotated {
		var id fbc.Identity
		if p.Type != fbc.TypePackage || p.decode(&id) != nil {
			continue
		}
		if id.Release == nil {
			id.Release = new(string)
		}
		if id.PackageName != c.Package || id.Version != c.Version || *id.Release != c.Release {
			c.add(annotationConflict, p.pos,
				fmt.Sprintf("the %s in the annotation %s sets a different package, version or release",
					fbc.TypePackage, propertiesAnnotation),
				"remove that property from the annotation")
		}
	}
}
