// Package validity has the long-standing rules by which every API server refuses an object of a built-in kind.
// It needs no cluster, and a real server has more rules. Those for CRDs are in crdcheck.
//
// [Content] judges a whole manifest, and the other functions judge a part that starts at a given path.
package validity

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/manifest"
)

// Path leads to a field.
type Path = document.FieldPath

// Refusal is a field for which the server refuses an object.
type Refusal struct {
	Path Path
	// Reason continues the path as a sentence, such as "is required". It quotes no Secret's data.
	Reason string
}

func (r Refusal) String() string { return r.Path.String() + " " + r.Reason }

// Content checks a role, a binding, a Service, a ConfigMap, a Secret, a policy or webhooks, except for metadata. It finds
// nothing in another kind, or in a manifest that has a value of the wrong type.
func Content(m *manifest.Manifest) []Refusal {
	var r refusals
	switch group, kind := m.ID.Group, m.ID.Kind; {
	case group == rbacv1.GroupName && strings.HasSuffix(kind, "Role"):
		r.role(m)
	case group == rbacv1.GroupName && strings.HasSuffix(kind, "RoleBinding"):
		r.binding(m)
	case group == "" && kind == "Service":
		r.service(m)
	case group == "" && (kind == "ConfigMap" || kind == "Secret"):
		r.data(m)
	case group == "networking.k8s.io" && kind == "NetworkPolicy":
		r.networkPolicy(m)
	case group == "policy" && kind == "PodDisruptionBudget":
		r.disruptionBudget(m)
	case group == "admissionregistration.k8s.io" && m.Version() == "v1" && strings.HasSuffix(kind, "WebhookConfiguration"):
		r.webhooks(m)
	}
	return r
}

// Metadata checks labels and annotations.
func Metadata(at Path, meta metav1.ObjectMeta) []Refusal {
	var r refusals
	r.labelsAndAnnotations(at, meta)
	return r
}

// Labels checks the keys and values of labels.
func Labels(at Path, labels map[string]string) []Refusal {
	var r refusals
	r.labels(at, labels)
	return r
}

// Value returns the first complaint of one of Kubernetes' validators about value, without its regular expression.
func Value(at Path, value string, complaints []string) []Refusal {
	if len(complaints) == 0 {
		return nil
	}
	complaint, _, _ := strings.Cut(complaints[0], " (e.g.")
	return []Refusal{{at, fmt.Sprintf("cannot be %q: %s", value, complaint)}}
}

type refusals []Refusal

func (r *refusals) add(at Path, format string, args ...any) {
	*r = append(*r, Refusal{at, fmt.Sprintf(format, args...)})
}

func (r *refusals) check(at Path, value string, complaints []string) {
	*r = append(*r, Value(at, value, complaints)...)
}

func (r *refusals) require(at Path, value string) {
	if value == "" {
		r.add(at, "is required")
	}
}

func (r *refusals) labelsAndAnnotations(at Path, meta metav1.ObjectMeta) {
	r.labels(at.Child("labels"), meta.Labels)
	at = at.Child("annotations")
	for _, key := range slices.Sorted(maps.Keys(meta.Annotations)) {
		r.check(at.Child(key), key, validation.IsQualifiedName(strings.ToLower(key)))
	}
	if apivalidation.ValidateAnnotationsSize(meta.Annotations) != nil {
		r.add(at, "must have at most %d bytes", apivalidation.TotalAnnotationSizeLimitB)
	}
}

func (r *refusals) labels(at Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		r.check(at.Child(key), key, validation.IsQualifiedName(key))
		r.check(at.Child(key), labels[key], validation.IsValidLabelValue(labels[key]))
	}
}

// Item returns the path of an item of the list that is a field of parent.
func Item(parent Path, list string, i int) Path { return parent.Child(list).Child(strconv.Itoa(i)) }
