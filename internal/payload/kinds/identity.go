package kinds

import (
	"slices"

	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// GroupKind names a kind in any version.
type GroupKind struct{ Group, Kind string }

// Definitions are the CRDs among some manifests, with every variant of each.
type Definitions map[GroupKind][]*CRD

// Define collects the CRDs among manifests, leaving out deletion markers and
// those too malformed to say what they define.
func Define(manifests []*payload.Manifest) Definitions {
	manifests = slices.DeleteFunc(slices.Clone(manifests), func(m *payload.Manifest) bool {
		return !ids.IsCRD(m.ID) || m.Deletes()
	})
	crds, _ := parallel.TryMap(manifests, NewCRD)
	d := Definitions{}
	for _, crd := range crds {
		if crd != nil {
			key := GroupKind{crd.Group, crd.Kind}
			d[key] = append(d[key], crd)
		}
	}
	return d
}

// Of returns the variants of the CRD that defines m's kind.
func (d Definitions) Of(m *payload.Manifest) []*CRD { return d[GroupKind{m.ID.Group, m.ID.Kind}] }

// otherClusterScoped are the built-in cluster-scoped kinds outside the table,
// which an allowlist may admit.
var otherClusterScoped = map[GroupKind]bool{
	{"", "Node"}: true, {"", "PersistentVolume"}: true,
	{"admissionregistration.k8s.io", "MutatingWebhookConfiguration"}:   true,
	{"admissionregistration.k8s.io", "MutatingAdmissionPolicy"}:        true,
	{"admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding"}: true,
	{"apiregistration.k8s.io", "APIService"}:                           true,
	{"networking.k8s.io", "IngressClass"}:                              true,
	{"node.k8s.io", "RuntimeClass"}:                                    true,
	{"storage.k8s.io", "CSIDriver"}:                                    true,
	{"storage.k8s.io", "StorageClass"}:                                 true,
}

// Identity returns the object that m means: its identity as written, less a
// namespace on a cluster-scoped kind.
func (d Definitions) Identity(m *payload.Manifest) manifest.ID {
	id := m.ID
	if id.Namespace == "" {
		return id
	}
	namespaced := !otherClusterScoped[GroupKind{id.Group, id.Kind}]
	if crds := d.Of(m); crds != nil {
		namespaced = crds[0].Namespaced
	} else if row := AnyVersion(id.Group, id.Kind); row != nil {
		namespaced = row.Namespaced
	}
	if !namespaced {
		id.Namespace = ""
	}
	return id
}

// otherNamespaced are the usual namespaced kinds outside the table.
var otherNamespaced = map[GroupKind]bool{
	{"", "Endpoints"}: true, {"", "LimitRange"}: true, {"", "PersistentVolumeClaim"}: true, {"", "Pod"}: true,
	{"", "ResourceQuota"}: true, {"apps", "ReplicaSet"}: true, {"apps", "StatefulSet"}: true,
	{"autoscaling", "HorizontalPodAutoscaler"}: true,
	{"coordination.k8s.io", "Lease"}:           true,
	{"monitoring.coreos.com", "PodMonitor"}:    true,
	{"networking.k8s.io", "Ingress"}:           true,
	{"route.openshift.io", "Route"}:            true,
}

// LacksNamespace reports that m names no namespace although its kind is known to need one.
func (d Definitions) LacksNamespace(m *payload.Manifest) bool {
	if m.ID.Namespace != "" {
		return false
	}
	if crds := d.Of(m); crds != nil {
		return !slices.ContainsFunc(crds, func(crd *CRD) bool { return crd.Identity.Scope != "Namespaced" })
	}
	row := AnyVersion(m.ID.Group, m.ID.Kind)
	return row != nil && row.Namespaced || otherNamespaced[GroupKind{m.ID.Group, m.ID.Kind}]
}
