package kinds

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

// FieldProblem is a field that its kind does not take as written.
type FieldProblem struct {
	Path Path
	// Want is what the value must be, such as "a string". It is empty for a field
	// that does not exist.
	Want string
	// Hint ends the message about such a field with the nearest name, if any.
	Hint string
}

// anyResource is what all custom resources have in common.
type anyResource struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
}

// CheckFields checks m against the row's Go type. Of a custom resource, or with a
// nil row, it checks only the metadata.
func (k *Kind) CheckFields(m *payload.Manifest) []FieldProblem {
	w := fieldWalker{dec: jsontext.NewDecoder(bytes.NewBuffer(m.JSON()),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	if k != nil && k.Type != nil {
		w.walk(k.Type)
		return w.problems
	}
	w.walk(reflect.TypeFor[anyResource]())
	return slices.DeleteFunc(w.problems, func(f FieldProblem) bool { return f.Path[0] != "metadata" })
}

// fieldWalker reads valid JSON beside a Go type. A decoder would stop at the
// first problem, and would not see into the schemas of a CRD.
type fieldWalker struct {
	dec      *jsontext.Decoder
	problems []FieldProblem
}

var (
	unmarshaler = reflect.TypeFor[json.Unmarshaler]()
	schemaProps = reflect.TypeFor[apiextensionsv1.JSONSchemaProps]()
)

func (w *fieldWalker) walk(t reflect.Type) {
	next := w.dec.PeekKind()
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if next == '{' && strings.HasPrefix(t.Name(), "JSONSchemaPropsOr") {
		t = schemaProps
	}
	switch kind := t.Kind(); {
	case next == '"' && kind == reflect.String, next == 'n':
		_ = w.dec.SkipValue()
	case reflect.PointerTo(t).Implements(unmarshaler):
		w.leaf(t)
	case next == '{' && (kind == reflect.Struct || kind == reflect.Map):
		w.members(t)
	case next == '[' && kind == reflect.Slice:
		_, _ = w.dec.ReadToken()
		for w.dec.PeekKind() != ']' {
			w.walk(t.Elem())
		}
		_, _ = w.dec.ReadToken()
	default:
		w.leaf(t)
	}
}

func (w *fieldWalker) members(t reflect.Type) {
	_, _ = w.dec.ReadToken()
	for w.dec.PeekKind() != '}' {
		token, _ := w.dec.ReadToken()
		if t.Kind() == reflect.Map {
			w.walk(t.Elem())
			continue
		}
		name, fields := token.String(), fieldsOf(t)
		if field, known := fields[name]; known {
			w.walk(field)
			continue
		}
		_ = w.dec.SkipValue()
		w.report(FieldProblem{Hint: suggest.Hint(name, slices.Collect(maps.Keys(fields)))})
	}
	_, _ = w.dec.ReadToken()
}

func (w *fieldWalker) leaf(t reflect.Type) {
	value, _ := w.dec.ReadValue()
	if json.Unmarshal(value, reflect.New(t).Interface()) != nil {
		w.report(FieldProblem{Want: wanted(t)})
	}
}

func (w *fieldWalker) report(problem FieldProblem) {
	problem.Path = slices.Collect(w.dec.StackPointer().Tokens())
	w.problems = append(w.problems, problem)
}

func wanted(t reflect.Type) string {
	switch kind := t.Kind(); {
	case reflect.PointerTo(t).Implements(unmarshaler):
		return "a valid " + t.Name()
	case kind == reflect.String:
		return "a quoted string"
	case kind == reflect.Bool:
		return "true or false, unquoted"
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "base64 text"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Map, kind == reflect.Struct:
		return "a map"
	case kind == reflect.Float64:
		return "a number"
	}
	return "a whole number, unquoted"
}

var fieldCache sync.Map // reflect.Type to map[string]reflect.Type

// fieldsOf returns a struct's fields by their JSON names.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(fields, fieldsOf(field.Type))
		case name == "" && field.IsExported():
			fields[field.Name] = field.Type
		case name != "-":
			fields[name] = field.Type
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
