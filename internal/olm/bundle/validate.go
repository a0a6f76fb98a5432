package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/bundle/check"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/manifest"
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
	ignoredManifest = diag.Rule{ID: "ignored-manifest", Severity: diag.Error,
		Doc: "Something in `manifests` is left out of the catalog. opm ignores subdirectories, files that it " +
			"cannot read, a second ClusterServiceVersion and every document after the first in a file. " +
			"A subdirectory and a file that does not start with a manifest are errors, and the rest are warnings."}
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

type validation struct {
	*Bundle
	found rule.Findings
}

// Validate reports what keeps the bundle at the root of fsys from being rendered as it was meant. It also returns
// as much of the bundle as could be read, for further checks: its CSV may be nil, and its Package empty.
func Validate(fsys fs.FS) (*Bundle, []diag.Finding) {
	b, err := read(fsys)
	c := validation{Bundle: b}
	if b.CSV != nil {
		_, renderErr := b.Blob("")
		if renderErr == nil {
			renderErr = decode(b.CSV, new(fbc.CSV)) // as migrating it would
		}
		err = errors.Join(err, renderErr)
		c.checkFiles()
		c.checkHiddenFiles(fsys)
	}
	if b.CSV != nil && b.Package != "" {
		c.checkIdentity()
		c.checkAnnotations()
	}
	for _, problem := range LocatedErrors(".", err) {
		if unquoted, ok := errors.AsType[unquotedError](problem); ok {
			c.add(check.MaxOpenShift, problem.Pos, unquoted.cause.Error(), "put the version in quotes")
			continue
		}
		c.add(malformedBundle, problem.Pos, problem.Err.Error(),
			"fix the file; until then the bundle cannot be added to a catalog")
	}
	for _, ignored := range b.Ignored {
		c.add(malformedBundle, ignored.Pos, ignored.Err.Error(), "fix the file; opm ignores it, and so loses all that it declares")
	}
	return b, c.found
}

func (c *validation) add(r diag.Rule, pos diag.Pos, message, remedy string) *diag.Finding {
	return c.found.Add(r, pos, pos.File, message, remedy)
}

const oneManifest = "keep one valid manifest in each file, directly in " + manifestsDir

func (c *validation) checkFiles() {
	c.found = append(c.found, c.repeatedKeys...)
	refused := map[string]bool{}
	for _, name := range slices.Concat(c.Subdirs, c.noManifest) {
		refused[name] = true
	}
	for _, ignored := range c.LeftOut() {
		f := c.add(ignoredManifest, ignored.Pos, ignored.Err.Error(), oneManifest)
		if slices.Contains(c.Subdirs, f.File) {
			f.Message += ", and neither OLM installs a bundle that has one"
		}
		if !refused[f.File] {
			f.Severity = diag.Warning
		}
		delete(refused, f.File)
	}
	for name := range refused {
		c.add(ignoredManifest, diag.Pos{File: name}, "the file holds no manifest", oneManifest)
	}
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		if err := fbc.CheckFirstDocument(c.files[name]); err != nil {
			c.add(untidyFile, diag.Pos{File: name, Line: 1}, "opm does not read this file: "+err.Error(),
				`save it as UTF-8 with one object in it, and nothing above its first "---"`)
		}
	}
}

// checkHiddenFiles reports what rendering passes over, and an image's other readers do not.
func (c *validation) checkHiddenFiles(fsys fs.FS) {
	entries, _ := fs.ReadDir(fsys, manifestsDir) // it has been read before
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") || entry.IsDir() {
			continue
		}
		name := path.Join(manifestsDir, entry.Name())
		data, _ := readFile(fsys, name) // a file that cannot be read holds no manifest
		if file, _ := manifest.Read(name, bytes.NewReader(data)); len(file.Manifests) == 0 {
			c.add(ignoredManifest, diag.Pos{File: name}, "the file holds no manifest", "remove the file")
			continue
		}
		c.add(ignoredManifest, diag.Pos{File: name}, "opm leaves hidden files out of a catalog", "rename or remove the file").Severity = diag.Warning
	}
}

func (c *validation) checkIdentity() {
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

func (c *validation) checkAnnotations() {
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
