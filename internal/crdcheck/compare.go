package crdcheck

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/crdify/pkg/config"
	"sigs.k8s.io/crdify/pkg/validations"
	"sigs.k8s.io/crdify/pkg/validations/crd/existingfieldremoval"
)

type (
	crd     = apiextensionsv1.CustomResourceDefinition
	version = apiextensionsv1.CustomResourceDefinitionVersion
	schema  = apiextensionsv1.JSONSchemaProps
)

// Compare lists what replacing before with after can break, in the order of
// [Fold]. Neither argument is modified. The stored versions are those in the
// status of before or, as in a file, just its storage version.
func Compare(before, after *apiextensionsv1.CustomResourceDefinition) []Change {
	var changes []Change
	if before.Spec.Scope != after.Spec.Scope {
		detail := fmt.Sprintf("scope changes from %s to %s", before.Spec.Scope, after.Spec.Scope)
		changes = append(changes, Change{Kind: ScopeChanged, Detail: detail})
	}
	for _, name := range before.Status.StoredVersions {
		if validations.GetCRDVersionByName(after, name) == nil {
			changes = append(changes, Change{Kind: StoredVersionDropped, Version: name})
		}
	}
	for _, was := range before.Spec.Versions {
		now := validations.GetCRDVersionByName(after, was.Name)
		if was.Storage && now == nil {
			changes = append(changes, Change{Kind: StoredVersionDropped, Version: was.Name})
		}
		if was.Served && (now == nil || !now.Served) {
			changes = append(changes, Change{Kind: ServedVersionRemoved, Version: was.Name})
		}
		if now != nil {
			changes = append(changes, compareSchemas(was, *now)...)
		}
	}
	return Fold(changes)
}

// CompareJSON is [Compare] for two apiextensions.k8s.io/v1 CRDs in JSON.
// Identical input is not decoded.
func CompareJSON(before, after []byte) ([]Change, error) {
	if bytes.Equal(before, after) {
		return nil, nil
	}
	var was, now crd
	if err := json.Unmarshal(before, &was); err != nil {
		return nil, fmt.Errorf("decode the earlier CRD: %w", err)
	}
	if err := json.Unmarshal(after, &now); err != nil {
		return nil, fmt.Errorf("decode the later CRD: %w", err)
	}
	return Compare(&was, &now), nil
}

func compareSchemas(was, now version) []Change {
	// Without a schema there is nothing to compare, and crdify would panic.
	if slices.ContainsFunc([]version{was, now}, hasNoSchema) || reflect.DeepEqual(was.Schema, now.Schema) {
		return nil
	}
	w := walker{version: was.Name, changes: removedFields(was, now)}
	w.compare("", was.Schema.OpenAPIV3Schema, now.Schema.OpenAPIV3Schema)
	return w.changes
}

func hasNoSchema(v version) bool { return v.Schema == nil || v.Schema.OpenAPIV3Schema == nil }

// removedFields runs the very check that enforces a CompatibilityRequirement,
// so that a prediction and the later verdict agree.
func removedFields(was, now version) []Change {
	alone := func(v version) *crd {
		return &crd{Spec: apiextensionsv1.CustomResourceDefinitionSpec{Versions: []version{v}}}
	}
	var check existingfieldremoval.ExistingFieldRemoval
	check.SetEnforcement(config.EnforcementPolicyError)
	var changes []Change
	for _, finding := range check.Compare(alone(was), alone(now)).Errors {
		if change, ok := ParseRemovedField(finding); ok {
			changes = append(changes, change)
		}
	}
	return changes
}
