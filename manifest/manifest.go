// Package manifest reads Kubernetes objects from YAML or JSON, and remembers
// where each one is. Start with [Read].
package manifest

import (
	"slices"
	"strings"
	"sync"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
)

// ID is an object's identity, as written. The API version is no part of it.
type ID struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String gives, for example, "Deployment.apps openshift-dns/dns-operator".
func (id ID) String() string {
	kind, name := id.Kind, id.Name
	if id.Group != "" {
		kind += "." + id.Group
	}
	if id.Namespace != "" {
		name = id.Namespace + "/" + name
	}
	return kind + " " + name
}

// Manifest is one object. It is safe for concurrent use if nobody changes it.
type Manifest struct {
	Pos        diag.Pos
	ID         ID
	APIVersion string
	// Annotations is what Kubernetes' accessors see: nil if there are none, and
	// also if any value is not a string.
	Annotations map[string]string
	// Unquoted lists, in order, the annotations whose values are not strings.
	Unquoted []string
	// AnnotationsNotMap reports a list or a scalar in their place, which reads as none too.
	AnnotationsNotMap bool

	json []byte
	// locator finds fields of the document; the object is at prefix within it.
	locator func() func(...string) diag.Pos
	prefix  []string
}

// Version is the API version without its group.
func (m *Manifest) Version() string {
	if m == nil {
		return ""
	}
	return m.APIVersion[strings.LastIndexByte(m.APIVersion, '/')+1:]
}

// JSON returns the whole object. The caller must not change the bytes.
func (m *Manifest) JSON() []byte {
	if m == nil {
		return nil
	}
	return m.json
}

// Decode stores the object in v by its JSON tags, ignoring unknown fields. The
// error is a [*diag.PosError] at the field that does not fit.
func (m *Manifest) Decode(v any) error {
	return document.Unmarshal(m.JSON(), v, m.Locate)
}

// Locate returns the location of the field at path, whose elements are keys and
// list indexes in decimal, or of its nearest parent that exists.
func (m *Manifest) Locate(path ...string) diag.Pos {
	if m == nil {
		return diag.Pos{}
	}
	if m.locator == nil || len(path) == 0 {
		return m.Pos
	}
	return m.locator()(slices.Concat(m.prefix, path)...)
}

func lazyLocator(doc document.Document) func() func(...string) diag.Pos {
	return sync.OnceValue(doc.Locator)
}
