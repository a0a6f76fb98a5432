// Package depend says what each manifest of a payload waits for: the objects
// without which it is refused, does not run, or never counts as done. Whether
// those come in time is a question for the task graph. Start with [NewIndex].
package depend

import (
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// Reason says why an object is needed.
type Reason int

// The reasons.
const (
	// Storage is a Namespace or CRD, without which the server refuses the manifest.
	Storage Reason = iota
	// Role is the role of a binding, which the server takes without it.
	Role
	// Account is the ServiceAccount of a pod.
	Account
	// Startup is anything else without which a pod does not start, or what makes that.
	Startup
	// Permission is a binding for a pod's ServiceAccount, or its role.
	Permission
	// Operator is the Deployment that reports a ClusterOperator's status, or its configuration.
	Operator
	// Backend is the Service of the manifest's own webhook, or the workload behind that.
	Backend
	// Admission is the backend of a webhook that the server calls before it creates the manifest's object.
	Admission
	// Maker is the operator that makes the manifest's Namespace.
	Maker
)

// Wait is one object that a manifest needs.
type Wait struct {
	Needed manifest.ID
	Reason Reason
	// Via are the manifests that make it so, such as a ClusterOperator's Deployment. A cluster
	// that lacks one of them does not wait. For [Admission], the first is the webhook.
	Via []*payload.Manifest
	// Doubtful is set if the manifest may get by without the object, as without one of its permissions.
	Doubtful bool

	// account is the ServiceAccount that a [Permission] is for.
	account manifest.ID
}

// Unless says on what condition a doubtful wait is no stall.
func (w Wait) Unless() string {
	if w.Reason == Maker {
		return "unless something other than that operator makes the namespace"
	}
	return "unless the operator can do without"
}

// Blocks reports whether the CVO is not done with m until the object exists.
func (w Wait) Blocks(m *payload.Manifest) bool {
	return w.Reason == Storage || w.Reason == Admission || w.Reason == Maker || IsClusterOperator(m.ID)
}

// Starves reports whether m is a Deployment that has no pods until the object exists. It passes
// its first health check, and fails those of later passes, which an update across run levels makes.
func (w Wait) Starves(m *payload.Manifest) bool {
	return isDeployment(m.ID) && !m.CreateOnly() && (w.Reason == Account || w.Reason == Startup)
}

// Renews reports a ClusterOperator's wait for its Deployment, for which that of the old release will not do.
func (w Wait) Renews() bool { return w.Reason == Operator && isDeployment(w.Needed) && !w.Doubtful }

// Index has the manifests of one cluster, or of all. It is not safe for concurrent use.
type Index struct {
	crds       kinds.Definitions
	providers  map[manifest.ID][]*payload.Manifest
	markers    map[manifest.ID][]*payload.Manifest
	pods       map[*payload.Manifest]*workload.Pod
	position   map[*payload.Manifest]int
	statusesOf map[string][]*payload.Manifest // ClusterOperators, by component
	// The maps below have only the first of manifests that are exactly alike.
	workloadsIn map[string][]*payload.Manifest // by namespace
	workloadsOf map[string][]*payload.Manifest // by component
	operators   map[string][]*payload.Manifest // Deployments, by the stem of their names
	bindings    map[manifest.ID][]binding      // by ServiceAccount
	makers      map[manifest.ID][]*payload.Manifest
	webhooks    map[*payload.Manifest][]webhook
	hooked      []*payload.Manifest // the keys of webhooks, in order

	waits map[*payload.Manifest][]Wait
}

// NewIndex reads manifests, among which crds are the CRDs.
func NewIndex(manifests []*payload.Manifest, crds kinds.Definitions) *Index {
	x := &Index{
		crds: crds, providers: map[manifest.ID][]*payload.Manifest{}, pods: map[*payload.Manifest]*workload.Pod{},
		workloadsIn: map[string][]*payload.Manifest{}, workloadsOf: map[string][]*payload.Manifest{},
		operators: map[string][]*payload.Manifest{}, bindings: map[manifest.ID][]binding{},
		makers: map[manifest.ID][]*payload.Manifest{}, webhooks: map[*payload.Manifest][]webhook{},
		statusesOf: map[string][]*payload.Manifest{}, position: map[*payload.Manifest]int{}, waits: map[*payload.Manifest][]Wait{},
		markers: map[manifest.ID][]*payload.Manifest{},
	}
	seen := map[string]bool{}
	for i, m := range manifests {
		x.position[m] = i
		id := crds.Identity(m)
		if m.Deletes() {
			x.markers[id] = append(x.markers[id], m)
			continue
		}
		x.providers[id] = append(x.providers[id], m)
		x.addWebhooks(m)
		if IsClusterOperator(id) {
			x.statusesOf[m.Component] = append(x.statusesOf[m.Component], m)
		}
		if ids.IsCRD(id) || seen[string(m.JSON())] {
			continue
		}
		if x.addWorkload(m) || x.addBinding(m) || x.addMaker(m) {
			seen[string(m.JSON())] = true
		}
	}
	return x
}

// Providers returns the manifests that create an object. The caller must not change the list.
func (x *Index) Providers(id manifest.ID) []*payload.Manifest { return x.providers[id] }

// Markers returns the deletion markers for an object. The caller must not change the list.
func (x *Index) Markers(id manifest.ID) []*payload.Manifest { return x.markers[id] }

// Waits returns what m needs, be it in the payload or not. The caller must not change the list.
func (x *Index) Waits(m *payload.Manifest) []Wait {
	waits, known := x.waits[m]
	if !known {
		waits = x.findWaits(m)
		x.waits[m] = waits
	}
	return waits
}

func (x *Index) findWaits(m *payload.Manifest) []Wait {
	waits := x.storageWaits(m)
	switch {
	case IsClusterOperator(m.ID):
		return append(waits, x.operatorWaits(m)...)
	case m.Deletes():
		return waits
	case workload.Is(m.ID):
		waits = append(waits, x.podWaits(m)...)
	case ids.IsBinding(m.ID):
		if role := readBinding(m).role; role.Name != "" {
			waits = append(waits, Wait{Needed: role, Reason: Role, Doubtful: true})
		}
	}
	return append(waits, x.webhookWaits(m)...)
}

// IsClusterOperator reports whether id is that of a ClusterOperator.
func IsClusterOperator(id manifest.ID) bool {
	return id.Group == "config.openshift.io" && id.Kind == "ClusterOperator"
}

func isDeployment(id manifest.ID) bool { return id.Group == "apps" && id.Kind == "Deployment" }
