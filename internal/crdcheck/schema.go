package crdcheck

import (
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/crdify/pkg/config"
	"sigs.k8s.io/crdify/pkg/validations"
	"sigs.k8s.io/crdify/pkg/validations/property"
)

// walker visits the fields that two schemas share. crdify's own runner copies
// each field's whole subtree, which is too slow for hundreds of CRDs, so only
// the fields that differ are handed to its checks.
type walker struct {
	version string
	changes []Change
	// unruled makes it also list the keywords that change harmlessly, and for which crdify has no rule.
	unruled bool
}

func (w *walker) compare(path string, was, now *schema) {
	if was == nil || now == nil {
		return
	}
	if a, b := ownKeywords(was), ownKeywords(now); !reflect.DeepEqual(a, b) {
		w.compareKeywords(path, a, b)
	}
	for name, a := range was.Properties {
		if b, ok := now.Properties[name]; ok {
			w.compare(child(path, name), &a, &b)
		}
	}
	if was.Items != nil && now.Items != nil {
		w.compare(path+"[*]", was.Items.Schema, now.Items.Schema)
	}
	if was.AdditionalProperties != nil && now.AdditionalProperties != nil {
		w.compare(path+"[*]", was.AdditionalProperties.Schema, now.AdditionalProperties.Schema)
	}
}

func child(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// ownKeywords is a shallow copy of s without its children and documentation.
func ownKeywords(s *schema) *schema {
	own := *s
	own.Properties, own.Items, own.AdditionalProperties = nil, nil, nil
	own.Description, own.Title, own.Example, own.ExternalDocs = "", "", nil, nil
	return &own
}

type keywordCheck interface {
	validations.Validation
	validations.Comparator[schema]
}

func (w *walker) compareKeywords(path string, was, now *schema) {
	add := func(kind Kind, path, detail string) {
		w.changes = append(w.changes, Change{Kind: kind, Version: w.version, Path: path, Detail: detail})
	}
	run := func(kind Kind, checks ...keywordCheck) {
		for _, check := range checks {
			check.SetEnforcement(config.EnforcementPolicyError)
			for _, finding := range check.Compare(was, now).Errors {
				add(kind, path, strings.Replace(finding, " : ", ": ", 1))
			}
		}
	}
	normalizeLiterals(was)
	normalizeLiterals(now)

	run(TypeChanged, &property.Type{})
	run(DefaultChanged, &property.Default{})
	run(LimitTightened,
		&property.Maximum{}, &property.MaxItems{}, &property.MaxLength{}, &property.MaxProperties{},
		&property.Minimum{}, &property.MinItems{}, &property.MinLength{}, &property.MinProperties{})
	// crdify takes an enum that is lifted altogether for the loss of its values.
	if len(now.Enum) > 0 {
		run(EnumNarrowed, &property.Enum{EnumConfig: property.EnumConfig{AdditionPolicy: property.AdditionPolicyAllow}})
	}
	// crdify lists new required fields in random order, in one finding.
	for _, name := range now.Required {
		if !slices.Contains(was.Required, name) {
			add(RequiredAdded, child(path, name), "is now required")
		}
	}
	for _, detail := range otherConstraints(was, now) {
		add(ConstraintChanged, path, detail)
	}
	if w.unruled {
		for _, keyword := range unruledKeywords(was, now) {
			add(ConstraintChanged, path, keyword+" changes")
		}
	}
}

// normalizeLiterals gives literal values one encoding, since crdify compares their bytes
// and a server does not escape or order JSON as a file does.
func normalizeLiterals(s *schema) {
	canonical := func(literal apiextensionsv1.JSON) apiextensionsv1.JSON {
		value := jsontext.Value(literal.Raw).Clone()
		if value.Canonicalize(jsontext.CanonicalizeRawInts(false)) != nil {
			return literal
		}
		return apiextensionsv1.JSON{Raw: value}
	}
	if s.Default != nil {
		s.Default = new(canonical(*s.Default))
	}
	s.Enum = slices.Clone(s.Enum)
	for i, value := range s.Enum {
		s.Enum[i] = canonical(value)
	}
}

// otherConstraints names what crdify calls unhandled changes, leaving out
// those that can only admit more than before.
func otherConstraints(was, now *schema) []string {
	var details []string
	note := func(changed bool, detail string) {
		if changed {
			details = append(details, detail)
		}
	}
	newlySet := func(was, now any) bool {
		return !reflect.ValueOf(now).IsZero() && !reflect.DeepEqual(was, now)
	}
	note(newlySet(was.Pattern, now.Pattern), "pattern is now "+now.Pattern)
	note(newlySet(was.Format, now.Format), "format is now "+now.Format)
	note(newlySet(was.MultipleOf, now.MultipleOf), "multipleOf changed")
	note(newlySet(was.ExclusiveMaximum, now.ExclusiveMaximum), "the maximum is now exclusive")
	note(newlySet(was.ExclusiveMinimum, now.ExclusiveMinimum), "the minimum is now exclusive")
	note(newlySet(was.AllOf, now.AllOf), "allOf changed")
	note(newlySet(was.AnyOf, now.AnyOf), "anyOf changed")
	note(newlySet(was.OneOf, now.OneOf), "oneOf changed")
	note(newlySet(was.Not, now.Not), "not changed")
	note(newlySet(was.XEmbeddedResource, now.XEmbeddedResource), "must now be a Kubernetes object")
	note(was.Nullable && !now.Nullable, "may no longer be null")
	note(ptr.Deref(was.XPreserveUnknownFields, false) && !ptr.Deref(now.XPreserveUnknownFields, false),
		"unknown fields are no longer preserved")

	// Only sets and maps constrain a list: their items or keys must be unique.
	listType := ptr.Deref(now.XListType, "atomic")
	note(listType != "atomic" && newlySet(was.XListType, now.XListType), "list type is now "+listType)
	note(len(was.XListMapKeys) > 0 && newlySet(was.XListMapKeys, now.XListMapKeys),
		"list keys are now "+strings.Join(now.XListMapKeys, ", "))

	for _, rule := range now.XValidations {
		known := slices.ContainsFunc(was.XValidations, func(old apiextensionsv1.ValidationRule) bool {
			return oneLine(old.Rule) == oneLine(rule.Rule)
		})
		note(!known, "new validation rule "+oneLine(rule.Rule))
	}
	return details
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
