package fbc

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/internal/document"
)

// Blob is one decoded object of a catalog. For a known schema exactly one of
// the four pointers is set, to as much as could be understood.
type Blob struct {
	Schema      string // empty if the document is not a blob
	PackageName string // for an olm.package, its own name
	Name        string

	Package      *Package
	Channel      *Channel
	Bundle       *Bundle
	Deprecations *Deprecations
	Custom       jsontext.Value

	// Problems leaves out the values of properties; see [Bundle.Facts].
	Problems []Problem
	Locate   Locator
	// Repeats is set by [Scan] alone.
	Repeats []document.Repeat

	// tidy reports that the JSON was decoded strictly, and so repeats no key.
	tidy bool
}

// Problem is a field that does not fit its schema.
type Problem struct {
	Kind            ProblemKind
	Path            []string
	Message, Remedy string
}

// ProblemKind says what opm does about a [Problem].
type ProblemKind int

// The kinds of problem.
const (
	Malformed ProblemKind = iota // opm refuses it
	Unknown                      // opm ignores the field
	Miscased                     // opm reads the field, whose name is in another letter case
)

// Decode reads a blob from valid JSON as opm does: names match in any letter
// case, and of two equal keys the last wins.
func Decode(data []byte, locate Locator) *Blob {
	b := &Blob{Locate: locate}
	// Nearly all of a catalog is tidy bundles, which take only this one pass.
	if bundle := new(Bundle); json.Unmarshal(data, bundle, exact) == nil && bundle.Schema == SchemaBundle {
		b.Schema, b.PackageName, b.Name, b.Bundle = SchemaBundle, bundle.Package, bundle.Name, bundle
		b.tidy = true
		return b
	}
	b.decodeHeader(data)
	var problems []Problem
	switch b.Schema {
	case "":
	case SchemaPackage:
		b.Package, problems = DecodeAs[Package](data)
		b.PackageName = b.Name
	case SchemaChannel:
		b.Channel, problems = DecodeAs[Channel](data)
	case SchemaBundle:
		b.Bundle, problems = DecodeAs[Bundle](data)
	case SchemaDeprecations:
		b.Deprecations, problems = DecodeAs[Deprecations](data)
	default:
		b.Custom = data
		if !b.Custom.IsValid() { // a repeated key, or text that is not UTF-8
			b.Custom = encodeTree(decodeTree(data))
		}
	}
	// A field of the header has had its problem reported already.
	b.Problems = append(b.Problems, slices.DeleteFunc(problems, func(problem Problem) bool {
		return slices.ContainsFunc(b.Problems, func(f Problem) bool { return slices.Equal(f.Path, problem.Path) })
	})...)
	return b
}

var (
	exact   = json.RejectUnknownMembers(true)
	lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
)

// decodeHeader reads the three fields that any blob may have.
func (b *Blob) decodeHeader(data []byte) {
	var fields map[string]jsontext.Value
	if json.Unmarshal(data, &fields, lenient) != nil || fields == nil {
		b.Problems = []Problem{{
			Message: "the document is " + describe(decodeTree(data)) + ", not a blob",
			Remedy:  "remove it; a catalog holds only maps that have a schema field",
		}}
		return
	}
	header := map[string]*string{"schema": &b.Schema, "package": &b.PackageName, "name": &b.Name}
	seen := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		folded := strings.ToLower(key)
		if other, repeated := seen[folded]; repeated {
			b.Problems = append(b.Problems,
				Problem{Path: []string{key},
					Message: fmt.Sprintf("the keys %q and %q differ only in letter case", other, key), Remedy: "remove one of them"})
		}
		seen[folded] = key
		if field := header[folded]; field != nil {
			*field = b.headerField(key, decodeTree(fields[key]))
		}
	}
	if b.Schema == "" {
		b.Problems = append(b.Problems,
			Problem{Message: "the document has no schema",
				Remedy: "add a schema field, such as " + SchemaBundle + ", or remove the document"})
	}
}

func (b *Blob) headerField(key string, value any) string {
	var a audit
	if value == nil {
		a.wrongType([]string{key}, value, "a string")
	}
	text, _ := a.fit(value, reflect.TypeFor[string](), []string{key}).(string)
	b.Problems = append(b.Problems, a.problems...)
	return text
}

// DecodeAs decodes all of data that fits T, and says what does not. The
// paths of the problems start with path.
func DecodeAs[T any](data []byte, path ...string) (*T, []Problem) {
	if v := new(T); json.Unmarshal(data, v, exact) == nil {
		return v, nil
	}
	var a audit
	fitted := a.fit(decodeTree(data), reflect.TypeFor[T](), path)
	v := new(T)
	if err := json.Unmarshal(encodeTree(fitted), v); err != nil {
		a.add(Malformed, path, err.Error(), "correct the value")
	}
	return v, a.problems
}
