package adopt

import (
	"context"
	"fmt"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/purser/purser/adopt/internal/ccapio"
	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/adopt/internal/marks"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/parallel"
)

// survey is what a plan knows of the cluster. The zero value is an empty cluster.
type survey struct {
	ccapio Detection
	api    ccapio.ClusterAPI
	// released holds the names on the unmanaged list that CCAPIO has shown to have let go of.
	released []string
	// names holds the name of every CRD, and crds those that were read in full.
	names    []string
	crds     []liveCRD
	backends crd.Backends
}

type liveCRD struct {
	crd.CRD
	object *unstructured.Unstructured
}

// crd returns the live CRD called name, which is zero if there is none.
func (s *survey) crd(name string) *liveCRD {
	for i := range s.crds {
		if s.crds[i].Name() == name {
			return &s.crds[i]
		}
	}
	return &liveCRD{}
}

// isLegacy reports whether CCAPIO of OpenShift 4.21 or earlier manages a live CRD. Where a
// later CCAPIO runs, a CRD without its marks is one that OpenShift no longer ships.
func (s *survey) isLegacy(live metav1.Object) bool {
	return !s.api.HasStatus() && marks.ByLegacyCCAPIO(live)
}

// rewritten reports whether CCAPIO has written an adopted CRD again, and has not released it since.
func (s *survey) rewritten(live metav1.Object) bool {
	return marks.RewrittenByCCAPIO(live) && !slices.Contains(s.released, live.GetName())
}

// releasedOf returns those of names that CCAPIO's revision or one of its requirements shows it to have let go of.
func releasedOf(ctx context.Context, engine *apply.Engine, api *ccapio.ClusterAPI, names []string) []string {
	return slices.DeleteFunc(parallel.Map(names, func(name string) string {
		if api.Released(name) {
			return name
		}
		if guarded, _ := ccapio.Guards(ctx, engine, name); guarded { // a failed read proves nothing either
			return name
		}
		return ""
	}), func(name string) bool { return name == "" })
}

// readCluster detects CCAPIO, and reads the CRDs for which wanted is true.
func readCluster(
	ctx context.Context, engine *apply.Engine, presence Presence, wanted func(metav1.Object) bool,
) (*survey, error) {
	s := &survey{}
	err := engine.Ping(ctx)
	// The list comes before the CRDs, so that an acknowledgement covers what is read after it.
	if err == nil && presence != Off {
		s.api, err = ccapio.Read(ctx, engine)
	}
	if err != nil {
		return nil, err
	}
	all, err := engine.ListMetadata(ctx, crd.GVK)
	if err != nil {
		return nil, err
	}
	s.released = releasedOf(ctx, engine, &s.api, s.api.Spec.Unmanaged)
	marked, legacy := 0, 0
	var refs []apply.Ref
	for i := range all {
		live := &all[i]
		s.names = append(s.names, live.Name)
		if marks.ByCCAPIO(live) {
			marked++
		} else if s.isLegacy(live) {
			legacy++
		}
		if wanted(live) {
			refs = append(refs, apply.Ref{APIVersion: crd.GVK.GroupVersion().String(), Kind: crd.GVK.Kind, Name: live.Name})
		}
	}
	s.ccapio.Present, s.ccapio.Reason = detect(presence, &s.api, marked, legacy)
	s.ccapio.Known = true
	objects, err := engine.Read(ctx, refs)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		view, err := crd.Of(object)
		if err != nil {
			return nil, err
		}
		if object != nil {
			s.crds = append(s.crds, liveCRD{view, object})
		}
	}
	return s, nil
}

func detect(presence Presence, api *ccapio.ClusterAPI, marked, legacy int) (present bool, reason string) {
	switch {
	case presence != Auto:
		return presence == On, "detection is overridden"
	case api.HasStatus():
		return true, "the ClusterAPI object has a status"
	case marked > 0:
		return true, fmt.Sprintf("its label, annotation or field manager is on %d of the CRDs", marked)
	case legacy > 0:
		return true, fmt.Sprintf("it installed %d of the CRDs, as it does up to OpenShift 4.21", legacy)
	case api.Served:
		return false, "no ClusterAPI object has a status, and no CRD has its label, annotation or field manager"
	}
	return false, "the kind ClusterAPI is not served, and no CRD has its label, annotation or field manager"
}

// survey reads the bundle's CRDs, those whose names could clash with theirs,
// and those whose objects the bundle's webhooks must leave alone.
func (a *adoption) survey(ctx context.Context) (*survey, error) {
	if a.engine == nil {
		return &survey{ccapio: Detection{Reason: "no cluster was contacted"}}, nil
	}
	groups := map[string]bool{}
	services := []types.NamespacedName{a.conversionService}
	for _, in := range a.bundle.crds() {
		groups[in.crd.Spec.Group] = true
		services = append(services, in.crd.Spec.Conversion.Endpoint().Service.Key())
	}
	hasWebhooks := len(a.bundle.webhooks()) > 0
	s, err := readCluster(ctx, a.engine, a.CCAPIO, func(live metav1.Object) bool {
		return groups[crd.Group(live.GetName())] || hasWebhooks && isClusterAPI(live)
	})
	if err != nil {
		return nil, err
	}
	if a.CCAPIO != Auto {
		s.ccapio.Reason += a.hint("CCAPIO=" + string(a.CCAPIO))
	}
	// A live webhook that stays decides whether the storage version may move.
	for _, in := range a.bundle.crds() {
		if live := s.crd(in.crd.Name()); live.Storage() != in.crd.Storage() {
			services = append(services, live.Spec.Conversion.Endpoint().Service.Key())
		}
	}
	s.backends = crd.Backends{}
	for _, service := range services {
		if _, known := s.backends[service]; !known && isServiceName(service) {
			s.backends[service], err = probe(ctx, a.engine, service)
			if err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// isClusterAPI reports whether CCAPIO or an adopter installed a live CRD.
func isClusterAPI(live metav1.Object) bool {
	return marks.ByCCAPIO(live) || marks.ByLegacyCCAPIO(live) || marks.RecordOf(live).Adopter != ""
}

// probe finds out whether a Service would answer. The permission to read it is
// optional: without it, what depends on the answer takes the cautious side.
func probe(ctx context.Context, engine *apply.Engine, service types.NamespacedName) (backend crd.Backend, err error) {
	live, err := engine.Get(ctx,
		apply.Ref{APIVersion: "v1", Kind: "Service", Namespace: service.Namespace, Name: service.Name})
	if live != nil {
		backend.Exists = true
		backend.ServiceCA = live.GetAnnotations()["service.beta.openshift.io/serving-cert-secret-name"] != ""
		backend.Ready, err = isReady(ctx, engine, live)
	}
	if lacksPermission(err) {
		backend.Err, err = err, nil
	}
	return backend, err
}

func isReady(ctx context.Context, engine *apply.Engine, service *unstructured.Unstructured) (bool, error) {
	if kind, _, _ := unstructured.NestedString(service.Object, "spec", "type"); kind == "ExternalName" {
		return true, nil
	}
	items, err := engine.List(ctx, discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice"),
		discoveryv1.LabelServiceName+"="+service.GetName())
	for _, item := range items {
		var slice discoveryv1.EndpointSlice
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &slice); err != nil {
			return false, err
		}
		ready := func(e discoveryv1.Endpoint) bool { return e.Conditions.Ready == nil || *e.Conditions.Ready }
		if slice.Namespace == service.GetNamespace() && slices.ContainsFunc(slice.Endpoints, ready) {
			return true, nil
		}
	}
	return false, err
}
