package kinds

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

// newestKubernetes is the minor version of the k8s.io/api that purser is built with.
const newestKubernetes = 37

// lifetime has the Kubernetes minor versions that brought and removed an API, or zero.
type lifetime struct{ introduced, removed int }

func (l lifetime) has(minor int) bool {
	return l.introduced <= minor && (l.removed == 0 || minor < l.removed)
}

// builtIn has the APIs of Kubernetes itself, past and present.
var builtIn = sync.OnceValue(func() map[schema.GroupVersionKind]lifetime {
	apis := map[schema.GroupVersionKind]lifetime{}
	for gvk, t := range scheme.Scheme.AllKnownTypes() {
		if _, isObject := t.FieldByName("ObjectMeta"); !isObject || !strings.HasPrefix(t.PkgPath(), "k8s.io/api/") {
			continue
		}
		var l lifetime
		value := reflect.New(t).Interface()
		if api, ok := value.(interface{ APILifecycleIntroduced() (int, int) }); ok {
			_, l.introduced = api.APILifecycleIntroduced()
		}
		if api, ok := value.(interface{ APILifecycleRemoved() (int, int) }); ok {
			_, l.removed = api.APILifecycleRemoved()
		}
		apis[gvk] = l
	}
	// These are not in the client's scheme, or no longer.
	add := func(apiVersion, kind string, l lifetime) { apis[schema.FromAPIVersionAndKind(apiVersion, kind)] = l }
	add(apiextensionsv1.GroupName+"/v1", "CustomResourceDefinition", lifetime{16, 0})
	add(apiextensionsv1.GroupName+"/v1beta1", "CustomResourceDefinition", lifetime{7, 22})
	add("apiregistration.k8s.io/v1", "APIService", lifetime{10, 0})
	add("apiregistration.k8s.io/v1beta1", "APIService", lifetime{7, 22})
	add("autoscaling/v2beta1", "HorizontalPodAutoscaler", lifetime{8, 25})
	add("autoscaling/v2beta2", "HorizontalPodAutoscaler", lifetime{12, 26})
	add("extensions/v1beta1", "PodSecurityPolicy", lifetime{2, 16})
	add("policy/v1beta1", "PodSecurityPolicy", lifetime{10, 25})
	add("flowcontrol.apiserver.k8s.io/v1alpha1", "FlowSchema", lifetime{18, 21})
	add("flowcontrol.apiserver.k8s.io/v1alpha1", "PriorityLevelConfiguration", lifetime{18, 21})
	return apis
})

// IsBuiltIn reports whether m's kind is one of Kubernetes itself, which needs no CRD.
func IsBuiltIn(m *payload.Manifest) bool {
	_, ok := builtIn()[GVKOf(m)]
	return ok
}

var versionForm = regexp.MustCompile(`^v[1-9]\d*((alpha|beta)[1-9]\d*)?$`)

// Unserved says why no cluster of the release serves m's kind, whatever the
// table has: it is misspelled, or not in that release's Kubernetes. It returns
// nil for a kind that is, or may be, real.
func (a *Allowlist) Unserved(m *payload.Manifest, definitions Definitions, release cvo.Version) *UnsupportedError {
	gvk, written := GVKOf(m), strings.TrimSpace(m.APIVersion+" "+m.ID.Kind)
	minor, known := release.KubernetesMinor()
	if !known {
		minor = newestKubernetes
	}
	l, isBuiltIn := builtIn()[gvk]
	switch {
	case isBuiltIn && l.has(minor):
		return nil
	case isBuiltIn && minor < l.introduced:
		return replace(gvk, minor, fmt.Sprintf("%s needs Kubernetes 1.%d, but %s has 1.%d", written, l.introduced, release, minor), "use ")
	case isBuiltIn:
		return replace(gvk, minor, fmt.Sprintf("%s was removed in Kubernetes 1.%d", written, l.removed), "its successor is ")
	case Lookup(gvk) != nil || a.Admits(m.APIVersion, m.ID.Kind):
		return nil
	}
	if definitions.Of(m) != nil {
		return nil
	}
	meant, found := meantBy(gvk, definitions, minor)
	switch {
	case found && meant.GroupKind() == gvk.GroupKind() && mayBeReal(gvk, minor):
		return nil
	case found:
		return &UnsupportedError{
			Reason: fmt.Sprintf("%s does not exist; did you mean %s %s?", written, meant.GroupVersion(), meant.Kind),
			Remedy: fmt.Sprintf("write apiVersion: %s and kind: %s", meant.GroupVersion(), meant.Kind),
		}
	case !strings.Contains(gvk.Group, ".") && minor <= newestKubernetes: // a custom resource's group has a dot
		return &UnsupportedError{Reason: written + " does not exist in Kubernetes", Remedy: "correct the apiVersion and kind"}
	}
	return nil
}

// mayBeReal reports whether a known kind may have a version that we do not know.
func mayBeReal(gvk schema.GroupVersionKind, minor int) bool {
	if !versionForm.MatchString(gvk.Version) {
		return false
	}
	for api := range builtIn() {
		if api.GroupKind() == gvk.GroupKind() { // k8s.io/api forgets old alpha versions
			return minor > newestKubernetes || minor < newestKubernetes && strings.Contains(gvk.Version, "alpha")
		}
	}
	return true
}

// servedAt returns the built-in APIs of a Kubernetes version, the most stable first.
func servedAt(minor int) []schema.GroupVersionKind {
	apis := slices.DeleteFunc(slices.Collect(maps.Keys(builtIn())), func(api schema.GroupVersionKind) bool {
		return !builtIn()[api].has(minor)
	})
	slices.SortFunc(apis, func(a, b schema.GroupVersionKind) int {
		return cmp.Or(version.CompareKubeAwareVersionStrings(b.Version, a.Version), cmp.Compare(a.String(), b.String()))
	})
	return apis
}

// replace adds to reason the version that the release has in place of gvk.
func replace(gvk schema.GroupVersionKind, minor int, reason, lead string) *UnsupportedError {
	for _, api := range servedAt(minor) {
		if api.Kind == gvk.Kind && (api.Group == gvk.Group || gvk.Group == "extensions") && !strings.Contains(api.Version, "alpha") {
			other := api.GroupVersion().String()
			return &UnsupportedError{Reason: reason + "; " + lead + other, Remedy: "convert the manifest to " + other}
		}
	}
	return &UnsupportedError{Reason: reason, Remedy: "leave the manifest out of this release"}
}

// meantBy finds the known kind that gvk is, misspells, or has in the wrong group.
func meantBy(gvk schema.GroupVersionKind, definitions Definitions, minor int) (schema.GroupVersionKind, bool) {
	known := servedAt(minor)
	for _, row := range All() {
		if _, isBuiltIn := builtIn()[row.GVK()]; !isBuiltIn {
			known = append(known, row.GVK())
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(definitions), func(a, b GroupKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	}) {
		known = append(known, schema.GroupVersionKind{Group: key.Group, Version: gvk.Version, Kind: key.Kind})
	}
	knownGroup := slices.ContainsFunc(known, func(k schema.GroupVersionKind) bool { return k.Group == gvk.Group })
	nearKind := func(k schema.GroupVersionKind) bool { return suggest.IsTypo(gvk.Kind, []string{k.Kind}) }
	for _, matches := range []func(schema.GroupVersionKind) bool{
		func(k schema.GroupVersionKind) bool { return k.GroupKind() == gvk.GroupKind() },
		func(k schema.GroupVersionKind) bool {
			_, isBuiltIn := builtIn()[k]
			return k.Kind == gvk.Kind && (!strings.Contains(gvk.Group, ".") || isBuiltIn && strings.HasSuffix(gvk.Group, ".k8s.io"))
		},
		func(k schema.GroupVersionKind) bool { return k.Group == gvk.Group && nearKind(k) },
		func(k schema.GroupVersionKind) bool {
			return !knownGroup && (k.Kind == gvk.Kind || nearKind(k)) && suggest.IsTypo(gvk.Group, []string{k.Group})
		},
	} {
		if i := slices.IndexFunc(known, matches); i >= 0 {
			return known[i], true
		}
	}
	return schema.GroupVersionKind{}, false
}

// Handles returns the row by which m is applied in a release, or an
// [*UnsupportedError]. Two uses merge nothing, and get a row with only a name:
// a deletion marker, and a create-only object whose CRD is among definitions.
func (a *Allowlist) Handles(m *payload.Manifest, definitions Definitions, release cvo.Version) (*Kind, error) {
	if unserved := a.Unserved(m, definitions, release); unserved != nil {
		return nil, unserved
	}
	row, err := a.Supports(m)
	defined := slices.ContainsFunc(definitions.Of(m), func(crd *CRD) bool { return crd.Serves(m.Version()) })
	if err != nil && (m.Deletes() || m.CreateOnly() && defined) {
		return &Kind{APIVersion: m.APIVersion, Name: m.ID.Kind, Namespaced: definitions.Identity(m).Namespace != ""}, nil
	}
	return row, err
}
