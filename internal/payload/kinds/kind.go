// Package kinds is the closed table of the kinds that purser reconciles. There
// is no generic handler: a kind is supported by having a row, or an entry in an
// [Allowlist], and is refused otherwise.
//
// Start with [Allowlist.Handles]; a nil allowlist means the table alone.
// The rest of the package is what a row lets us say about a manifest without a
// cluster: which fields a server would drop, refuse or fill in.
package kinds

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purser/purser/payload"
)

// Kind is one row of the table. Its paths are field names joined by dots, to
// which list items add nothing.
type Kind struct {
	APIVersion, Name string
	Namespaced       bool
	// Type is the Go type that the kind decodes into. It is nil for a custom
	// resource, which is checked against its CRD.
	Type reflect.Type
	// CVOTyped reports that the CVO has a typed handler for the kind.
	CVOTyped bool
	// CreateOnly allows the kind only in manifests that are create-only.
	CreateOnly bool
	// Owned are the fields that are made equal to the manifest, so that what it
	// does not state is removed. Shared are those within them that others fill in
	// or add to. Everywhere else only what the manifest states is set.
	Owned, Shared []string
	Immutable     []Immutable
	// keepNested is KeepUnwritten for the fields below lists, which Immutable cannot name.
	keepNested func(desired, live object)
	// Implied are the values that are applied where the manifest has none:
	// fields that a CRD requires, and defaults that are not to drift.
	Implied map[string]any
	// Defaults are the fields that the server fills in where their parent exists.
	// Only a row without a typed handler needs them, to predict hot loops.
	Defaults []string
	Health   Health
}

// Health names the way in which an object's health is judged.
type Health int

// The health checks, which are those of the CVO.
const (
	HealthNone Health = iota
	HealthDeployment
	HealthJob
	HealthCRD
	HealthClusterOperator
)

// GVK returns the row's key.
func (k *Kind) GVK() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(k.APIVersion, k.Name)
}

func (k *Kind) String() string { return k.APIVersion + " " + k.Name }

// Owns reports whether the field at path, to which list items add nothing, is
// ours to remove when the manifest lacks it.
func (k *Kind) Owns(path []string) bool {
	field := strings.Join(path, ".") + "."
	within := func(parent string) bool { return strings.HasPrefix(field, parent+".") }
	return slices.ContainsFunc(k.Owned, within) && !slices.ContainsFunc(k.Shared, within)
}

// GVKOf returns a manifest's key into the table.
func GVKOf(m *payload.Manifest) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: m.ID.Group, Version: m.Version(), Kind: m.ID.Kind}
}

// All returns the rows. The caller must not change them.
var All = sync.OnceValue(func() []*Kind {
	return slices.Concat(typedKinds(), builtInKinds(), earlierKinds(), customKinds())
})

var byGVK = sync.OnceValue(func() map[schema.GroupVersionKind]*Kind {
	index := map[schema.GroupVersionKind]*Kind{}
	for _, k := range All() {
		index[k.GVK()] = k
	}
	return index
})

// Lookup returns the row for an exact group, version and kind, or nil.
func Lookup(gvk schema.GroupVersionKind) *Kind { return byGVK()[gvk] }

// AnyVersion returns a row for the group and kind, or nil. It serves questions
// that the version does not change, such as scope.
func AnyVersion(group, kind string) *Kind {
	for _, k := range All() {
		if k.Name == kind && k.GVK().Group == group {
			return k
		}
	}
	return nil
}

// UnsupportedError says why a manifest is refused, and what to do.
type UnsupportedError struct{ Reason, Remedy string }

func (e *UnsupportedError) Error() string { return e.Reason + "; " + e.Remedy }

// unsupported explains that the table has no row for m.
func unsupported(m *payload.Manifest) *UnsupportedError {
	written := strings.TrimSpace(m.APIVersion + " " + m.ID.Kind)
	if k := AnyVersion(m.ID.Group, m.ID.Kind); k != nil {
		return &UnsupportedError{
			Reason: fmt.Sprintf("%s is not supported; purser supports this kind only as %s", written, k.APIVersion),
			Remedy: "write " + k.APIVersion + " if the release serves it, or add this version to the allowlist with an owner and a reason",
		}
	}
	return &UnsupportedError{
		Reason: written + " is not a supported kind",
		Remedy: "let the component's own operator manage the object, or add the kind to the allowlist with an owner and a reason",
	}
}
