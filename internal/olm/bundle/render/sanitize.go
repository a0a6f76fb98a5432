package render

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// OLMv1 installs with plain creates and patches, which tolerate mistakes that
// server-side apply rejects. Published bundles have them, so they are removed here.

var builtIn = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(corev1.AddToScheme, networkingv1.AddToScheme, policyv1.AddToScheme,
		rbacv1.AddToScheme, schedulingv1.AddToScheme, apiextensionsv1.AddToScheme)
	_ = groups.AddToScheme(scheme) // these never conflict
	return scheme
})

// dropUnknownFields removes what the type of a built-in kind lacks. Any other
// object, and one that does not fit its type, is left for the server to validate.
func dropUnknownFields(u *unstructured.Unstructured) {
	typed, err := builtIn().New(u.GroupVersionKind())
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed) != nil {
		return
	}
	// The typed object cannot replace u: it would claim zero values that the server then defaults.
	if known, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err == nil {
		prune(u.Object, known)
	}
}

func prune(value, known any) {
	switch value := value.(type) {
	case map[string]any:
		fields, _ := known.(map[string]any)
		for name := range value {
			if field, ok := fields[name]; ok {
				prune(value[name], field)
			} else {
				delete(value, name)
			}
		}
	case []any:
		items, _ := known.([]any)
		for i := range min(len(value), len(items)) {
			prune(value[i], items[i])
		}
	}
}

// dropDuplicates removes the list items that repeat another's key and have no effect on the pod.
func dropDuplicates(pod *corev1.PodSpec) {
	pod.ImagePullSecrets = distinct(pod.ImagePullSecrets, func(s corev1.LocalObjectReference) string { return s.Name })
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			c := &containers[i]
			c.Env = withoutOverridden(c.Env)
			c.Ports = distinct(c.Ports, func(p corev1.ContainerPort) corev1.ContainerPort {
				if p.Protocol == corev1.ProtocolTCP {
					p.Protocol = ""
				}
				return p
			})
		}
	}
}

// distinct keeps the first item with each key.
func distinct[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[key(item)]
		seen[key(item)] = true
		return repeated
	})
}

// withoutOverridden drops each variable that is set again before any value refers to it.
func withoutOverridden(env []corev1.EnvVar) (kept []corev1.EnvVar) {
	for i, v := range env {
		refers := func(later corev1.EnvVar) bool { return strings.Contains(later.Value, "$("+v.Name+")") }
		rest := env[i+1:]
		next := slices.IndexFunc(rest, func(later corev1.EnvVar) bool { return later.Name == v.Name })
		if next < 0 || slices.ContainsFunc(rest[:next+1], refers) {
			kept = append(kept, v)
		}
	}
	return kept
}
