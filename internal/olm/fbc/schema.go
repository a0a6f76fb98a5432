// Package fbc is the wire format of file-based catalogs: the blobs of the four
// known schemas, their properties, and how opm reads and prints them. Package
// catalog gives them meaning.
//
// Struct fields are in the order in which opm prints them.
package fbc

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// The schemas that OLM knows.
const (
	SchemaPackage      = "olm.package"
	SchemaChannel      = "olm.channel"
	SchemaBundle       = "olm.bundle"
	SchemaDeprecations = "olm.deprecations"
)

// The schemas of templates, which OLM does not know.
const (
	SchemaBasic       = "olm.template.basic"
	SchemaSemver      = "olm.semver"
	SchemaSubstitutes = "olm.template.substitutes"
)

// TemplateSchemas lists the schemas of templates.
var TemplateSchemas = []string{SchemaBasic, SchemaSemver, SchemaSubstitutes}

// IsTemplateSchema reports whether schema is one of [TemplateSchemas].
func IsTemplateSchema(schema string) bool { return slices.Contains(TemplateSchemas, schema) }

// Package is an olm.package blob.
type Package struct {
	Schema         string     `json:"schema"`
	Name           string     `json:"name"`
	DefaultChannel string     `json:"defaultChannel"`
	Icon           *Icon      `json:"icon,omitempty"`
	Description    string     `json:"description,omitempty"`
	Properties     []Property `json:"properties,omitempty"`
}

// Icon is the picture of a package or a ClusterServiceVersion.
type Icon struct {
	Data      []byte `json:"base64data"`
	MediaType string `json:"mediatype"`
}

// Channel is an olm.channel blob.
type Channel struct {
	Schema     string     `json:"schema"`
	Name       string     `json:"name"`
	Package    string     `json:"package"`
	Entries    []Entry    `json:"entries"`
	Properties []Property `json:"properties,omitempty"`
}

// Entry is a member of a channel, with the edges that lead to it.
type Entry struct {
	Name      string   `json:"name"`
	Replaces  string   `json:"replaces,omitempty"`
	Skips     []string `json:"skips,omitempty"`
	SkipRange string   `json:"skipRange,omitempty"`
}

// Bundle is an olm.bundle blob.
type Bundle struct {
	Schema        string         `json:"schema"`
	Name          string         `json:"name,omitempty"`
	Package       string         `json:"package,omitempty"`
	Image         string         `json:"image"`
	Properties    []Property     `json:"properties,omitempty"`
	RelatedImages []RelatedImage `json:"relatedImages,omitempty"`
}

// RelatedImage is an image that a mirror of the bundle must hold.
type RelatedImage struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

// Property is a typed value attached to a blob.
type Property struct {
	Type  string         `json:"type"`
	Value jsontext.Value `json:"value"`
}

// Deprecations is an olm.deprecations blob.
type Deprecations struct {
	Schema  string        `json:"schema"`
	Package string        `json:"package"`
	Entries []Deprecation `json:"entries"`
}

// Deprecation marks the package, one channel or one bundle.
type Deprecation struct {
	Reference Reference `json:"reference"`
	Message   string    `json:"message"`
}

// Reference names what is deprecated. For the package, Name is empty.
type Reference struct {
	Schema string `json:"schema"`
	Name   string `json:"name,omitempty"`
}
