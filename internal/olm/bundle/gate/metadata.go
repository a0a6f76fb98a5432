package gate

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/bundle/check"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/olm/requirement"
)

const (
	annotationPrefix = "operators.operatorframework.io.bundle."
	annotationsFile  = "metadata/annotations.yaml"
	mediaType        = "registry+v1"
)

func (g *gate) checkAnnotations() {
	if g.Package == "" { // there is no file of annotations, which has been reported
		return
	}
	for _, required := range [][2]string{
		{"mediatype.v1", mediaType}, {"manifests.v1", "manifests/"}, {"metadata.v1", "metadata/"}, {"channels.v1", "stable"},
	} {
		key := annotationPrefix + required[0]
		if _, pos, found := g.Annotation(key); !found {
			g.add(bundleAnnotations, pos, required[0], "the annotation "+key+" is missing",
				fmt.Sprintf("add %s: %s", key, required[1]))
		}
	}
	if value, pos, found := g.Annotation(annotationPrefix + "mediatype.v1"); found && value != mediaType {
		g.add(bundleAnnotations, pos, "mediatype.v1",
			fmt.Sprintf("the media type is %q, but OLM installs only %s", value, mediaType), "write "+mediaType)
	}
	if value, pos, found := g.Annotation(annotationPrefix + "channels.v1"); found && strings.Trim(value, ", ") == "" {
		g.add(bundleAnnotations, pos, "channels.v1", "the list of channels is empty", "name at least one channel")
	}
	if value, pos, found := g.Annotation(annotationPrefix + "channel.default.v1"); found && value == "" {
		g.add(bundleAnnotations, pos, "channel.default.v1", "the default channel is empty", "name a channel, or remove the annotation")
	}
	for _, key := range g.NestedAnnotations() {
		_, pos, _ := g.Annotation(key)
		g.add(bundleAnnotations, pos, key, "the annotation "+key+" is a list or a map, so opm cannot read the annotations",
			"write one string, with commas between any channels")
	}
	g.checkLayout()
	g.checkOpenShiftRange()
}

// checkLayout reports what opm does not mind, since it finds files in its own way.
func (g *gate) checkLayout() {
	value, pos, found := g.Annotation(annotationPrefix + "manifests.v1")
	if found && path.Join("/", value) != "/manifests" {
		g.add(cannotUnpack, pos, "manifests.v1",
			fmt.Sprintf("OLMv0 unpacks the manifests from %q, as this annotation says, but they are in manifests/", value),
			"write manifests/")
	}
	if pos.File != annotationsFile {
		g.add(check.As(diag.Warning, bundleAnnotations), diag.Pos{File: pos.File}, "name",
			"opm reads the annotations in this file, but OLM looks for them in "+annotationsFile, "rename the file")
	}
}

func (g *gate) checkOpenShiftRange() {
	value, pos, found := g.Annotation(openshift.RangeAnnotation)
	if !found {
		return
	}
	warning, target := check.As(diag.Warning, openShiftVersion), g.opts.OpenShift
	switch r, err := openshift.ParseRange(value); {
	case err != nil:
		g.add(warning, pos, openshift.RangeAnnotation,
			fmt.Sprintf("the annotation %s is not valid: %v", openshift.RangeAnnotation, err),
			"correct it; Red Hat's pipelines choose the bundle's catalogs by it")
	case target != openshift.Version{} && !r.Contains(target):
		g.add(warning, pos, openshift.RangeAnnotation,
			fmt.Sprintf("the annotation %s is %q, which leaves out OpenShift %s", openshift.RangeAnnotation, value, target),
			"widen the range if the bundle is to be in that version's catalog")
	}
}

func propertiesOf(declared ...bundle.Declaration) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, d := range declared {
			if !yield(d.Type, d.Value) {
				return
			}
		}
	}
}

func (g *gate) checkDependencies() {
	for _, d := range g.Dependencies() {
		if g.failsAt(d.Pos) {
			continue
		}
		var missing bool
		switch d.Type {
		case fbc.TypeGVK:
			gvk, _ := fbc.DecodeAs[fbc.GVK](d.Value)
			missing = gvk.Group == "" || gvk.Version == "" || gvk.Kind == ""
		case fbc.TypePackage:
			pkg, _ := fbc.DecodeAs[fbc.Identity](d.Value)
			missing = pkg.PackageName == "" || pkg.Version == ""
			if _, err := requirement.ForPackage(pkg.PackageName, pkg.Version); err != nil && !missing {
				g.add(invalidDependency, d.Pos, pkg.PackageName, err.Error(),
					`write the range with whole versions, as in ">=1.2.0 <2.0.0"`)
			} else if fbc.IsEmptyRange(pkg.Version) {
				g.add(invalidDependency, d.Pos, pkg.PackageName,
					fmt.Sprintf("no version can meet the range %q for package %q", pkg.Version, pkg.PackageName), "correct the range")
			}
		case fbc.TypeLabel:
			labels := requirement.Parse(propertiesOf(d)).Labels
			missing = len(labels) == 0 || labels[0] == ""
		case fbc.TypeConstraint:
			g.checkRequirement(d)
		default:
			g.add(invalidDependency, d.Pos, d.Type, fmt.Sprintf("the dependency has the unknown type %q", d.Type),
				"use olm.package, olm.gvk, olm.label or olm.constraint")
		}
		if missing {
			g.add(invalidDependency, d.Pos, d.Type, "the "+d.Type+" dependency lacks a field",
				"give its value "+dependencyFields[d.Type])
		}
	}
}

var dependencyFields = map[string]string{
	fbc.TypeGVK: "a group, a version and a kind", fbc.TypePackage: "a packageName and a version", fbc.TypeLabel: "a label",
}

func (g *gate) checkRequirement(d bundle.Declaration) {
	parsed := requirement.Parse(propertiesOf(d))
	for _, err := range parsed.Invalid {
		g.add(invalidDependency, d.Pos, d.Type, err.Error(),
			"correct it; OLMv0 fails to resolve any namespace that considers the bundle")
	}
	if slices.ContainsFunc(parsed.Requires, requirement.Requirement.HasCEL) {
		g.add(check.As(diag.Note, invalidDependency), d.Pos, "cel", "the constraint has a CEL rule, which purser does not compile",
			"test the rule on a cluster")
	}
}

func (g *gate) checkProperties() {
	var limits []bundle.Declaration
	for _, p := range g.Properties() {
		g.checkRequirement(p)
		// Rendering keeps one of two equal properties.
		same := func(q bundle.Declaration) bool { return slices.Equal(q.Value, p.Value) }
		if p.Type == openshift.MaxProperty && !slices.ContainsFunc(limits, same) {
			limits = append(limits, p)
		}
	}
	if len(limits) == 0 {
		return
	}
	pos := limits[len(limits)-1].Pos
	limit, target := openshift.MaxVersion(propertiesOf(limits...)), g.opts.OpenShift
	switch p := check.MaxVersion(propertiesOf(limits...)); {
	case slices.ContainsFunc(limits, func(d bundle.Declaration) bool { return openshift.CheckUnquoted(d.Written) != nil }):
		// Rendering has reported it.
	case p != nil && p.Rule.Severity == diag.Note:
		g.report(pos, *p).Severity = g.underOLMv1()
	case p != nil:
		g.report(pos, *p)
	case target != openshift.Version{} && limit.Version.Compare(target) < 0:
		g.add(check.As(diag.Warning, openShiftVersion), pos, openshift.MaxProperty,
			fmt.Sprintf("%s is %s, so on OpenShift %s the operator blocks the next minor update",
				openshift.MaxProperty, limit.Version, target),
			"raise the limit if the operator supports that version")
	}
}
