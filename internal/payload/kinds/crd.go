package kinds

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

// CRD is a CustomResourceDefinition of a payload, against which its custom
// resources are checked.
type CRD struct {
	Manifest    *payload.Manifest
	Group, Kind string
	Namespaced  bool
	Identity    crdcheck.Identity
	versions    func() []crdVersion
	validators  map[string]*crdcheck.Validator
}

type crdVersion struct {
	Name   string `json:"name"`
	Served bool   `json:"served"`
	Schema struct {
		Root *fieldSchema `json:"openAPIV3Schema"`
	} `json:"schema"`
	Subresources struct {
		Status *struct{} `json:"status"`
	} `json:"subresources"`
}

// fieldSchema is as much of a structural schema as decides what is stored.
type fieldSchema struct {
	Type        string                  `json:"type"`
	Properties  map[string]*fieldSchema `json:"properties"`
	Items       *fieldSchema            `json:"items"`
	Additional  *additionalSchema       `json:"additionalProperties"`
	Default     jsontext.Value          `json:"default"`
	Nullable    bool                    `json:"nullable"`
	KeepUnknown bool                    `json:"x-kubernetes-preserve-unknown-fields"`
	Embedded    bool                    `json:"x-kubernetes-embedded-resource"`
	Validations []celRule               `json:"x-kubernetes-validations"`
}

type celRule struct {
	Rule string `json:"rule"`
}

// additionalSchema is a schema, or a boolean in place of one.
type additionalSchema struct{ schema fieldSchema }

func (a *additionalSchema) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '{' {
		return json.UnmarshalDecode(dec, &a.schema)
	}
	a.schema.KeepUnknown = true
	return dec.SkipValue()
}

// NewCRD reads what m defines. Its schemas are read only when needed.
func NewCRD(m *payload.Manifest) (*CRD, error) {
	id, err := crdcheck.Identify(m.Decode)
	if err != nil {
		return nil, err
	}
	versions := sync.OnceValue(func() []crdVersion {
		var body struct {
			Spec struct {
				Versions []crdVersion `json:"versions"`
			} `json:"spec"`
		}
		// An older CRD prunes nothing, and a malformed one is reported for itself.
		if m.Version() != "v1" || m.Decode(&body) != nil {
			return nil
		}
		return body.Spec.Versions
	})
	return &CRD{m, id.Group, id.Names.Kind, id.Scope != "Cluster", id, versions, nil}, nil
}

// Serves reports whether objects of the given version can exist, as far as we can tell.
func (c *CRD) Serves(version string) bool {
	all := c.versions()
	return all == nil || slices.ContainsFunc(all, func(v crdVersion) bool { return v.Name == version && v.Served })
}

func (c *CRD) version(name string) *crdVersion {
	all := c.versions()
	if i := slices.IndexFunc(all, func(v crdVersion) bool { return v.Name == name && v.Schema.Root != nil }); i >= 0 {
		return &all[i]
	}
	return nil
}

// Check returns the fields of m that the CRD prunes or refuses, and all the ways
// in which the stored object differs from m.
func (c *CRD) Check(m *payload.Manifest) ([]FieldProblem, []Rewrite) {
	version := c.version(m.Version())
	if version == nil {
		return nil, nil
	}
	var w schemaWalker
	o := objectOf(m)
	if _, has := o["status"]; has && (version.Subresources.Status != nil || version.Schema.Root.field("status") == nil) {
		// The server drops it on create, but fills in a status that has a default.
		if status := version.Schema.Root.Properties["status"]; status == nil || status.Default == nil {
			w.rewrites = append(w.rewrites, Rewrite{Path{"status"}, NotStored})
		}
	}
	delete(o, "status")
	w.object(nil, o, version.Schema.Root)
	return w.problems, w.rewrites
}

// field returns the schema of a member, or nil if it is pruned.
func (s *fieldSchema) field(key string) *fieldSchema {
	switch {
	case s.Properties[key] != nil:
		return s.Properties[key]
	case s.Additional != nil:
		return &s.Additional.schema
	case s.KeepUnknown:
		return &fieldSchema{KeepUnknown: true, Nullable: true}
	}
	return nil
}

type schemaWalker struct {
	problems []FieldProblem
	rewrites []Rewrite
}

var jsonTypes = map[string]struct {
	goType reflect.Type
	want   string
}{
	"string":  {reflect.TypeFor[string](), "a quoted string"},
	"boolean": {reflect.TypeFor[bool](), "true or false, unquoted"},
	"integer": {reflect.TypeFor[float64](), "a whole number, unquoted"},
	"number":  {reflect.TypeFor[float64](), "a number"},
	"array":   {reflect.TypeFor[[]any](), "a list"},
	"object":  {reflect.TypeFor[object](), "a map"},
}

func (w *schemaWalker) value(path Path, value any, s *fieldSchema) {
	if t, typed := jsonTypes[s.Type]; typed && value != nil && reflect.TypeOf(value) != t.goType {
		w.problems = append(w.problems, FieldProblem{Path: path, Want: t.want})
		return
	}
	switch value := value.(type) {
	case nil:
		if !s.Nullable {
			w.rewrites = append(w.rewrites, Rewrite{path, NotStored})
		}
	case object:
		w.object(path, value, s)
	case []any:
		for i := 0; s.Items != nil && i < len(value); i++ {
			w.value(path.Child(strconv.Itoa(i)), value[i], s.Items)
		}
	}
}

func (w *schemaWalker) object(path Path, o object, s *fieldSchema) {
	names := slices.Sorted(maps.Keys(s.Properties))
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if (path == nil || s.Embedded) && (key == "apiVersion" || key == "kind" || key == "metadata") {
			continue
		}
		if field := s.field(key); field != nil {
			w.value(path.Child(key), o[key], field)
			continue
		}
		w.problems = append(w.problems, FieldProblem{Path: path.Child(key), Hint: suggest.Hint(key, names)})
		w.rewrites = append(w.rewrites, Rewrite{path.Child(key), Pruned})
	}
	for _, key := range names {
		field := s.Properties[key]
		if _, has := o[key]; !has && field != nil && field.Default != nil && (path != nil || key != "status") {
			w.rewrites = append(w.rewrites, Rewrite{path.Child(key), Defaulted})
		}
	}
}

// ImmutableChanges returns the fields in which two manifests of one object
// differ although the CRD has the rule "self == oldSelf" on them.
func (c *CRD) ImmutableChanges(before, after *payload.Manifest) []Path {
	version := c.version(after.Version())
	if version == nil {
		return nil
	}
	var changed []Path
	for _, d := range document.Differences(objectOf(before), objectOf(after), document.ByIndex) {
		s := version.Schema.Root
		// Such a rule applies only where both revisions have the field.
		for depth := 0; s != nil && depth < len(d.Path) && (depth+1 < len(d.Path) || d.InA && d.InB); depth++ {
			s = s.field(d.Path[depth])
			if s != nil && slices.ContainsFunc(s.Validations, celRule.forbidsChange) {
				changed = append(changed, d.Path[:depth+1])
				break
			}
		}
	}
	return slices.CompactFunc(changed, slices.Equal)
}

func (v celRule) forbidsChange() bool {
	rule := strings.Join(strings.Fields(v.Rule), "")
	return rule == "self==oldSelf" || rule == "oldSelf==self"
}
