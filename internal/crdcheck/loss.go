package crdcheck

import (
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// LostFields returns the outermost fields that the server prunes when an object of one version is stored
// in another with no conversion webhook. Paths are as in [Change]; a final ".*" stands for unknown fields.
func LostFields(from, to apiextensionsv1.CustomResourceDefinitionVersion) []string {
	if hasNoSchema(from) || hasNoSchema(to) {
		return nil
	}
	return lostBelow("", from.Schema.OpenAPIV3Schema, to.Schema.OpenAPIV3Schema)
}

func lostBelow(path string, from, to *schema) []string {
	child := func(name string) string {
		if path == "" {
			return name
		}
		return path + "." + name
	}
	var lost []string
	for _, name := range slices.Sorted(maps.Keys(from.Properties)) {
		if (path == "" || to.XEmbeddedResource) && (name == "apiVersion" || name == "kind" || name == "metadata") {
			continue // the server keeps these whatever the schema says
		}
		was := from.Properties[name]
		if now, declared := to.Properties[name]; declared {
			lost = append(lost, lostBelow(child(name), &was, &now)...)
		} else if values := mapValues(to); values != nil {
			lost = append(lost, lostBelow(child(name), &was, values)...)
		} else if !keepsAnyKey(to) {
			lost = append(lost, child(name))
		}
	}
	if keepsAnyKey(from) && !keepsAnyKey(to) {
		lost = append(lost, child("*"))
	}
	if was, now := mapValues(from), mapValues(to); was != nil && now != nil {
		lost = append(lost, lostBelow(path+"[*]", was, now)...)
	}
	if from.Items != nil && from.Items.Schema != nil && to.Items != nil && to.Items.Schema != nil {
		lost = append(lost, lostBelow(path+"[*]", from.Items.Schema, to.Items.Schema)...)
	}
	return lost
}

func mapValues(s *schema) *schema {
	if s.AdditionalProperties == nil {
		return nil
	}
	return s.AdditionalProperties.Schema
}

func keepsAnyKey(s *schema) bool {
	return s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields ||
		s.AdditionalProperties != nil && (s.AdditionalProperties.Allows || s.AdditionalProperties.Schema != nil)
}
