package kinds

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/internal/apply/validity"
	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/payload"
)

const rbacGroup = "rbac.authorization.k8s.io"

// Refusal is a field for which a manifest cannot be applied.
type Refusal struct {
	Path Path
	// Reason continues the path as a sentence, such as "is required". It quotes no Secret's data.
	Reason string
	By     Refuser
}

// Refuser is who refuses a manifest.
type Refuser string

// The refusers, as the subject of a sentence.
const (
	ByServer Refuser = "the API server"
	ByCVO    Refuser = "the CVO"
	// ByApply refuses what the CVO's own way of writing gets past the server.
	ByApply Refuser = "`payload apply`"
)

// Inspection is what is wrong with a manifest by the rules that hold on every cluster.
type Inspection struct {
	// Fields is the result of [Kind.CheckFields].
	Fields []FieldProblem
	// Refusals has the rest: the rules on metadata and on CRDs, and the long-standing ones
	// of the kinds that payloads are mostly made of. A real server has more.
	Refusals []Refusal
	// Definition is the content of a CRD that is well formed.
	Definition *apiextensionsv1.CustomResourceDefinition
}

// Inspect checks m, whose pod is given if it is a workload. It is safe for concurrent use.
func (d Definitions) Inspect(m *payload.Manifest, pod *workload.Pod, release cvo.Version) Inspection {
	if ids.IsCRD(m.ID) && m.Version() == "v1" {
		return inspectCRD(m)
	}
	return Inspection{Fields: Lookup(GVKOf(m)).CheckFields(m), Refusals: d.refusals(m, pod, release)}
}

// inspectCRD reads m only once if its fields are in order. CRDs are most of a release's text.
func inspectCRD(m *payload.Manifest) Inspection {
	var result Inspection
	crd, err := crdcheck.DecodeExact(m.JSON())
	if err != nil {
		result.Fields = Lookup(GVKOf(m)).CheckFields(m)
		crd, err = crdcheck.Decode(m.Version(), m.JSON())
	}
	if err == nil {
		var r refusals
		r.metadata(crd.ObjectMeta)
		r.addAll(crdcheck.Violations(crd))
		result.Refusals, result.Definition = r, crd
	}
	return result
}

func (d Definitions) refusals(m *payload.Manifest, pod *workload.Pod, release cvo.Version) []Refusal {
	var r refusals
	r.identity(m, d, release)
	var resource anyResource
	if m.Decode(&resource) == nil {
		r.metadata(resource.Metadata)
	}
	switch kind := (GroupKind{m.ID.Group, m.ID.Kind}); {
	case pod != nil && !pod.Malformed:
		r.workload(m, pod)
	case kind == GroupKind{"", "Namespace"}:
		r.podSecurity(resource.Metadata.Labels)
	case kind == GroupKind{"config.openshift.io", "ClusterOperator"}:
		r.clusterOperator(m)
	default:
		r.byServer(validity.Content(m.Manifest))
	}
	return r
}

type refusals []Refusal

func (r *refusals) by(who Refuser, path Path, format string, args ...any) {
	*r = append(*r, Refusal{path, fmt.Sprintf(format, args...), who})
}

func (r *refusals) add(path Path, format string, args ...any) { r.by(ByServer, path, format, args...) }

func (r *refusals) byServer(found []validity.Refusal) {
	for _, f := range found {
		*r = append(*r, Refusal{f.Path, f.Reason, ByServer})
	}
}

func (r *refusals) check(path Path, value string, complaints []string) {
	r.byServer(validity.Value(path, value, complaints))
}

func (r *refusals) addAll(violations []crdcheck.Violation) {
	for _, v := range violations {
		r.add(v.Steps(), "%s", v.Reason)
	}
}

func (r *refusals) identity(m *payload.Manifest, d Definitions, release cvo.Version) {
	r.check(Path{"metadata", "name"}, m.ID.Name, d.nameComplaints(m, release))
	if d.LacksNamespace(m) {
		r.add(Path{"metadata", "namespace"}, "is required for the kind %s", m.ID.Kind)
	} else if namespace := d.Identity(m).Namespace; namespace != "" {
		r.check(Path{"metadata", "namespace"}, namespace, validation.IsDNS1123Label(namespace))
	}
}

// relaxedServiceNames is the Kubernetes minor version from which a Service's name may start with a digit.
const relaxedServiceNames = 36

func (d Definitions) nameComplaints(m *payload.Manifest, release cvo.Version) []string {
	name, kind := m.ID.Name, GroupKind{m.ID.Group, m.ID.Kind}
	minor, known := release.KubernetesMinor()
	switch {
	case kind == GroupKind{"", "Service"} && known && minor < relaxedServiceNames:
		return validation.IsDNS1035Label(name)
	case kind == GroupKind{"", "Service"}, kind == GroupKind{"", "Namespace"}:
		return validation.IsDNS1123Label(name)
	case kind == GroupKind{"batch", "CronJob"} && len(name) > 52: // its Jobs' names gain a suffix
		return []string{validation.MaxLenError(52)}
	case kind == GroupKind{"batch", "Job"} && len(name) > 63: // it becomes a label
		return []string{validation.MaxLenError(63)}
	case kind.Group == rbacGroup, kind.Group == "oauth.openshift.io", kind.Group == "image.openshift.io":
	case d.Of(m) != nil, AnyVersion(kind.Group, kind.Kind) != nil:
		return validation.IsDNS1123Subdomain(name)
	}
	return content.IsPathSegmentName(name)
}

func (r *refusals) metadata(meta metav1.ObjectMeta) {
	at := Path{"metadata"}
	r.byServer(validity.Metadata(at, meta))
	if meta.ResourceVersion != "" {
		r.add(at.Child("resourceVersion"), "must not be set on an object that is to be created")
	}
	for i, name := range meta.Finalizers {
		r.check(validity.Item(at, "finalizers", i), name, validation.IsQualifiedName(name))
	}
	for i, owner := range meta.OwnerReferences {
		// The CVO writes the reference to the ClusterVersion itself.
		if owner.Kind != "ClusterVersion" && slices.Contains([]string{owner.APIVersion, owner.Kind, owner.Name, string(owner.UID)}, "") {
			r.add(validity.Item(at, "ownerReferences", i), "must have an apiVersion, a kind, a name and a uid")
		}
	}
}
