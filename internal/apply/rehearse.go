package apply

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// rehearse returns what the server would make of s's object, or its refusal, with the takeover
// that the write needs. drops says that s.handover takes fields that the manifest lacks.
func (e *Engine) rehearse(ctx context.Context, s *step, owners *ownership, drops bool) (*unstructured.Unstructured, error) {
	after, err := e.apply(ctx, s, true)
	if err != nil && (IsTransient(err) || breaksSchema(err)) {
		return nil, err
	}
	if drops {
		dropped, refusal := e.tryHandover(ctx, s, s.handover)
		if errors.Is(refusal, errNoSchema) {
			s.result.Reason = "the fields that the takeover removes were not tried, because " + refusal.Error()
			return after, err
		}
		after, err = dropped, refusal
	}
	next := displace(s, owners, err)
	if next == nil {
		return after, err
	}
	after, refusal := e.tryHandover(ctx, s, next)
	if errors.Is(refusal, errNoSchema) {
		return nil, err
	}
	s.handover = next
	return after, refusal
}

// tryHandover is a dry run of a takeover and the apply after it. No request can span the two, so we merge
// with the server's own library and schema, and the server defaults, admits and validates the outcome.
func (e *Engine) tryHandover(ctx context.Context, s *step, next *handover) (*unstructured.Unstructured, error) {
	converter, err := e.typeConverter(ctx, s.resource)
	if err != nil {
		return nil, err
	}
	live := s.result.Live
	current, liveErr := converter.ObjectToTyped(intent(live, s.resource), typed.AllowDuplicates)
	desired, desiredErr := converter.ObjectToTyped(s.intent)
	if liveErr != nil || desiredErr != nil { // their text may quote a Secret
		e.discovery.schemas.Delete(s.resource.prefix)
		return nil, errNoSchema
	}
	version := fieldpath.APIVersion(live.GetAPIVersion())
	others := fieldpath.NewSet()
	managers := fieldpath.ManagedFields{}
	for _, entry := range next.managedFields {
		if isApplyBy(entry, e.options.FieldManager) {
			managers["us"] = fieldpath.NewVersionedSet(FieldsOf(entry), version, true)
		} else {
			others = others.Union(FieldsOf(entry))
		}
	}
	managers["others"] = fieldpath.NewVersionedSet(others, version, false)
	updater := (&merge.UpdaterBuilder{Converter: oneVersion{}, ReturnInputOnNoop: true}).BuildUpdater()
	merged, _, err := updater.Apply(current, desired, version, managers, "us", true)
	if err != nil {
		return nil, errNoSchema
	}
	object, _ := merged.AsValue().Unstructured().(map[string]any)
	return e.tryReplace(ctx, s, object)
}

// tryReplace is a dry run of replacing s's live object. It is a patch, to need no more permissions than an apply.
func (e *Engine) tryReplace(ctx context.Context, s *step, object map[string]any) (*unstructured.Unstructured, error) {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	live := s.result.Live
	replacement := intent(&unstructured.Unstructured{Object: object}, s.resource)
	replacement.SetResourceVersion(live.GetResourceVersion())
	// A field at the top that is to go becomes null.
	for name := range intent(live, s.resource).Object {
		if _, kept := replacement.Object[name]; !kept {
			replacement.Object[name] = nil
		}
	}
	var patch []operation
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	for _, name := range slices.Sorted(maps.Keys(replacement.Object)) {
		patch = append(patch, operation{"add", "/" + escape.Replace(name), replacement.Object[name]})
	}
	request := s.resource.at(e.client.Patch(types.JSONPatchType), s.result.Ref).
		Param("fieldManager", e.options.FieldManager).Param("dryRun", metav1.DryRunAll).
		Param("fieldValidation", metav1.FieldValidationIgnore)
	after, warnings, err := e.send(ctx, request, patch)
	s.result.Warnings = warnings
	if s.result.is("", "Secret") {
		err = withoutValues(err)
	}
	return after, e.explainNotFound(err, s.result.gvk())
}

// oneVersion takes the fields of every manager to be those of the version that is applied.
type oneVersion struct{}

func (oneVersion) Convert(value *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return value, nil
}

func (oneVersion) IsMissingVersionError(error) bool { return false }
