package requirement

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/go-json-experiment/json"

	"github.com/purser/purser/internal/olm/fbc"
)

// Bundle is what the properties of a bundle, or of an installed ClusterServiceVersion, mean to OLMv0's resolver.
type Bundle struct {
	Package string
	Version *semver.Version // nil if it is missing or does not parse
	APIs    []fbc.GVK       // as written, with any repeats
	Labels  []string
	// Requires is in the order of the properties, without repeats.
	Requires []Requirement
	// Invalid has an error for each requirement that does not parse. OLMv0 fails the whole resolution as soon as it
	// considers such a bundle.
	Invalid []error
	// Deprecated is set by the property olm.deprecated. OLMv0 never selects such a bundle.
	Deprecated bool
}

// Parse reads properties, given as a type and a JSON value each. It ignores the types that do not affect resolution.
func Parse(properties iter.Seq2[string, []byte]) *Bundle {
	b := &Bundle{}
	seen := map[string]bool{}
	for propertyType, value := range properties {
		switch propertyType {
		case fbc.TypePackage:
			b.identify(value)
		case fbc.TypeGVK:
			if api, err := decode[fbc.GVK](value); err == nil {
				b.APIs = append(b.APIs, api)
			}
		case fbc.TypeLabel:
			if l, err := decode[label](value); err == nil {
				b.Labels = append(b.Labels, l.Label)
			}
		case fbc.TypeDeprecated:
			b.Deprecated = true
		case fbc.TypePackageRequired, fbc.TypeGVKRequired, fbc.TypeLabelRequired, fbc.TypeConstraint:
			r, err := parseRequirement(propertyType, value)
			if err != nil {
				b.Invalid = append(b.Invalid, fmt.Errorf("%s: %w", propertyType, err))
			} else if text := r.String(); !seen[text] {
				seen[text] = true
				b.Requires = append(b.Requires, r)
			}
		}
	}
	return b
}

// Properties adapts a list for [Parse].
func Properties(list []fbc.Property) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, p := range list {
			if !yield(p.Type, p.Value) {
				return
			}
		}
	}
}

// RepeatedAPIs returns the APIs that b provides more than once. OLMv0 takes such a bundle to conflict with itself.
func (b *Bundle) RepeatedAPIs() []fbc.GVK {
	// opm sorts them, so it is rare to have to count.
	ascending := true
	for i := 1; i < len(b.APIs) && ascending; i++ {
		x, y := b.APIs[i-1], b.APIs[i]
		ascending = cmp.Or(strings.Compare(x.Group, y.Group), strings.Compare(x.Kind, y.Kind), strings.Compare(x.Version, y.Version)) < 0
	}
	if ascending {
		return nil
	}
	var repeated []fbc.GVK
	count := make(map[fbc.GVK]int, len(b.APIs))
	for _, api := range b.APIs {
		count[api]++
		if count[api] == 2 {
			repeated = append(repeated, api)
		}
	}
	return repeated
}

func (b *Bundle) identify(value []byte) {
	id, err := decode[fbc.Identity](value)
	if err != nil || b.Package != "" {
		return
	}
	b.Package = id.PackageName
	if v, err := semver.ParseTolerant(id.Version); err == nil {
		b.Version = &v
	}
}

// ForPackage returns the requirement for a package with a version in the range.
func ForPackage(name, versionRange string) (Requirement, error) {
	contains, err := fbc.ParseRange(versionRange)
	if _, hasEmpty := fbc.WithoutEmptyAlternatives(versionRange); err == nil && hasEmpty {
		err = errors.New(`it has nothing between two "||"`)
	}
	if err != nil {
		return Requirement{}, fmt.Errorf("the range %q for package %q does not parse: %w", versionRange, name, err)
	}
	return Requirement{Kind: Package, Package: name, Range: versionRange, contains: contains}, nil
}

type label struct {
	Label string `json:"label"`
}

func parseRequirement(propertyType string, value []byte) (Requirement, error) {
	switch propertyType {
	case fbc.TypePackageRequired:
		p, err := decode[fbc.PackageRequired](value)
		if err != nil {
			return Requirement{}, err
		}
		return ForPackage(p.PackageName, p.VersionRange)
	case fbc.TypeGVKRequired:
		api, err := decode[fbc.GVK](value)
		return Requirement{Kind: API, API: api}, err
	case fbc.TypeLabelRequired:
		l, err := decode[label](value)
		return Requirement{Kind: Label, Label: l.Label}, err
	}
	if len(value) > maxConstraintSize {
		return Requirement{}, fmt.Errorf("it has %d bytes, and OLM reads at most %d", len(value), maxConstraintSize)
	}
	c, err := decode[constraint](value, json.RejectUnknownMembers(true))
	if err != nil {
		return Requirement{}, err
	}
	return c.requirement()
}

// decode reads a value as encoding/json does for OLM. Its errors name the field, and no Go type.
func decode[T any](value []byte, options ...json.Options) (T, error) {
	var v T
	err := json.Unmarshal(value, &v, append(slices.Clip(options), fbc.Loose)...)
	var wrong *json.SemanticError
	if !errors.As(err, &wrong) {
		return v, err
	}
	field := strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), ".")
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return v, fmt.Errorf("the field %q is not known", field)
	case field == "":
		return v, errors.New("the value is not a map")
	}
	return v, fmt.Errorf("the field %q has the wrong type", field)
}

const maxConstraintSize = 128 << 10

// constraint is the value of an olm.constraint property.
type constraint struct {
	FailureMessage string               `json:"failureMessage"`
	GVK            *fbc.GVK             `json:"gvk"`
	Package        *fbc.PackageRequired `json:"package"`
	All            *compound            `json:"all"`
	Any            *compound            `json:"any"`
	Not            *compound            `json:"not"`
	CEL            *struct {
		Rule string `json:"rule"`
	} `json:"cel"`
}

type compound struct {
	Constraints []constraint `json:"constraints"`
}

// requirement takes the first test that is present, in OLM's order.
func (c constraint) requirement() (r Requirement, err error) {
	switch {
	case c.GVK != nil:
		r = Requirement{Kind: API, API: *c.GVK}
	case c.Package != nil:
		r, err = ForPackage(c.Package.PackageName, c.Package.VersionRange)
	case c.All != nil:
		r, err = c.All.requirement(All)
	case c.Any != nil:
		r, err = c.Any.requirement(Any)
	case c.Not != nil:
		r, err = c.Not.requirement(Not)
	case c.CEL != nil:
		r, err = Requirement{Kind: CEL, Rule: c.CEL.Rule}, checkCEL(c.CEL.Rule)
	default:
		err = errors.New("a constraint has none of gvk, package, all, any, not and cel")
	}
	r.FailureMessage = c.FailureMessage
	return r, err
}

func (c *compound) requirement(kind Kind) (Requirement, error) {
	r := Requirement{Kind: kind}
	for _, inner := range c.Constraints {
		part, err := inner.requirement()
		if err != nil {
			return Requirement{}, err
		}
		r.Parts = append(r.Parts, part)
	}
	return r, nil
}
