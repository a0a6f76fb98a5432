package fbc

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v2"
)

var (
	likeOPM = json.JoinOptions(lenient, jsontext.EscapeForJS(true), json.FormatNilSliceAsNull(true), json.Deterministic(true))
	asIs    = json.JoinOptions(likeOPM, jsontext.PreserveRawStrings(true))
	// Integers are left as written: opm rounds them to 53 bits.
	canonical = json.JoinOptions(likeOPM, jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true))
)

// Marshal returns v as compact JSON, with the values of properties as they are.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, asIs) }

// NewProperty returns a property with the JSON of value.
func NewProperty(propertyType string, value any) (Property, error) {
	data, err := Marshal(value)
	return Property{Type: propertyType, Value: data}, err
}

// Canonical returns the blob as compact JSON in the form that opm renders: known
// fields in their order, and the keys of all else sorted.
func (b *Blob) Canonical() ([]byte, error) {
	var v any = b.Custom
	switch {
	case b.Package != nil:
		v = b.Package
	case b.Channel != nil:
		v = b.Channel
	case b.Deprecations != nil:
		v = b.Deprecations
	case b.Bundle != nil:
		b.Bundle.Arrange()
		v = b.Bundle
	}
	return json.Marshal(v, canonical)
}

// Sorted returns valid JSON in compact form, with all its keys sorted.
func Sorted(data []byte) ([]byte, error) {
	return json.Marshal(jsontext.Value(encodeTree(decodeTree(data))), canonical)
}

// Indent returns JSON with each level indented by indent, which is made of
// spaces and tabs, and with a final newline.
func Indent(data []byte, indent string) ([]byte, error) {
	out, err := jsontext.AppendFormat(make([]byte, 0, len(data)*3/2), data, lenient, jsontext.PreserveRawStrings(true),
		jsontext.WithIndent(indent))
	return append(out, '\n'), err
}

// YAML returns JSON as the YAML that opm prints, without the "---" before it.
func YAML(data []byte) ([]byte, error) {
	if !jsontext.Value(data).IsValid(lenient) {
		return nil, errors.New("the blob is not valid JSON")
	}
	long := longIntegers{data: data}
	out, err := yaml.Marshal(long.convert(decodeTree(data)))
	if err != nil {
		return nil, err
	}
	return long.restore(out), nil
}
