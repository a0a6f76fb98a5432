package cluster

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/blang/semver/v4"
	"github.com/go-json-experiment/json"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/release"
)

// Properties returns those in the CSV's annotation, as a type and a JSON value each. The error is for an annotation
// that does not parse, which fails OLM's resolution of the namespace.
func (c *CSV) Properties() (iter.Seq2[string, []byte], error) {
	var annotation struct {
		Properties []fbc.Property `json:"properties"`
	}
	text, annotated := c.Annotations[PropertiesAnnotation]
	if annotated && json.Unmarshal([]byte(text), &annotation, fbc.Loose) != nil {
		return requirement.Properties(nil),
			errors.New("its annotation " + PropertiesAnnotation + " is not a JSON object with a list of properties")
	}
	return requirement.Properties(annotation.Properties), nil
}

// Bundle returns the CSV as OLM's resolver sees it: its name and version, and what it provides and requires.
// pkg is the package of its Subscription, or empty; it counts only if the CSV has no properties annotation.
func (c *CSV) Bundle(pkg string) (*catalog.Bundle, *requirement.Bundle, error) {
	b := &catalog.Bundle{Name: c.Name, Pos: c.Location()}
	version, err := semver.ParseTolerant(c.Spec.Version)
	if err != nil && c.Spec.Version != "" {
		b.Err = fmt.Errorf("spec.version: %w", err)
	}
	b.Version, _ = release.ParseVersion(version.String())
	if r, err := release.Parse(c.Spec.Release); err == nil && !r.IsZero() {
		b.Version = b.Version.WithRelease(r)
	}
	annotated, err := c.Properties()
	properties := requirement.Parse(annotated)
	if _, ok := c.Annotations[PropertiesAnnotation]; !ok {
		properties.Package = pkg
		properties.APIs = apisOf(c.Spec.CRDs.Owned, c.Spec.APIServices.Owned)
		for _, api := range apisOf(c.Spec.CRDs.Required, c.Spec.APIServices.Required) {
			properties.Requires = append(properties.Requires, requirement.Requirement{Kind: requirement.API, API: api})
		}
	}
	if properties.Version == nil {
		properties.Version = &version
	}
	b.Package = properties.Package
	return b, properties, err
}

// apisOf returns each API once, in OLM's order.
func apisOf(crds, services []fbc.APIRef) []fbc.GVK {
	var apis []fbc.GVK
	for _, crd := range crds {
		apis = append(apis, crd.AsCRD())
	}
	for _, service := range services {
		apis = append(apis, service.GVK)
	}
	slices.SortFunc(apis, func(a, b fbc.GVK) int {
		return slices.Compare([]string{a.Group, a.Version, a.Kind}, []string{b.Group, b.Version, b.Kind})
	})
	return slices.Compact(apis)
}
