// Package render turns a registry+v1 bundle into the plain objects that OLMv1
// installs. The ClusterServiceVersion (CSV) is not among them: its
// deployments, permissions and webhooks are.
//
// Start with [Objects]. The package needs no cluster.
package render

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/manifest"
)

// Options say where and how a bundle is installed.
type Options struct {
	Namespace string
	// WatchNamespace is the only namespace for the operator to watch. Empty means all.
	WatchNamespace string
	Certificates   CertificateProvider
}

// Object is one thing to install, and the location in the bundle that it comes from.
type Object struct {
	*unstructured.Unstructured
	Pos diag.Pos
}

// InstallModeError says that the bundle cannot watch what the Options ask for.
type InstallModeError struct {
	Wanted    string
	Supported []string
}

func (e *InstallModeError) Error() string {
	return fmt.Sprintf("the bundle does not support the install mode %s, only %v", e.Wanted, e.Supported)
}

// Objects renders b. The error is an [*InstallModeError], or joins every reason
// why OLMv1 would refuse the bundle.
func Objects(b *bundle.Bundle, opts Options) ([]Object, error) {
	r := renderer{bundle: b, opts: opts, index: map[manifest.ID]int{}}
	if err := b.CSV.Decode(&r.csv); err != nil {
		return nil, err
	}
	if err := errors.Join(r.refusals()...); err != nil {
		return nil, err
	}
	if err := opts.CheckInstallModes(r.csv.installModes()); err != nil {
		return nil, err
	}
	// A later object replaces an earlier one of its name.
	r.addPermissions()
	r.addManifests()
	r.addDeployments()
	r.addWebhooks()
	if err := errors.Join(r.errs...); err != nil {
		return nil, err
	}
	return r.objects, nil
}

// Refusals lists the reasons for which [Objects] refuses b whatever the Options, each a [*diag.PosError].
func Refusals(b *bundle.Bundle) []error {
	r := renderer{bundle: b}
	if err := b.CSV.Decode(&r.csv); err != nil {
		return []error{err}
	}
	return r.refusals()
}

// CheckInstallModes returns an [*InstallModeError] unless one of the supported modes is the one that o needs.
func (o Options) CheckInstallModes(supported []string) error {
	if mode := o.installMode(); !slices.Contains(supported, mode) {
		return &InstallModeError{mode, supported}
	}
	return nil
}

func (o Options) installMode() string {
	switch o.WatchNamespace {
	case "":
		return fbc.AllNamespaces
	case o.Namespace:
		return fbc.OwnNamespace
	}
	return fbc.SingleNamespace
}

type renderer struct {
	bundle *bundle.Bundle
	csv    csv
	opts   Options

	objects []Object
	index   map[manifest.ID]int
	errs    []error
}

func (r *renderer) put(u *unstructured.Unstructured, pos diag.Pos) {
	id := manifest.ID{Group: u.GroupVersionKind().Group, Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}
	if i, seen := r.index[id]; seen {
		r.objects[i] = Object{u, pos}
		return
	}
	r.index[id] = len(r.objects)
	r.objects = append(r.objects, Object{u, pos})
}

// generate adds a typed object that the CSV asks for.
func (r *renderer) generate(kind string, object any) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("render a %s: %w", kind, err))
		return
	}
	u := &unstructured.Unstructured{Object: content}
	u.SetGroupVersionKind(kindNamed(kind).GroupVersionKind)
	delete(content, "status")
	r.put(u, r.bundle.CSV.Pos)
}

func (r *renderer) addManifests() {
	for _, m := range r.bundle.Manifests {
		if m == r.bundle.CSV {
			continue
		}
		u := &unstructured.Unstructured{}
		if err := kubejson.Unmarshal(m.JSON(), &u.Object); err != nil {
			r.errs = append(r.errs, &diag.PosError{Pos: m.Pos, Err: err})
			continue
		}
		dropUnknownFields(u)
		switch kindNamed(m.ID.Kind).scope {
		case installNamespace:
			u.SetNamespace(r.opts.Namespace)
		case ownNamespace:
			u.SetNamespace(cmp.Or(u.GetNamespace(), r.opts.Namespace))
		case clusterWide:
			u.SetNamespace("")
		}
		// The cluster fills in an aggregated role's rules, and we would empty them again on every reconcile.
		if m.ID.Kind == "ClusterRole" && u.Object["aggregationRule"] != nil {
			delete(u.Object, "rules")
		}
		r.put(u, m.Pos)
	}
}

func (r *renderer) addDeployments() {
	for _, d := range r.csv.Spec.Install.Spec.Deployments {
		annotations := map[string]string{}
		maps.Copy(annotations, r.csv.Metadata.Annotations)
		maps.Copy(annotations, d.Spec.Template.Annotations)
		annotations["olm.targetNamespaces"] = r.opts.WatchNamespace
		annotations["olm.operatorNamespace"] = r.opts.Namespace
		d.Spec.Template.Annotations = annotations
		d.Spec.RevisionHistoryLimit = new(int32(1))
		dropDuplicates(&d.Spec.Template.Spec)
		if len(r.webhooksOf(d.Name)) > 0 {
			mountCertificate(&d.Spec.Template.Spec, certificateName(d.Name))
		}
		r.generate("Deployment", &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Name: d.Name, Namespace: r.opts.Namespace, Labels: d.Labels},
			Spec:       d.Spec,
		})
	}
}
