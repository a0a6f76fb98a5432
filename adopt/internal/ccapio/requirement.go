package ccapio

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purser/purser/internal/apply"
)

var requirementGVK = schema.GroupVersionKind{
	Group: "apiextensions.openshift.io", Version: "v1alpha1", Kind: "CompatibilityRequirement",
}

// RequirementName is the name of the requirement that CCAPIO makes when it releases a CRD.
func RequirementName(crd string) string { return "ccapio-" + crd }

// Requirement is a CompatibilityRequirement, without the CRD that it holds.
type Requirement struct {
	Name string
	// CRD is empty until the requirement has taken effect.
	CRD string
	// Action is Deny or Warn, or empty if writes of the CRD are not checked.
	Action     string
	Compatible apply.Condition
}

func requirementOf(u *unstructured.Unstructured) Requirement {
	r := Requirement{Name: u.GetName(), Compatible: apply.ConditionOf(u, "Compatible")}
	r.CRD, _, _ = unstructured.NestedString(u.Object, "status", "crdName")
	r.Action, _, _ = unstructured.NestedString(u.Object, "spec", "customResourceDefinitionSchemaValidation", "action")
	return r
}

// Guards reports whether CCAPIO's own requirement for a CRD is in effect, so
// that a dry run speaks for CCAPIO.
func Guards(ctx context.Context, engine *apply.Engine, crd string) (bool, error) {
	live, err := engine.Get(ctx, apply.Ref{
		APIVersion: requirementGVK.GroupVersion().String(), Kind: requirementGVK.Kind, Name: RequirementName(crd),
	})
	if apply.IsNotServed(err) {
		return false, nil
	}
	if live == nil {
		return false, err
	}
	r := requirementOf(live)
	return r.CRD == crd && r.Action != "", nil
}

// Requirements lists everybody's requirements: none where their API is not served.
func Requirements(ctx context.Context, engine *apply.Engine) ([]Requirement, error) {
	items, err := engine.List(ctx, requirementGVK, "")
	if apply.IsNotServed(err) {
		return nil, nil
	}
	var all []Requirement
	for i := range items {
		all = append(all, requirementOf(&items[i]))
	}
	return all, err
}
