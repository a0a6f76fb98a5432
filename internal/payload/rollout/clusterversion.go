package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/manifest"
)

// ClusterVersion describes the ClusterVersion of a hosted cluster. The zero
// value creates one with a new id, and leaves an existing one as it is.
type ClusterVersion struct {
	// File, if set, is the whole object. The fields below win over it.
	File *manifest.Manifest

	ClusterID            string
	BaselineCapabilities string
	// Capabilities are the additional ones. Nil says nothing; empty means none.
	Capabilities []string
}

// ValidateClusterID accepts an empty ID, or a UUID in its usual form.
func ValidateClusterID(id string) error {
	if id != "" && (uuid.Validate(id) != nil || len(id) != len(uuid.Nil.String())) {
		return fmt.Errorf("%q is not a UUID such as 1b4e28ba-2fa1-41d2-883f-0016d3cca427", id)
	}
	return nil
}

func (v ClusterVersion) object() (apply.Object, error) {
	o := apply.Object{Desired: newObject(clusterVersionRef)}
	if v.File != nil {
		if err := v.useFile(&o); err != nil {
			return o, err
		}
	}
	asked, _, _ := unstructured.NestedString(o.Desired.Object, "spec", "clusterID")
	asked = cmp.Or(v.ClusterID, asked)
	generated := uuid.NewString()
	o.Adjust = func(desired, live *unstructured.Unstructured) error {
		var id string
		if live != nil {
			id, _, _ = unstructured.NestedString(live.Object, "spec", "clusterID")
			// With no file to speak for the whole spec, what an earlier
			// run set must stay: a dropped baseline would enable everything.
			if spec, ok, _ := unstructured.NestedMap(live.Object, "spec"); ok && v.File == nil {
				desired.Object["spec"] = spec
				desired.SetLabels(live.GetLabels())
				desired.SetAnnotations(live.GetAnnotations())
			}
		}
		if id != "" && asked != "" && id != asked {
			return fmt.Errorf("the cluster's spec.clusterID is %s, not %s, and a cluster ID is never changed; is this the right cluster?", id, asked)
		}
		return v.set(desired, cmp.Or(id, asked, generated))
	}
	return o, nil
}

// validate refuses a ClusterVersion that the schema of the selected CRD does not allow. A server
// dry run cannot do that on a new cluster, where the CRD is not there yet.
func (v ClusterVersion) validate(o apply.Object, definitions kinds.Definitions) error {
	gvk := o.Desired.GroupVersionKind()
	crds := definitions[kinds.GroupKind{Group: gvk.Group, Kind: gvk.Kind}]
	if crds == nil {
		return nil
	}
	crd := crds[0].Manifest
	var body apiextensionsv1.CustomResourceDefinition
	if err := crd.Decode(&body); err != nil {
		return err
	}
	i := slices.IndexFunc(body.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Name == gvk.Version && v.Served
	})
	if i < 0 {
		return diag.Errorf(crd.Pos, "the ClusterVersion CRD does not serve version %s", gvk.Version)
	}
	validator, err := crdcheck.NewValidator(body.Spec.Versions[i])
	if err != nil {
		return diag.Errorf(crd.Pos, "%w", err)
	}
	desired := o.Desired.DeepCopy()
	if err := o.Adjust(desired, nil); err != nil {
		return err
	}
	verdict := validator.Check(desired.Object)
	var problems []string
	for _, violation := range verdict.Invalid {
		problems = append(problems, violation.String())
	}
	for _, path := range verdict.Pruned { // server-side apply refuses an unknown field
		problems = append(problems, path+" is not a field of its schema")
	}
	if problems == nil {
		return nil
	}
	err = fmt.Errorf("the CRD that this feature set selects (%s) does not allow the ClusterVersion: %s",
		crd.Pos, strings.Join(problems, "; "))
	if v.File != nil {
		return diag.Errorf(v.File.Pos, "%w", err)
	}
	return err
}

func (v ClusterVersion) useFile(o *apply.Object) error {
	if m := v.File; m.ID.Kind != clusterVersionRef.Kind || m.ID.Name != clusterVersionRef.Name || m.APIVersion != configV1 {
		return diag.Errorf(m.Pos, "the CVO reads only the %s ClusterVersion named %q", configV1, clusterVersionRef.Name)
	}
	given, err := asWritten(v.File)
	if err != nil {
		return err
	}
	annotations := given.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	o.Source = v.File.Pos.String()
	o.Desired.SetAnnotations(annotations)
	o.Desired.SetLabels(given.GetLabels())
	if spec := given.Object["spec"]; spec != nil {
		// Go writes null for unset fields, even those that this feature set's CRD lacks.
		o.Desired.Object["spec"] = withoutNulls(spec)
	}
	return nil
}

func (v ClusterVersion) set(desired *unstructured.Unstructured, id string) error {
	err := unstructured.SetNestedField(desired.Object, id, "spec", "clusterID")
	if err == nil && v.BaselineCapabilities != "" {
		err = unstructured.SetNestedField(desired.Object, v.BaselineCapabilities, "spec", "capabilities", "baselineCapabilitySet")
	}
	if err == nil && v.Capabilities != nil {
		names := slices.Compact(slices.Sorted(slices.Values(v.Capabilities)))
		err = unstructured.SetNestedStringSlice(desired.Object, names, "spec", "capabilities", "additionalEnabledCapabilities")
	}
	return err
}

// withoutNulls drops the null fields of value, in place.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if withoutNulls(field) == nil {
				delete(value, name)
			}
		}
	case []any:
		for _, item := range value {
			withoutNulls(item)
		}
	}
	return value
}
