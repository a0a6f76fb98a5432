package apply

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/document"
)

// Condition is one item of an object's status.conditions.
type Condition struct{ Status, Reason, Message string }

// ConditionOf returns live's condition of a type, or the zero value.
func ConditionOf(live *unstructured.Unstructured, conditionType string) Condition {
	value, _, _ := unstructured.NestedFieldNoCopy(live.Object, "status", "conditions")
	list, _ := value.([]any)
	for _, item := range list {
		if c, ok := item.(map[string]any); ok && c["type"] == conditionType {
			var found Condition
			found.Status, _ = c["status"].(string)
			found.Reason, _ = c["reason"].(string)
			found.Message, _ = c["message"].(string)
			return found
		}
	}
	return Condition{}
}

// awaitEstablished waits until s's object, if it is a CRD, is served under the names it asks for.
func (e *Engine) awaitEstablished(ctx context.Context, s *step) error {
	r := &s.result
	if !r.isCRD() || s.Delete || r.Action == Skipped || r.Live == nil || !r.Wrote() && established(r.Live) == nil {
		return nil
	}
	// Conditions do not say which spec they judge, so a refusal counts only
	// when the server has had time to withdraw it.
	const triesForRefusal = 8
	tries := 0
	policy := func(tries int, err error) bool {
		_, pending := errors.AsType[pendingError](err)
		return pending || IsNotServed(err) || e.options.Attempts == 0 || tries < e.options.Attempts
	}
	return poll(ctx, e.announce(s, policy), func() error {
		if established(r.Live) == nil {
			return e.discoverable(ctx, r.Live)
		}
		live, err := e.get(ctx, s.resource, r.Ref)
		if err != nil {
			return err
		}
		if live == nil {
			return errors.New("it was deleted before it was established")
		}
		r.Live = live
		if c := ConditionOf(live, "NamesAccepted"); c.Status == "False" {
			tries++
			if tries >= triesForRefusal {
				return fmt.Errorf("its names are not accepted: %s: %s", c.Reason, c.Message)
			}
		}
		if err := established(live); err != nil {
			return err
		}
		return e.discoverable(ctx, live)
	})
}

// discoverable returns an error until discovery, which lags a little, lists each version that crd serves.
func (e *Engine) discoverable(ctx context.Context, crd *unstructured.Unstructured) error {
	id := crdcheck.IdentifyObject(crd.Object)
	for _, version := range id.Versions {
		if version.Served {
			gvk := schema.GroupVersionKind{Group: id.Group, Version: version.Name, Kind: id.Names.Kind}
			if _, err := e.resolve(ctx, gvk); err != nil {
				return err
			}
		}
	}
	return nil
}

func established(crd *unstructured.Unstructured) error {
	asked, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "names")
	accepted, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "status", "acceptedNames")
	if !document.Equal(asked, accepted) {
		return pendingError("its names are not accepted yet")
	}
	if ConditionOf(crd, "Established").Status != "True" {
		return pendingError("it is not Established yet")
	}
	return nil
}
