package catalog

import (
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/rule"
)

// Validate reports every problem of the catalog under the root of fsys, in order
// of location. There are errors exactly if "opm validate" would refuse the catalog;
// what opm misses is a warning or a note. [Rules] lists what is checked.
//
// The error is for a directory that cannot be listed.
func Validate(fsys fs.FS) ([]diag.Finding, error) {
	_, found, err := Inspect(fsys, InspectOptions{})
	return found, err
}

// InspectOptions are the options of [Inspect].
type InspectOptions struct {
	// With is the other catalogs of a cluster. If there are any, a requirement that no catalog meets is a warning.
	With []*Catalog
}

// Inspect is [Validate] with options. It also returns the catalog, which saves reading the files again. If a finding
// is an error, the catalog may lack what could not be read.
func Inspect(fsys fs.FS, options InspectOptions) (*Catalog, []diag.Finding, error) {
	listing, err := fbc.List(fsys)
	if err != nil {
		return nil, nil, err
	}
	v := validation{damaged: map[string]bool{}, with: options.With}
	for _, link := range listing.Unreadable {
		v.files.Add(unreadableFile, link.Pos, link.Pos.File, link.Err.Error(), "remove the link, or list it in "+fbc.IgnoreFile)
	}
	for _, untidy := range listing.Untidy {
		addUntidy(&v.files, untidy)
	}
	for _, file := range fbc.Scan(fsys, listing.Files, checkBlob) {
		v.addFile(fsys, file)
	}
	c, found := v.findings()
	return c, found, nil
}

// Check is [Validate] for blobs that are already in memory. Each finding is
// located at the start of its blob, unless that has [Blob.Locate].
func Check(blobs []Blob) []diag.Finding { return InspectOptions{}.Check(blobs) }

// Check is the function [Check], with these options.
func (o InspectOptions) Check(blobs []Blob) []diag.Finding {
	v := validation{with: o.With}
	for _, b := range blobs {
		v.blobs = append(v.blobs, checkBlob(b.decode()))
	}
	_, found := v.findings()
	return found
}

type validation struct {
	files rule.Findings // what is wrong with files as such
	blobs []*checked
	// losses are the files of which opm silently drops blobs; seenByOPM is what it keeps.
	losses    rule.Findings
	seenByOPM []*checked
	// damaged holds the directories in which some blob could not be read.
	damaged map[string]bool
	with    []*Catalog
}

func (v *validation) addFile(fsys fs.FS, file fbc.File[*checked]) {
	name := file.Name
	stray := isStray(file, func(c *checked) bool { return c.schema != "" })
	var opm fbc.Reading
	if !stray && len(file.Unreadable) == 0 {
		opm = file.Layout.ReadByOPM(fsys, name)
	}
	// A README of nothing but headings is, as YAML, nothing but comments.
	if stray || len(opm.Refusals) > 0 && len(file.Values) == 0 && !hasDataExtension(name) {
		v.files.Add(strayFile, diag.Pos{File: name, Line: 1}, name, strayMessage, strayRemedy(name))
		return
	}
	v.blobs = append(v.blobs, file.Values...)
	for _, unreadable := range file.Unreadable {
		v.files.Add(unreadableFile, unreadable.Pos, name, unreadable.Err.Error(),
			"correct the file or, if it is not catalog data, list it in "+fbc.IgnoreFile)
		v.damaged[path.Dir(name)] = true
	}
	if file.List != nil {
		v.files.Add(untidyFile, *file.List, name, "opm refuses a list of blobs",
			"write the blobs one after another, with no list around them")
	}
	for _, refusal := range opm.Refusals {
		addUntidy(&v.files, refusal)
	}
	if opm.Loss == nil {
		v.seenByOPM = append(v.seenByOPM, file.Values...)
		return
	}
	addUntidy(&v.losses, *opm.Loss)
	for _, data := range opm.Kept {
		v.seenByOPM = append(v.seenByOPM, checkBlob(Blob{JSON: data}.decode()))
	}
}

func (v *validation) findings() (*Catalog, []diag.Finding) {
	c, inBlobs := v.checkBlobs(v.blobs)
	found := slices.Concat(v.losses, inBlobs)
	// Where opm loses blobs, its verdict is on those that are left.
	if len(v.losses) > 0 && v.acceptedByOPM() {
		for i := range found {
			if found[i].Severity == diag.Error {
				found[i].Severity = diag.Warning
			}
		}
	}
	found = append(found, v.files...)
	diag.Sort(found)
	return c, found
}

func (v *validation) acceptedByOPM() bool {
	_, found := v.checkBlobs(v.seenByOPM)
	return diag.Count(found, diag.Error) == 0
}

func (v *validation) checkBlobs(blobs []*checked) (*Catalog, rule.Findings) {
	var found rule.Findings
	records := make([]*record, len(blobs))
	details := make(map[*record]*checked, len(blobs))
	for i, c := range blobs {
		found = append(found, c.found...)
		records[i], details[c.record] = c.record, c
	}
	groups := byPackage(records)
	declared := declaredPackages(records)
	model := &Catalog{}
	var checks []*packageCheck
	for _, group := range groups {
		check := &packageCheck{Package: linkPackage(group), records: group, details: details, declared: declared}
		check.incomplete = slices.ContainsFunc(group, func(r *record) bool { return v.damaged[path.Dir(r.pos.File)] })
		model.Packages, checks = append(model.Packages, check.Package), append(checks, check)
	}
	found = append(found, slices.Concat(parallel.Map(checks, (*packageCheck).run)...)...)
	// What could not be read may be what meets a requirement.
	if len(v.damaged) == 0 {
		found = append(found, checkUnmet(checks, v.with)...)
	}
	return model, found
}

func declaredPackages(records []*record) []string {
	var names []string
	for _, r := range records {
		if r.schema == fbc.SchemaPackage {
			names = append(names, r.name)
		}
	}
	return names
}

func addUntidy(found *rule.Findings, u fbc.Untidiness) {
	found.Add(untidyFile, u.Pos, u.Pos.File, u.Message, u.Remedy)
}

// subject names a blob in messages and baselines: `bundle "demo.v1.0.0"`.
func subject(schema, pkg, name string) string {
	switch schema {
	case fbc.SchemaPackage:
		return fmt.Sprintf("package %q", name)
	case fbc.SchemaChannel:
		return fmt.Sprintf("channel %q of package %q", name, pkg)
	case fbc.SchemaBundle:
		return fmt.Sprintf("bundle %q", name)
	case fbc.SchemaDeprecations:
		return fmt.Sprintf("the deprecations blob of package %q", pkg)
	}
	return fmt.Sprintf("blob of schema %q", schema)
}

// object identifies a blob in baselines: "demo/olm.channel/stable".
func object(schema, pkg, name string) string {
	return path.Join(pkg, schema, name)
}
