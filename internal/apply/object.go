// Package apply makes objects on a cluster match their manifests, by
// server-side apply, and writes nothing where nothing would change.
//
// Start with [New]. [Engine.Plan] asks the server what would happen and
// collects every refusal; [Engine.Execute] then carries the plan out.
// [Engine.Converge] and [Engine.Sync] do both object by object, for callers
// that go on past a failure.
//
// An object is settled when its live state and field ownership prove that
// applying it would change nothing. That costs one read. Only an object in
// doubt costs a dry run, and an Engine remembers the answer for as long as
// neither side changes, so a controller should keep its Engine.
package apply

import (
	"encoding/base64"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is one thing to bring about on a cluster.
type Object struct {
	// Desired is never modified. Fields that the server keeps, such as
	// resourceVersion and status, are ignored, and so is the namespace of a
	// cluster-scoped kind.
	Desired *unstructured.Unstructured
	// Source says where Desired came from, such as "file:line", for messages.
	Source string

	// CreateOnly leaves an existing object alone.
	CreateOnly bool
	// Delete removes the object, without waiting for it to go. Desired need only name it.
	Delete bool

	// Guard, if set, sees an existing object first. An error refuses the
	// object, and one made by [Skip] leaves it alone. The write is conditional
	// on the state that Guard saw.
	Guard func(live *unstructured.Unstructured) error
	// Adjust, if set, edits a copy of Desired in view of the live object,
	// which is nil if there is none. The write is conditional on that state.
	Adjust func(desired, live *unstructured.Unstructured) error
	// Takeover, if set, makes fields that earlier managers wrote ours, so
	// that they go when Desired does not have them.
	Takeover *Takeover
}

// Skip returns an error with which a Guard leaves an object alone.
func Skip(reason string) error { return skipError(reason) }

type skipError string

func (s skipError) Error() string { return string(s) }

// Ref names an object.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// RefOf returns the name of u.
func RefOf(u *unstructured.Unstructured) Ref {
	return Ref{APIVersion: u.GetAPIVersion(), Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}
}

// String returns "Kind name" or "Kind namespace/name".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

func (r Ref) gvk() schema.GroupVersionKind { return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind) }

func (r Ref) is(group, kind string) bool { return r.Kind == kind && r.gvk().Group == group }

func (r Ref) isCRD() bool { return r.is("apiextensions.k8s.io", "CustomResourceDefinition") }

// intent returns the part of u that a client may ask for. It shares the
// values below the top level and below metadata with u.
func intent(u *unstructured.Unstructured, res resource) *unstructured.Unstructured {
	object := maps.Clone(u.Object)
	if res.hasStatus {
		delete(object, "status")
	}
	if metadata, ok := object["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		for _, key := range []string{
			"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp",
			"generation", "managedFields", "resourceVersion", "selfLink", "uid",
		} {
			delete(metadata, key)
		}
		for _, key := range []string{"labels", "annotations"} {
			if m, ok := metadata[key].(map[string]any); ok && len(m) == 0 {
				delete(metadata, key)
			}
		}
		if !res.namespaced {
			delete(metadata, "namespace")
		}
		object["metadata"] = metadata
	}
	if RefOf(u).is("", "Secret") {
		foldStringData(object)
	}
	return &unstructured.Unstructured{Object: object}
}

// foldStringData does what the server would. Left to the server, the keys
// would belong to nobody, and would stay when the manifest drops them.
func foldStringData(secret map[string]any) {
	plain, _ := secret["stringData"].(map[string]any)
	if len(plain) == 0 {
		return
	}
	data := map[string]any{}
	if given, ok := secret["data"].(map[string]any); ok {
		maps.Copy(data, given)
	}
	for key, value := range plain {
		text, ok := value.(string)
		if !ok {
			return // for the server to refuse
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	secret["data"] = data
	delete(secret, "stringData")
}
