package crdcheck

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// Validator judges objects by the schema of one version of a CRD as the API server
// does, except that it evaluates no CEL rule. It is safe for concurrent use.
type Validator struct {
	schema  *structural.Structural // nil accepts everything
	openAPI *spec.Schema
	hasCEL  bool
}

// Verdict is what a schema makes of an object. It never holds one of the object's values.
type Verdict struct {
	// Invalid has the reasons for which the server refuses the object, sorted by path.
	Invalid []Violation
	// Pruned has the paths of the fields that the server drops.
	Pruned []string
}

// Violation is a field that breaks its schema.
type Violation struct {
	// Path is written as the server does, such as spec.ports[0].name.
	Path string
	// Reason continues the path as a sentence, such as "is required".
	Reason string
}

func (v Violation) String() string { return cmp.Or(v.Path, "the object") + " " + v.Reason }

// Steps returns the keys and list indexes of the path.
func (v Violation) Steps() []string {
	var steps []string
	for text := v.Path; text != ""; {
		var step string
		if inner, bracketed := strings.CutPrefix(text, "["); bracketed {
			step, text, _ = strings.Cut(inner, "]")
		} else if end := strings.IndexAny(text, ".["); end >= 0 {
			step, text = text[:end], text[end:]
		} else {
			step, text = text, ""
		}
		steps, text = append(steps, step), strings.TrimPrefix(text, ".")
	}
	return steps
}

// NewValidator prepares the schema of a version.
func NewValidator(version apiextensionsv1.CustomResourceDefinitionVersion) (*Validator, error) {
	if hasNoSchema(version) {
		return &Validator{}, nil
	}
	s, err := structuralOf(version.Schema.OpenAPIV3Schema)
	if err != nil {
		return nil, fmt.Errorf("read the schema of version %s: %w", version.Name, err)
	}
	v := &Validator{schema: s, openAPI: s.ToKubeOpenAPI()}
	(&structural.Visitor{Structural: func(s *structural.Structural) bool {
		v.hasCEL = v.hasCEL || len(s.XValidations) > 0
		return false
	}}).Visit(s)
	return v, nil
}

func structuralOf(root *schema) (*structural.Structural, error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(root, &internal, nil); err != nil {
		return nil, err
	}
	return structural.NewStructural(&internal)
}

// HasCEL reports whether the schema has rules that [Validator.Check] leaves out.
func (v *Validator) HasCEL() bool { return v.hasCEL }

// Check prunes, defaults and validates a copy of object, whose values must be those of decoded JSON.
// To judge a write that cannot set the status, leave the status out of object.
func (v *Validator) Check(object map[string]any) Verdict {
	if v.schema == nil {
		return Verdict{}
	}
	object = runtime.DeepCopyJSON(object)
	verdict := Verdict{
		Pruned: pruning.PruneWithOptions(object, v.schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}),
	}
	fillDefaults(object, v.schema)
	for _, err := range validate.NewSchemaValidator(v.openAPI, nil, "", strfmt.Default).Validate(object).Errors {
		verdict.Invalid = append(verdict.Invalid, violationOf(err))
	}
	for _, err := range listtype.ValidateListSetsAndMaps(nil, v.schema, object) {
		verdict.Invalid = append(verdict.Invalid, Violation{err.Field, "repeats an earlier item of the list"})
	}
	slices.SortFunc(verdict.Invalid, func(a, b Violation) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Reason, b.Reason))
	})
	verdict.Invalid = slices.Compact(verdict.Invalid)
	return verdict
}

// violationOf rewords an error of the validator, some of which quote the value.
func violationOf(err error) Violation {
	failed, ok := errors.AsType[*openapierrors.Validation](err)
	if !ok { // allOf, anyOf, oneOf and not give `"path" must ...`
		path, reason, found := strings.Cut(strings.TrimPrefix(err.Error(), `"`), `" must `)
		if !found {
			return Violation{Reason: "does not fit the schema"}
		}
		return Violation{strings.TrimPrefix(path, "."), "must " + reason}
	}
	reason := strings.TrimPrefix(failed.Error(), failed.Name+" in "+failed.In+" ")
	if failed.Code() == openapierrors.InvalidTypeCode {
		reason, _, _ = strings.Cut(reason, ": ")
		reason = strings.TrimSuffix(reason, ", because")
	}
	return Violation{strings.TrimPrefix(failed.Name, "."), reason}
}

// fillDefaults gives missing fields their defaults, and treats a null that is not allowed as
// missing. The server's own package for this would bring CEL into the module.
func fillDefaults(value any, s *structural.Structural) {
	if s == nil {
		return
	}
	switch value := value.(type) {
	case map[string]any:
		for name, field := range s.Properties {
			if _, has := value[name]; !has && field.Default.Object != nil {
				value[name] = runtime.DeepCopyJSONValue(field.Default.Object)
			}
		}
		for name := range value {
			field := fieldSchema(s, name)
			if value[name] == nil && field != nil && !field.Nullable {
				delete(value, name)
				if field.Default.Object != nil {
					value[name] = runtime.DeepCopyJSONValue(field.Default.Object)
				}
			}
			fillDefaults(value[name], field)
		}
	case []any:
		for i := range value {
			if value[i] == nil && s.Items != nil && !s.Items.Nullable {
				value[i] = runtime.DeepCopyJSONValue(s.Items.Default.Object)
			}
			fillDefaults(value[i], s.Items)
		}
	}
}

func fieldSchema(s *structural.Structural, name string) *structural.Structural {
	if field, declared := s.Properties[name]; declared {
		return &field
	}
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Structural
	}
	return nil
}
