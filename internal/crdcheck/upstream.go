package crdcheck

import (
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	kubeversion "k8s.io/apimachinery/pkg/version"
)

// RefusedUpstream is for two CRDs in which [Compare] finds nothing. It lists what the upgrade safety check of upstream
// OLMv1 objects to all the same: a change that it has no rule for, and a new difference between two served versions.
func RefusedUpstream(before, after *apiextensionsv1.CustomResourceDefinition) []Change {
	var changes []Change
	for _, was := range before.Spec.Versions {
		i := slices.IndexFunc(after.Spec.Versions, func(now version) bool { return now.Name == was.Name })
		if i >= 0 {
			changes = append(changes, compareStrictly(was.Name, was, after.Spec.Versions[i])...)
		}
	}
	if conversion := after.Spec.Conversion; conversion == nil || conversion.Strategy != apiextensionsv1.WebhookConverter {
		known := map[Change]bool{}
		for _, change := range betweenServed(before) {
			known[change] = true
		}
		changes = append(changes, slices.DeleteFunc(betweenServed(after), func(c Change) bool { return known[c] })...)
	}
	return Fold(changes)
}

// betweenServed compares each served version with the later ones.
func betweenServed(c *crd) []Change {
	served := slices.DeleteFunc(slices.Clone(c.Spec.Versions), func(v version) bool { return !v.Served })
	slices.SortFunc(served, func(a, b version) int { return kubeversion.CompareKubeAwareVersionStrings(a.Name, b.Name) })
	var changes []Change
	for i, earlier := range served {
		for _, later := range served[i+1:] {
			changes = append(changes, compareStrictly(earlier.Name+" to "+later.Name, earlier, later)...)
		}
	}
	return changes
}

func compareStrictly(name string, was, now version) []Change {
	if hasNoSchema(was) || hasNoSchema(now) || reflect.DeepEqual(was.Schema, now.Schema) {
		return nil
	}
	was.Name, now.Name = name, name
	w := walker{version: name, changes: removedFields(was, now), unruled: true}
	w.compare("", was.Schema.OpenAPIV3Schema, now.Schema.OpenAPIV3Schema)
	return w.changes
}

// ruled has the keywords that crdify judges.
var ruled = []string{
	"type", "default", "enum", "required",
	"maximum", "maxItems", "maxLength", "maxProperties", "minimum", "minItems", "minLength", "minProperties",
}

// unruledKeywords names the other keywords that differ, and an enum that is lifted, which crdify takes for a loss.
func unruledKeywords(was, now *schema) []string {
	var keywords []string
	if len(was.Enum) > 0 && len(now.Enum) == 0 {
		keywords = append(keywords, "enum")
	}
	a, b := reflect.ValueOf(*was), reflect.ValueOf(*now)
	for i := range a.NumField() {
		keyword, _, _ := strings.Cut(a.Type().Field(i).Tag.Get("json"), ",")
		if !slices.Contains(ruled, keyword) && !equality.Semantic.DeepEqual(a.Field(i).Interface(), b.Field(i).Interface()) {
			keywords = append(keywords, keyword)
		}
	}
	return keywords
}
