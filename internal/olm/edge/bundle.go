// Package edge says whether an upgrade from one bundle to another works. A catalog's graph proves only that
// the edge exists; the API server, OLMv0 and OLMv1 can each still refuse what the new bundle changes.
//
// Make a [Bundle] of each end with [FromBundle], [FromBlob] or [FromCSV], and give both to [Check].
// [Bundle.OLMv1Refusals] says whether OLMv1 can install one bundle at all. The package needs no cluster.
package edge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/bundle/render"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/manifest"
)

// Bundle is what is known of one end of an edge. It does not change once it is made.
type Bundle struct {
	Name string
	Pos  diag.Pos
	// Complete reports that all of the bundle's manifests are known. A catalog may have only a summary of the
	// CSV, or not even that.
	Complete bool
	// MinKubeVersion is the CSV's, as written.
	MinKubeVersion string

	// pkg is set for a bundle that comes without a catalog.
	pkg string
	// csv is set if the Deployments and permissions are known, and summarized if the install modes and APIs are.
	csv        *csv
	summarized bool

	modes       []string
	needs       []need
	apiServices bool
	crds        map[string]*crd
	provided    map[[2]string][]string // of a summary: the versions of each group and kind
	others      []*manifest.Manifest
	// refusals are OLMv1's, except for those of dependencies and install modes.
	refusals []*diag.PosError

	// ignored says which documents could not be read.
	ignored []*diag.PosError

	source *manifest.Manifest // the CSV
	// inFiles reports that the manifests have locations of their own. Otherwise everything is at Pos.
	inFiles bool
}

// need is a dependency.
type need struct {
	what string
	pos  diag.Pos
}

// csv is the part of a ClusterServiceVersion that an upgrade depends on.
type csv struct {
	Spec struct {
		MinKubeVersion string            `json:"minKubeVersion"`
		InstallModes   []fbc.InstallMode `json:"installModes"`
		Install        struct {
			Spec struct {
				Deployments        []deployment `json:"deployments"`
				Permissions        []permission `json:"permissions"`
				ClusterPermissions []permission `json:"clusterPermissions"`
			} `json:"spec"`
		} `json:"install"`
		CRDs        fbc.APIRefs `json:"customresourcedefinitions"`
		APIServices fbc.APIRefs `json:"apiservicedefinitions"`
	} `json:"spec"`
}

type deployment struct {
	Name string `json:"name"`
	Spec struct {
		Selector *metav1.LabelSelector `json:"selector"`
	} `json:"spec"`
}

type permission struct {
	Rules []rbacv1.PolicyRule `json:"rules"`
}

// FromBundle describes a bundle that was read from a directory or an image.
func FromBundle(content *bundle.Bundle) (*Bundle, error) {
	b := &Bundle{Name: content.Name, Pos: content.CSV.Pos, pkg: content.Package, inFiles: true}
	b.ignored = slices.Concat(content.Unreadable, content.Ignored)
	if err := b.readContent(content); err != nil {
		return nil, err
	}
	for _, d := range content.Dependencies() {
		switch d.Type {
		case fbc.TypePackage, fbc.TypeGVK:
			b.addNeed(d.Type+".required", d.Value, d.Pos)
		default:
			b.addNeed(d.Type, d.Value, d.Pos)
		}
	}
	for _, p := range content.Properties() {
		b.addNeed(p.Type, p.Value, p.Pos)
	}
	b.addRequiredAPIs()
	return b, nil
}

// FromBlob describes the bundle of a catalog's blob at pos, from its embedded manifests or else from its summary of
// the CSV. If content is not nil, it takes their place. The dependencies are always the blob's, as they are to OLM.
func FromBlob(blob *fbc.Bundle, pos diag.Pos, content *bundle.Bundle) (*Bundle, error) {
	b := &Bundle{Name: blob.Name, Pos: pos}
	for _, p := range blob.Properties {
		b.addNeed(p.Type, p.Value, pos)
	}
	var err error
	if content == nil {
		content, err = bundle.Embedded(blob)
	}
	switch {
	case err != nil:
	case content != nil:
		err = b.readContent(content)
	default:
		b.readSummary(blob)
	}
	if located, ok := errors.AsType[*diag.PosError](err); ok {
		err = located.Err
	}
	if err != nil {
		return nil, &diag.PosError{Pos: pos, Err: fmt.Errorf("bundle %q: %w", blob.Name, err)}
	}
	return b, nil
}

// FromCSV describes an installed bundle by its ClusterServiceVersion. Give [Check] the live CRDs with it.
func FromCSV(m *manifest.Manifest) (*Bundle, error) {
	b := &Bundle{Name: m.ID.Name, Pos: m.Pos, inFiles: true}
	if err := b.readCSV(m); err != nil {
		return nil, err
	}
	b.addRequiredAPIs()
	for _, owned := range b.csv.Spec.CRDs.Owned {
		b.crds[owned.Name] = &crd{name: owned.Name, kind: owned.Kind}
	}
	return b, nil
}

func (b *Bundle) readCSV(m *manifest.Manifest) error {
	b.source, b.csv, b.summarized, b.crds = m, &csv{}, true, map[string]*crd{}
	if err := m.Decode(b.csv); err != nil {
		return err
	}
	b.modes = fbc.SupportedModes(b.csv.Spec.InstallModes)
	b.apiServices = len(b.csv.Spec.APIServices.Owned) > 0
	b.MinKubeVersion = b.csv.Spec.MinKubeVersion
	return nil
}

func (b *Bundle) readContent(content *bundle.Bundle) error {
	if err := b.readCSV(content.CSV); err != nil {
		return err
	}
	b.Complete = true
	for _, m := range content.Manifests {
		switch m.ID.Kind {
		case fbc.KindCSV:
		case render.KindCRD:
			c, err := readCRD(m)
			if err != nil {
				return err
			}
			b.crds[c.name] = cmp.Or(b.crds[c.name], c)
		default:
			b.others = append(b.others, m)
		}
	}
	for _, refusal := range bundle.LocatedErrors(b.Pos.File, errors.Join(render.Refusals(content)...)) {
		if !b.inFiles {
			refusal = &diag.PosError{Pos: b.Pos, Err: refusal.Err}
		}
		b.refusals = append(b.refusals, refusal)
	}
	return nil
}

// readSummary takes the names of CRDs from olm.csv.metadata, and their versions from olm.gvk, which lists them all.
func (b *Bundle) readSummary(blob *fbc.Bundle) {
	var summary *fbc.CSVMetadata
	versions := map[[2]string][]string{}
	for _, p := range blob.Properties {
		switch p.Type {
		case fbc.TypeCSVMetadata:
			summary, _ = fbc.DecodeAs[fbc.CSVMetadata](p.Value) // validation reports what does not fit
		case fbc.TypeGVK:
			gvk, _ := fbc.DecodeAs[fbc.GVK](p.Value)
			key := [2]string{gvk.Group, gvk.Kind}
			if !slices.Contains(versions[key], gvk.Version) {
				versions[key] = append(versions[key], gvk.Version)
			}
		}
	}
	if summary == nil {
		return
	}
	// One without install modes was written by hand, and what it leaves out proves nothing.
	b.summarized, b.apiServices, b.crds = summary.InstallModes != nil, len(summary.APIServices.Owned) > 0, map[string]*crd{}
	b.modes = fbc.SupportedModes(summary.InstallModes)
	for _, owned := range summary.CRDs.Owned {
		_, group, _ := strings.Cut(owned.Name, ".")
		c := &crd{name: owned.Name, kind: owned.Kind, versions: versions[[2]string{group, owned.Kind}]}
		if len(c.versions) == 1 {
			c.storage = c.versions[0]
		}
		b.crds[c.name] = c
	}
	b.provided, b.MinKubeVersion = versions, summary.MinKubeVersion
}

// KnowsInstallModes reports whether at least the install modes and APIs of the bundle are known.
func (b *Bundle) KnowsInstallModes() bool { return b.summarized }

// CRDNames returns the names of the CRDs that the bundle is known to have, sorted.
func (b *Bundle) CRDNames() []string { return slices.Sorted(maps.Keys(b.crds)) }

func (b *Bundle) addNeed(propertyType string, value []byte, pos diag.Pos) {
	switch propertyType {
	case fbc.TypePackageRequired:
		required, _ := fbc.DecodeAs[fbc.PackageRequired](value)
		b.need("the package "+required.PackageName, pos)
	case fbc.TypeGVKRequired:
		gvk, _ := fbc.DecodeAs[fbc.GVK](value)
		b.needAPI(*gvk, pos)
	case fbc.TypeConstraint:
		b.need("whatever meets an "+fbc.TypeConstraint, pos)
	}
}

func (b *Bundle) addRequiredAPIs() {
	for i, required := range b.csv.Spec.CRDs.Required {
		b.needAPI(required.AsCRD(), b.inSpec("customresourcedefinitions", "required", strconv.Itoa(i)))
	}
	for i, required := range b.csv.Spec.APIServices.Required {
		b.needAPI(required.GVK, b.inSpec("apiservicedefinitions", "required", strconv.Itoa(i)))
	}
}

func (b *Bundle) needAPI(gvk fbc.GVK, pos diag.Pos) {
	b.need(fmt.Sprintf("the API %s (%s/%s)", gvk.Kind, gvk.Group, gvk.Version), pos)
}

func (b *Bundle) need(what string, pos diag.Pos) {
	if !slices.ContainsFunc(b.needs, func(n need) bool { return n.what == what }) {
		b.needs = append(b.needs, need{what, pos})
	}
}

// locate returns the location of a field of one of the bundle's manifests. m may be nil.
func (b *Bundle) locate(m *manifest.Manifest, path ...string) diag.Pos {
	if !b.inFiles || m == nil {
		return b.Pos
	}
	return m.Locate(path...)
}

func (b *Bundle) inSpec(path ...string) diag.Pos {
	return b.locate(b.source, append([]string{"spec"}, path...)...)
}
