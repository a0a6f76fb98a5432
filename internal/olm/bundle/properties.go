package bundle

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/manifest"
)

// propertiesAnnotation holds further properties, as a JSON list.
const propertiesAnnotation = "olm.properties"

// decode reads a manifest as opm does, with names in any letter case.
func decode(m *manifest.Manifest, v any) error {
	return document.Unmarshal(m.JSON(), v, m.Locate, fbc.Loose)
}

func (p property) decode(v any) error {
	if len(p.Value) == 0 {
		return diag.Errorf(p.pos, "%s has no value", p.Type)
	}
	return document.Unmarshal(p.Value, v, func(...string) diag.Pos { return p.pos }, fbc.Loose)
}

// propertyList gathers a bundle's properties, and the errors found in them.
type propertyList struct {
	list               []fbc.Property
	identity           fbc.Identity
	provided, required map[fbc.GVK]bool
	errs               []error
}

func (l *propertyList) check(err error) bool {
	if err != nil {
		l.errs = append(l.errs, err)
	}
	return err == nil
}

func (l *propertyList) add(propertyType string, value any) {
	if p, err := fbc.NewProperty(propertyType, value); l.check(err) {
		l.list = append(l.list, p)
	}
}

func (b *Bundle) catalogProperties() ([]fbc.Property, error) {
	l := &propertyList{provided: map[fbc.GVK]bool{}, required: map[fbc.GVK]bool{}}
	var csv apis
	if err := decode(b.CSV, &csv); err != nil {
		return nil, err
	}
	annotated, err := b.annotatedProperties()
	l.check(err)
	// As in opm, the CSV's fields override the properties file, and its
	// annotation overrides them.
	l.addDeclared(b.properties)
	l.identity = fbc.Identity{PackageName: b.Package, Version: b.Version, Release: &b.Release}
	l.addDeclared(annotated)
	if l.identity.Release != nil && *l.identity.Release == "" {
		l.identity.Release = nil
	}
	l.add(fbc.TypePackage, l.identity)

	l.addDependencies(b.dependencies)
	l.addAPIs(b, &csv)
	for _, m := range b.Manifests {
		if data, err := objectJSON(m); b.Embeds(m) && l.check(err) {
			l.add(fbc.TypeObject, fbc.Object{Data: data})
		}
	}
	sortProperties(l.list)
	return l.list, errors.Join(l.errs...)
}

func (b *Bundle) annotatedProperties() ([]property, error) {
	text := b.CSV.Annotations[propertiesAnnotation]
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	pos := b.CSV.Locate("metadata", "annotations", propertiesAnnotation)
	var properties []property
	// opm drops them all with a line in its log, olm.maxOpenShiftVersion included.
	if (property{Value: []byte(text)}).decode(&properties) != nil {
		return nil, diag.Errorf(pos,
			"the annotation %s must be a JSON list of objects with a type and a value", propertiesAnnotation)
	}
	for i := range properties {
		properties[i].pos, properties[i].written = pos, string(properties[i].Value)
	}
	return properties, nil
}

// unquotedError is an olm.maxOpenShiftVersion that a catalog would change.
type unquotedError struct{ cause error }

func (e unquotedError) Error() string { return e.cause.Error() + "; put it in quotes" }

func (l *propertyList) addDeclared(properties []property) {
	for _, p := range properties {
		same := func(q fbc.Property) bool { return q.Type == p.Type && slices.Equal(q.Value, p.Value) }
		var gvk fbc.GVK
		switch {
		case p.Type == fbc.TypePackage:
			l.identity = fbc.Identity{}
			l.check(p.decode(&l.identity))
		case p.Type == fbc.TypeGVK:
			if l.check(p.decode(&gvk)) {
				l.provided[gvk] = true
			}
		case p.Type == openshift.MaxProperty && openshift.CheckUnquoted(p.written) != nil:
			l.check(&diag.PosError{Pos: p.pos, Err: unquotedError{openshift.CheckUnquoted(p.written)}})
		case !slices.ContainsFunc(l.list, same):
			l.list = append(l.list, fbc.Property{Type: p.Type, Value: p.Value})
		}
	}
}

func (l *propertyList) addDependencies(dependencies []property) {
	for _, d := range dependencies {
		var gvk fbc.GVK
		var pkg fbc.Identity
		switch d.Type {
		case fbc.TypeGVK:
			if l.check(d.decode(&gvk)) {
				l.required[gvk] = true
			}
		case fbc.TypePackage:
			if l.check(d.decode(&pkg)) {
				l.add(fbc.TypePackageRequired, fbc.PackageRequired{PackageName: pkg.PackageName, VersionRange: pkg.Version})
			}
		default:
			l.list = append(l.list, fbc.Property{Type: d.Type, Value: d.Value})
		}
	}
}

func (l *propertyList) addAPIs(b *Bundle, csv *apis) {
	served := map[servedAPI]bool{}
	for _, m := range b.Manifests {
		if m.ID.Kind == "CustomResourceDefinition" && b.Embeds(m) {
			l.check(addServed(served, m))
		}
	}
	for _, api := range csv.Spec.APIServices.Owned {
		served[servedAPI{api.GVK, api.Name}] = true
	}
	for api := range served {
		l.provided[api.GVK] = true
	}
	for _, api := range csv.Spec.APIServices.Required {
		l.required[api.GVK] = true
	}
	at := func(list string, i int) diag.Pos {
		return b.CSV.Locate("spec", "customresourcedefinitions", list, strconv.Itoa(i))
	}
	for i, crd := range csv.Spec.CRDs.Owned {
		if !served[describedAPI(crd)] {
			l.check(&diag.PosError{Pos: at("owned", i), Err: notServed(crd, served)})
		}
	}
	for i, crd := range csv.Spec.CRDs.Required {
		if !strings.Contains(crd.Name, ".") {
			l.check(diag.Errorf(at("required", i), "the name of the required CRD %q must be PLURAL.GROUP", crd.Name))
		}
		l.required[crd.AsCRD()] = true
	}
	for gvk := range l.provided {
		l.add(fbc.TypeGVK, gvk)
	}
	for gvk := range l.required {
		l.add(fbc.TypeGVKRequired, gvk)
	}
}

// apis is the part of a CSV's APIs that a blob needs. opm renders a CSV whose
// other fields are malformed, except for its annotations.
type apis struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		CRDs        fbc.APIRefs `json:"customresourcedefinitions"`
		APIServices fbc.APIRefs `json:"apiservicedefinitions"`
	} `json:"spec"`
}

type servedAPI struct {
	fbc.GVK
	plural string
}

func describedAPI(crd fbc.APIRef) servedAPI {
	plural, _, _ := strings.Cut(crd.Name, ".")
	return servedAPI{crd.AsCRD(), plural}
}

// notServed says why an owned CRD is not among the served APIs.
func notServed(crd fbc.APIRef, served map[servedAPI]bool) error {
	var defined []string
	for api := range served {
		if api.plural+"."+api.Group == crd.Name {
			defined = append(defined, api.Kind+" "+api.Version)
		}
	}
	if len(defined) == 0 {
		return fmt.Errorf("the bundle owns %s %s of CRD %q, but no manifest that opm reads defines it",
			crd.Kind, crd.Version, crd.Name)
	}
	slices.Sort(defined)
	return fmt.Errorf("the bundle owns the kind %q and version %q of CRD %q, but that CRD defines only %s",
		crd.Kind, crd.Version, crd.Name, strings.Join(defined, ", "))
}

func addServed(served map[servedAPI]bool, m *manifest.Manifest) error {
	crd, err := crdcheck.Identify(m.Decode)
	if err != nil {
		return err
	}
	add := func(version string) {
		served[servedAPI{fbc.GVK{Group: crd.Group, Kind: crd.Names.Kind, Version: version}, crd.Names.Plural}] = true
	}
	for _, v := range crd.Versions {
		add(v.Name)
	}
	if m.Version() == "v1beta1" && crd.LegacyVersion != "" {
		add(crd.LegacyVersion)
	}
	return nil
}

// Declaration is a dependency or property that a bundle declares.
type Declaration struct {
	Type  string
	Value []byte // JSON
	Pos   diag.Pos
	// Written is set for olm.maxOpenShiftVersion, to the value as it is in its file.
	Written string
}

func declarations(list []property) []Declaration {
	declared := make([]Declaration, len(list))
	for i, p := range list {
		declared[i] = Declaration{p.Type, p.Value, p.pos, p.written}
	}
	return declared
}

// Dependencies returns the items of the dependencies file, as written.
func (b *Bundle) Dependencies() []Declaration { return declarations(b.dependencies) }

// Properties returns the items of the properties file, and then those of the CSV's annotation.
func (b *Bundle) Properties() []Declaration {
	annotated, _ := b.annotatedProperties() // rendering reports any error
	return declarations(slices.Concat(b.properties, annotated))
}
