package fbc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The types of bundle property that OLM knows.
const (
	TypePackage             = "olm.package"
	TypePackageRequired     = "olm.package.required"
	TypeGVK                 = "olm.gvk"
	TypeGVKRequired         = "olm.gvk.required"
	TypeLabel               = "olm.label"
	TypeLabelRequired       = "olm.label.required"
	TypeDeprecated          = "olm.deprecated"
	TypeMaxOpenShiftVersion = "olm.maxOpenShiftVersion"
	TypeConstraint          = "olm.constraint"
	TypeObject              = "olm.bundle.object"
	TypeCSVMetadata         = "olm.csv.metadata"
	typeChannel             = "olm.channel"
)

// Identity is the value of an olm.package property. An empty release differs
// from none: it keeps build metadata from counting as one.
type Identity struct {
	PackageName string  `json:"packageName"`
	Version     string  `json:"version"`
	Release     *string `json:"release,omitzero"`
}

// PackageRequired is the value of an olm.package.required property.
type PackageRequired struct {
	PackageName  string `json:"packageName"`
	VersionRange string `json:"versionRange"`
}

// GVK is the value of an olm.gvk or olm.gvk.required property.
type GVK struct {
	Group   string `json:"group"`
	Kind    string `json:"kind"`
	Version string `json:"version"`
}

// Object is the value of an olm.bundle.object property: one manifest.
type Object struct {
	Data []byte `json:"data"`
}

type channelPriority struct {
	ChannelName string `json:"channelName"`
	Priority    int    `json:"priority"`
}

// Facts is what a bundle's properties say.
type Facts struct {
	// Identities counts the olm.package properties. The first is Identity, at
	// IdentityPath in the blob; InvalidIdentity says that it has a value of the wrong type.
	Identities      int
	Identity        Identity
	IdentityPath    []string
	InvalidIdentity bool

	Requires       []string // the types of dependency, once each
	APIs           []GVK    // those provided
	Objects        int
	SubstitutesFor string
	MinKubeVersion string
	Problems       []Problem
}

// Inspector is shown the large properties while they are decoded, as [Facts] does not keep them.
type Inspector interface {
	// Summary gets an olm.csv.metadata, and the path of its value in the blob.
	Summary(csv *CSVMetadata, path []string)
	// Manifest gets the JSON of an olm.bundle.object that has a kind. The rest of it need not be valid.
	Manifest(apiVersion, kind string, data []byte, path []string)
}

// Facts decodes every property of a known type.
func (b *Bundle) Facts() Facts { return b.Inspect(nil) }

// Inspect is [Bundle.Facts] with an Inspector, which may be nil.
func (b *Bundle) Inspect(inspector Inspector) Facts {
	var f Facts
	for i, p := range b.Properties {
		path := []string{"properties", strconv.Itoa(i), "value"}
		if len(p.Value) == 0 {
			f.Problems = append(f.Problems,
				Problem{Path: path[:2], Message: fmt.Sprintf("property %q has no value", p.Type),
					Remedy: "give it a value, or remove it"})
			continue
		}
		f.read(p, path, inspector)
		dependency := p.Type == TypePackageRequired || p.Type == TypeGVKRequired || p.Type == TypeConstraint
		if dependency && !slices.Contains(f.Requires, p.Type) {
			f.Requires = append(f.Requires, p.Type)
		}
	}
	return f
}

func (f *Facts) read(p Property, path []string, inspector Inspector) {
	switch p.Type {
	case TypePackage:
		identity, problems := DecodeAs[Identity](p.Value, path...)
		f.Problems = append(f.Problems, problems...)
		if f.Identities++; f.Identities == 1 {
			f.Identity, f.IdentityPath, f.InvalidIdentity = *identity, path, slices.ContainsFunc(problems, Problem.Refused)
		}
	case TypePackageRequired:
		readValue[PackageRequired](f, p, path)
	case TypeGVK:
		f.APIs = append(f.APIs, *readValue[GVK](f, p, path))
	case TypeGVKRequired:
		readValue[GVK](f, p, path)
	case typeChannel:
		readValue[channelPriority](f, p, path)
	case TypeCSVMetadata:
		before := len(f.Problems)
		csv := readValue[CSVMetadata](f, p, path)
		f.MinKubeVersion = strings.Clone(csv.MinKubeVersion)
		if base := csv.Annotations[SubstitutesFor]; base != "" {
			f.SubstitutesFor = strings.Clone(base)
		}
		if inspector != nil && len(f.Problems) == before {
			inspector.Summary(csv, path)
		}
	case TypeObject:
		f.Objects++
		data, ok := plainObject(p.Value)
		if !ok {
			data = readValue[Object](f, p, path).Data
		}
		f.readManifest(data, path, inspector)
	}
}

// Refused reports whether opm refuses the problem.
func (f Problem) Refused() bool { return f.Kind == Malformed }

// readValue keeps only the problems that opm refuses: other tools add fields to
// these values, and rendering keeps them.
func readValue[T any](f *Facts, p Property, path []string) *T {
	v, problems := DecodeAs[T](p.Value, path...)
	for _, problem := range problems {
		if problem.Refused() {
			f.Problems = append(f.Problems, problem)
		}
	}
	return v
}
