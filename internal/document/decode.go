package document

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/diag"
)

// lenient accepts the JSON that Kubernetes accepts.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Decode stores the document in v, by JSON tags and with exact case, ignoring
// unknown fields. The error is a [*diag.PosError] that names the field.
func (d Document) Decode(v any) error {
	return d.decode(v)
}

// DecodeStrict is [Document.Decode] with unknown fields refused.
func (d Document) DecodeStrict(v any) error {
	return d.decode(v, json.RejectUnknownMembers(true))
}

func (d Document) decode(v any, opts ...json.Options) error {
	data, err := d.JSON()
	if err != nil {
		return err
	}
	return Unmarshal(data, v, d.Locate, opts...)
}

// Unmarshal is [Document.Decode] for a caller that already has the JSON. An
// error is located with locate, and never quotes a value.
func Unmarshal(data []byte, v any, locate func(path ...string) diag.Pos, opts ...json.Options) error {
	err := json.Unmarshal(data, v, append(opts, lenient)...)
	if err == nil {
		return nil
	}
	bad, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return &diag.PosError{Pos: locate(), Err: err}
	}
	path := slices.Collect(bad.JSONPointer.Tokens())
	field := cmp.Or(strings.Join(path, "."), "the document")
	if errors.Is(err, json.ErrUnknownName) {
		return diag.Errorf(locate(path...), "unknown field %s", field)
	}
	want, got := describeType(bad.GoType), describeKind(bad.JSONKind)
	switch {
	case got == "a string" && bad.GoType == reflect.TypeFor[[]byte]():
		return diag.Errorf(locate(path...), "%s is not valid base64", field)
	case want == got || want == "" || got == "" || got == "a string" && isParsed(bad.GoType):
		return diag.Errorf(locate(path...), "%s has an invalid value", field)
	case want == "a string" && got != "a list" && got != "a map":
		return diag.Errorf(locate(path...), "%s is %s but must be a string; put it in quotes", field, got)
	}
	return diag.Errorf(locate(path...), "%s is %s but must be %s", field, got, want)
}

// isParsed reports whether t is a struct that parses its own JSON, as a quantity and a time do.
func isParsed(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

func describeKind(k jsontext.Kind) string {
	switch k {
	case '"':
		return "a string"
	case '0':
		return "a number"
	case 't', 'f':
		return "a boolean"
	case '[':
		return "a list"
	case '{':
		return "a map"
	default:
		return ""
	}
}

func describeType(t reflect.Type) string {
	if t == nil {
		return ""
	}
	switch k := t.Kind(); {
	case k == reflect.String:
		return "a string"
	case k == reflect.Bool:
		return "a boolean"
	case k >= reflect.Int && k <= reflect.Float64:
		return "a number"
	case k == reflect.Slice:
		return "a list"
	case k == reflect.Map, k == reflect.Struct:
		return "a map"
	}
	return ""
}

// RequireVersion checks the "version" field of a file in one of purser's own
// formats, such as "baseline".
func (d Document) RequireVersion(format string, version int) error {
	var head struct {
		Version *int `json:"version"`
	}
	switch err := d.Decode(&head); {
	case err != nil:
		return err
	case head.Version == nil:
		return diag.Errorf(d.Pos, "this file is not a purser %s: it lacks \"version: %d\"", format, version)
	case *head.Version != version:
		return diag.Errorf(d.Locate("version"), "this purser reads %s version %d, not %d", format, version, *head.Version)
	}
	return nil
}
