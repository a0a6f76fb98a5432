package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle/check"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/rule"
)

// checked is a blob's record, with the problems that show in the blob alone. They
// are found while its text is at hand, so that the text need not be kept.
type checked struct {
	*record
	found rule.Findings
	// Locations at which the checks of the whole package report.
	defaultChannelPos diag.Pos
	deprecationPos    []diag.Pos
}

type blobCheck struct {
	*checked
	blob *fbc.Blob
}

func checkBlob(b *fbc.Blob) *checked {
	var shown check.Blob
	c := blobCheck{&checked{record: inspectRecord(b, &shown)}, b}
	for _, problem := range slices.Concat(b.Problems, c.facts.Problems) {
		reportProblem(&c.found, b, problem)
	}
	for _, repeat := range b.Repeats {
		c.found = append(c.found, repeat.Finding(nameOf))
	}
	switch b.Schema {
	case fbc.SchemaPackage:
		c.checkPackage()
	case fbc.SchemaChannel:
		c.require("name", c.name)
		c.require("package", c.pkg)
	case fbc.SchemaBundle:
		c.checkBundle()
		c.checkRequirements()
		c.checkContent(&shown)
	case fbc.SchemaDeprecations:
		c.require("package", c.pkg)
		for i := range c.deprecations {
			c.deprecationPos = append(c.deprecationPos, b.Locate("entries", strconv.Itoa(i)))
		}
	default:
		c.checkSchema()
	}
	return c.checked
}

// nameOf is the identity and the name of the blob that has the given fields.
func nameOf(field func(...string) string) (string, string) {
	schema, pkg, name := field("schema"), field("package"), field("name")
	if schema == "" {
		return "", ""
	}
	if schema == fbc.SchemaPackage {
		pkg = name
	}
	return object(schema, pkg, name), subject(schema, pkg, name)
}

func reportProblem(found *rule.Findings, b *fbc.Blob, problem fbc.Problem) {
	f := diag.Finding{Pos: b.Locate(problem.Path...), Message: problem.Message, Remedy: problem.Remedy}
	if b.Schema != "" {
		f.Message = subject(b.Schema, b.PackageName, b.Name) + ": " + f.Message
	}
	f.Object = cmp.Or(object(b.Schema, b.PackageName, b.Name), f.File)
	if len(problem.Path) > 0 {
		f.Object += "#" + problem.Path[len(problem.Path)-1]
	}
	switch problem.Kind {
	case fbc.Malformed:
		found.Report(malformedBlob, f)
	case fbc.Unknown:
		found.Report(misspelledField, f)
	case fbc.Miscased:
		found.Report(misspelledField, f).Severity = diag.Note
	}
}

// report adds a finding at path, whose message starts with the blob's name.
func (c blobCheck) report(broken diag.Rule, path []string, message, remedy string) *diag.Finding {
	return c.found.Add(broken, c.blob.Locate(path...), object(c.schema, c.pkg, c.name), subject(c.schema, c.pkg, c.name)+message, remedy)
}

func (c blobCheck) require(field, value string) {
	if value == "" {
		c.found.Add(malformedBlob, c.pos, object(c.schema, c.pkg, c.name)+"#"+field,
			fmt.Sprintf("the %s blob has no %s", c.schema, field), fmt.Sprintf("add the %s field", field))
	}
}

func (c blobCheck) checkSchema() {
	if fbc.IsTemplateSchema(c.schema) {
		c.report(misspelledField, []string{"schema"}, " is a template, which OLM ignores and which was not checked",
			"move it out of the catalog, and validate its file by itself")
	}
	for _, known := range knownSchemas {
		if len(c.schema) < 2*len(known) && levenshtein.ComputeDistance(strings.ToLower(c.schema), known) <= 2 {
			c.report(misspelledField, []string{"schema"}, fmt.Sprintf(" is ignored by OLM; did you mean %q?", known),
				fmt.Sprintf("write %q", known))
		}
	}
}

func (c blobCheck) checkPackage() {
	c.require("name", c.name)
	if c.name != "" && len(content.IsDNS1123Label(c.name)) > 0 {
		c.report(invalidPackageName, []string{"name"}, " has a name that is not a valid DNS label",
			"use at most 63 lower-case letters, digits and hyphens, with no hyphen at either end")
	}
	c.defaultChannelPos = c.blob.Locate("defaultChannel")
}

func (c blobCheck) checkBundle() {
	b := c.blob.Bundle
	if c.pkg == "" && b.Image != "" && len(b.Properties) == 0 {
		c.found.Add(malformedBlob, c.pos, b.Image, "the bundle has only an image, as in a template",
			"render the template with \"purser catalog template\"")
		return
	}
	c.require("name", c.name)
	c.require("package", c.pkg)
	if b.Image == "" && c.facts.Objects == 0 {
		c.report(invalidImage, []string{"image"}, " has neither an image nor embedded manifests", "set image to the bundle's image")
	}
	c.checkImage(b.Image, "image")
	for i, related := range b.RelatedImages {
		c.checkImage(related.Image, "relatedImages", strconv.Itoa(i), "image")
	}
	if n := c.facts.Identities; n != 1 {
		c.report(bundleIdentity, []string{"properties"}, fmt.Sprintf(" has %d %s properties", n, fbc.TypePackage),
			"give it exactly one, with packageName and version")
	} else if !c.facts.InvalidIdentity {
		c.checkIdentity()
	}
}

// checkContent reports what "bundle validate" would, as far as the blob shows it. opm accepts all of it.
func (c blobCheck) checkContent(shown *check.Blob) {
	for _, p := range shown.Problems(c.blob.Bundle) {
		f := c.report(p.Rule, p.Path, ": "+p.Message, p.Remedy)
		f.Object += "#" + p.Key
		if f.Severity == diag.Error {
			f.Severity = diag.Warning
		}
	}
}

func (c blobCheck) checkImage(image string, path ...string) {
	if err := fbc.CheckImage(image); err != nil && image != "" {
		c.report(invalidImage, path, fmt.Sprintf(": image %q does not parse: %v", image, err),
			"write it as registry/repository:tag or registry/repository@sha256:digest")
	}
}

func (c blobCheck) checkIdentity() {
	id := c.facts.Identity
	at := func(field string) []string { return append(slices.Clip(c.facts.IdentityPath), field) }
	if id.PackageName != c.pkg && c.pkg != "" {
		c.report(bundleIdentity, at("packageName"),
			fmt.Sprintf(" is in package %q, but its packageName is %q", c.pkg, id.PackageName), "make the two agree")
	}
	var rel string
	if id.Release != nil {
		rel = *id.Release
	}
	problems := fbc.CheckNaming(c.pkg, c.name, id.Version, rel)
	for _, p := range problems {
		switch p.Kind {
		case fbc.InvalidVersion:
			c.report(invalidVersion, at("version"), ": "+p.Message, p.Remedy)
		case fbc.InvalidRelease, fbc.ReleaseAndBuild:
			c.report(invalidRelease, at("release"), ": "+p.Message, p.Remedy)
		case fbc.WrongReleaseName:
			c.found.Add(releaseName, c.blob.Locate("name"), object(c.schema, c.pkg, c.name), "bundle "+p.Message, p.Remedy)
		}
	}
	if len(problems) == 0 && rel != strings.ToLower(rel) {
		message := fmt.Sprintf(": release %q has capital letters, which a ClusterServiceVersion's name may not", rel)
		c.report(invalidRelease, at("release"), message, "write the release in lower case").Severity = diag.Warning
	}
}
